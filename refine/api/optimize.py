"""`refine.optimize`, which the command of the same name calls."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from refine.api.experiment import checked
from refine.api.optimization_settings import Optimization

if TYPE_CHECKING:
    from refine.api.optimization import Optimized


def optimize(optimizer: str, *, out: str | Path | None = None, **settings: Any) -> "Optimized":
    """Optimize a strategy with `gepa`, `simba` or `bootstrap`, and test it against its seed on tasks held out.

    `settings` are the command's options. The same `out` resumes.
    """
    asked = checked(Optimization, {"optimizer": optimizer, **settings})
    from refine.api.optimization import run_optimization

    return run_optimization(asked, Path(out) if out else None)
