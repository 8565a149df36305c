"""The cluster that the user names. It comes from these options alone, never from the environment."""

import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from refine.core.domains import Domain
from refine.core.errors import InputError
from refine.core.redaction import redacted
from refine.core.values import Value
from refine.domains.ops.access import TOKEN_VARIABLE, Access


class Cluster(Value):
    kubeconfig: Path | None = None
    prometheus: str | None = None
    load_tests: Path | None = None

    @property
    def is_own(self) -> bool:
        return self.kubeconfig is not None or self.prometheus is not None

    def pointed(self, domain: Domain) -> Domain:
        """Returns the domain, with its tools on this cluster. Given either address, it never starts its fixture."""
        if not self.is_own and self.load_tests is None:
            return domain
        if domain.attach is None:
            raise InputError(f"--kubeconfig, --prometheus and --load-tests are not for the domain {domain.name}")
        attach, url = domain.attach, _url(self.prometheus)
        access = Access(_file(self.kubeconfig), url, load_tests=_file(self.load_tests), token=_token(url))
        return replace(domain, open=lambda suite, settings: attach(suite, settings, access))


def _file(path: Path | None) -> Path | None:
    if path is not None and not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    return path and path.resolve()


def _url(text: str | None) -> str | None:
    if text is None:
        return None
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    except ValueError:
        pass
    raise InputError(f"--prometheus takes a URL such as http://localhost:9090, not {redacted(text)!r}")


def _token(url: str | None) -> str:
    if url is None or not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return ""
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{TOKEN_VARIABLE} must be the token alone: one word of ASCII, with no 'Bearer' before it")
    if "@" in urlsplit(url).netloc:
        raise InputError(f"--prometheus names a user and {TOKEN_VARIABLE} is set, but only one can be sent")
    return token
