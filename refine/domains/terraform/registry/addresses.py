"""Requests for a module or a provider. Only text that fits these patterns ever reaches Terraform."""

import re
from typing import Literal

from refine.core.errors import InputError
from refine.core.values import Value

_NAME = r"[0-9A-Za-z][0-9A-Za-z_-]{0,63}"
_FOLDER = r"[0-9A-Za-z_][0-9A-Za-z_.-]{0,99}"
_PATTERNS = {
    "module": re.compile(rf"{_NAME}/{_NAME}/{_NAME}(?://{_FOLDER}(?:/{_FOLDER})*)?"),
    "provider": re.compile(rf"{_NAME}/{_NAME}"),
}
_CONSTRAINT = re.compile(r"[0-9A-Za-z .,<>=!~+-]{0,1000}")


class Unavailable(Exception):
    """One request can't be met. The others go on."""


class Request(Value):
    kind: Literal["module", "provider"]
    source: str
    """As written."""
    constraint: str = ""

    def __str__(self) -> str:
        text = f"{self.source}@{self.constraint}" if self.constraint else self.source
        return text if text.isprintable() else ascii(text)

    def normalised(self, host: str) -> "Request":
        """Without the default host, and in the one spelling where Terraform takes several."""
        source = self.source.rstrip("/")
        source = source[len(host) + 1 :] if source.lower().startswith(f"{host}/") else source
        if self.kind == "provider":
            source = source.lower() if "/" in source else f"hashicorp/{source.lower()}"
        return Request(kind=self.kind, source=source, constraint=self.constraint.strip())

    def check(self) -> None:
        if not _PATTERNS[self.kind].fullmatch(self.source):
            raise Unavailable(f"not the address of a {self.kind} in the default registry")
        if not _CONSTRAINT.fullmatch(self.constraint):
            raise Unavailable("not a version constraint")


def parse_address(text: str, host: str) -> Request:
    """`NAMESPACE/NAME/SYSTEM[//FOLDER]` is a module and `NAMESPACE/TYPE` a provider. `@CONSTRAINT` may follow."""
    source, _, constraint = text.partition("@")
    request = Request(kind="module", source=source, constraint=constraint).normalised(host)
    if request.source.count("/") == 1:
        request = Request(kind="provider", source=source, constraint=constraint).normalised(host)
    try:
        request.check()
    except Unavailable as error:
        raise InputError(
            f"cannot fetch {text!r}: expected NAMESPACE/NAME/SYSTEM for a module or NAMESPACE/TYPE for a provider, "
            "perhaps with @CONSTRAINT"
        ) from error
    return request
