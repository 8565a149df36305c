"""Where an agent's tools find a cluster."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

TOKEN_VARIABLE = "REFINE_PROMETHEUS_TOKEN"


@dataclass(frozen=True)
class Access:
    kubeconfig: Path | None
    prometheus: str | None
    now: datetime | None = None
    """A fixed clock. None is the real one."""
    load_tests: Path | None = None
    runbooks: Path | None = None
    """A folder of Markdown that comes with the cluster. The user's `--corpus` is searched beside it."""
    token: str = field(default="", repr=False)
    """A bearer token for Prometheus."""
