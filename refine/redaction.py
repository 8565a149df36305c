"""Servers and libraries quote credentials in their errors. Every such message passes through here."""

import os
import re
from collections.abc import Iterable

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_CREDENTIAL_HEADER = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|AUTH|COOKIE", re.IGNORECASE)
_SHORTEST_SECRET = 6
_LINE_LIMIT = 400

# Each header value that this process has sent, and whether its header's name marks it as a credential.
_header_values: dict[str, bool] = {}


def hide(value: str, header: str) -> None:
    """Redacts a header's value from now on. A server may quote `Bearer TOKEN` without its first word."""
    is_credential = bool(_CREDENTIAL_HEADER.search(header))
    for secret in (value, value.rpartition(" ")[2]):
        _header_values[secret] = is_credential or _header_values.get(secret, False)


def redacted(text: str) -> str:
    """The text without the environment's secrets, the values of headers, or the user and password of any URL."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    return re.sub(r"(?<=://)[^/\s]+@", "", _without(text, [*secrets, *_header_values]))


def _without(text: str, secrets: Iterable[str]) -> str:
    # The longest goes first, or a secret inside another would leave the rest of that one behind.
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


def one_line(message: object) -> str:
    """A foreign message, fit to print and to store."""
    line = "".join(filter(str.isprintable, " ".join(redacted(str(message)).split())))
    return line if len(line) <= _LINE_LIMIT else f"{line[:_LINE_LIMIT]}..."
