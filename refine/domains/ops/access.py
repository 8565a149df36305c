"""Where an agent's tools find a cluster, and what their connections have in common."""

from dataclasses import dataclass, field
from datetime import datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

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


REQUEST_SECONDS = 20
CALL_SECONDS = 60
"""A list or a range that takes many requests starts no more after this."""


class Site(Protocol):
    def access(self) -> Access: ...

    def check(self) -> None:
        """Raises SystemFault if a server that we started has died."""


def is_loopback(url: str) -> bool:
    """Tells whether a URL is on this machine, in which case no proxy of the environment may be used for it."""
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
