"""`pending/`: a file of replies for each attempt that is not yet recorded, so that no reply is paid for twice."""

import contextlib
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from refine.records.manifest import Arm
from refine.records.record import Key, Record

if TYPE_CHECKING:
    from refine.runner.replays import Watched

# These decide a reply, and are no part of its request.
_SCOPE = {"api_base", "address", "revision"}


@dataclass(frozen=True)
class Pending:
    folder: Path | None = None
    """None keeps nothing."""

    def replies(self, key: Key, arm: Arm) -> "Watched | None":
        from refine.runner.replays import Watched

        return Watched(self._file(key), arm.model_dump_json(include=_SCOPE)) if self.folder else None

    def settle(self, key: Key, record: Record | None = None) -> None:
        """The attempt is recorded. An error's replies serve its retry, unless they may be its cause."""
        if self.folder and (record is None or record.outcome != "error" or record.cause in ("STRATEGY", "RESPONDENT")):
            self._file(key).unlink(missing_ok=True)

    def tidy(self) -> None:
        if self.folder:
            with contextlib.suppress(OSError):
                self.folder.rmdir()

    def _file(self, key: Key) -> Path:
        assert self.folder
        return self.folder / f"{hashlib.sha256(repr(tuple(key)).encode()).hexdigest()[:32]}.jsonl"
