"""A client from the one kubeconfig that was named. KUBECONFIG, ~/.kube and a pod's own account are never read."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from kubernetes import client
from kubernetes.config.kube_config import KubeConfigLoader

from refine.core import files, limits
from refine.core.tools import BadCall
from refine.domains.ops.corpus import time_limit
from refine.domains.ops.corpus.reach import is_loopback

EXEC_SECONDS = 30


@dataclass(frozen=True)
class Connection:
    api: client.ApiClient
    namespace: str
    """Of the current context, or empty."""


def connect(path: Path) -> Connection:
    """With the current context. Paths in the file are relative to its folder, and it is never written."""
    settings = client.Configuration()
    try:
        # Not load_kube_config, which splits a path at colons and keeps the context to itself.
        written = yaml.safe_load(files.read_text(path, limits.SETTINGS_BYTES))
        users = {each["name"]: each.get("user") or {} for each in written.get("users") or ()}
        for user in users.values():
            if "command" in (user.get("exec") or ()):
                user["exec"] = _limited(user["exec"])
        started = time.monotonic()
        loader = KubeConfigLoader(written, config_base_path=str(path.absolute().parent))
        loader.load_and_set(settings)
        context = loader.current_context["context"]
        problem = _problem(loader, set(users.get(context.get("user")) or ()), time.monotonic() - started)
        if hasattr(loader, "token"):
            loader.token = loader.token.strip()  # A tokenFile mostly ends in a newline, which no header may hold.
    except Exception as error:  # Of any type, and its text may quote a credential.
        problem = f"is missing or unusable ({type(error).__name__}): check its current context and the files it names"
    if problem:
        raise BadCall(f"The kubeconfig {path} {problem}. Say so.")
    settings.retries = False
    if is_loopback(settings.host) and not hasattr(loader, "proxy"):  # The file's own proxy-url may be a tunnel.
        settings.proxy = None
    return Connection(client.ApiClient(settings), str(context.get("namespace") or ""))


def _limited(plugin: dict[str, Any]) -> dict[str, Any]:
    """The same command under a time limit, which then also holds when the client renews an expired token."""
    arguments = ["-I", time_limit.__file__, str(EXEC_SECONDS), plugin["command"], *(plugin.get("args") or ())]
    return plugin | {"command": sys.executable, "args": arguments}


def _problem(loader: KubeConfigLoader, user_fields: set[str], seconds: float) -> str:
    """What the client would pass over in silence, and so ask the wrong server, or as the wrong user."""
    if not hasattr(loader, "host"):
        return "names no server"
    if user_fields & {"as", "as-uid", "as-groups"}:
        return "impersonates a user (`as`), which the Python client cannot do"
    if "exec" in user_fields and not (hasattr(loader, "token") or getattr(loader, "cert_file", None)):
        if seconds >= EXEC_SECONDS:
            return f"has an exec command that was stopped after {EXEC_SECONDS} s: it may be waiting for a login"
        return "has an exec command that gave no credentials: its user may need to log in again"
    return ""
