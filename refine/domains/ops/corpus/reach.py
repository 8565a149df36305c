"""What the tools need of a verifier, and what their connections have in common."""

from ipaddress import ip_address
from typing import Protocol
from urllib.parse import urlsplit

from refine.domains.ops.access import Access

REQUEST_SECONDS = 20
CALL_SECONDS = 60
"""A list or a range that takes many requests starts no more after this."""


class Site(Protocol):
    def access(self) -> Access: ...

    def check(self) -> None:
        """Raises SystemFault if a server that we started has died."""


def is_loopback(url: str) -> bool:
    """No proxy of the environment may stand between us and such a server."""
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
