"""Lists objects from a Kubernetes API server, and never asks it for anything else.

Only the kubeconfig that was named is read: never KUBECONFIG, ~/.kube or a pod's own account.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import urllib3
import yaml
from kubernetes import client
from kubernetes.config.kube_config import KubeConfigLoader

from refine.core import files, limits
from refine.core.tools import BadCall
from refine.domains.ops.access import CALL_SECONDS, REQUEST_SECONDS, Site, is_loopback
from refine.domains.ops.corpus import time_limit
from refine.domains.ops.corpus.results import short, unknown

EXEC_SECONDS = 30


@dataclass(frozen=True)
class Connection:
    api: client.ApiClient
    namespace: str
    """Of the current context, or empty."""


def connect(path: Path) -> Connection:
    """Connects with the current context. Paths in the file are relative to its folder, and it is never written."""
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
    """Returns the same command under a time limit, which then also holds when the client renews an expired token."""
    arguments = ["-I", time_limit.__file__, str(EXEC_SECONDS), plugin["command"], *(plugin.get("args") or ())]
    return plugin | {"command": sys.executable, "args": arguments}


def _problem(loader: KubeConfigLoader, user_fields: set[str], seconds: float) -> str:
    """Names what the client would pass over in silence, and so ask the wrong server, or as the wrong user."""
    if not hasattr(loader, "host"):
        return "names no server"
    if user_fields & {"as", "as-uid", "as-groups"}:
        return "impersonates a user (`as`), which the Python client cannot do"
    if "exec" in user_fields and not (hasattr(loader, "token") or getattr(loader, "cert_file", None)):
        if seconds >= EXEC_SECONDS:
            return f"has an exec command that was stopped after {EXEC_SECONDS} s: it may be waiting for a login"
        return "has an exec command that gave no credentials: its user may need to log in again"
    return ""


PAGE = 250

Kind = Literal["namespaces", "pods", "services", "routes", "clusterserviceversions"]
Object = dict[str, Any]
"""As the API server sent it. Only named fields of it may reach a model."""

_OPENSHIFT = {"routes": ("route.openshift.io", "v1"), "clusterserviceversions": ("operators.coreos.com", "v1alpha1")}
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


class Refused(BadCall):
    pass


class NoSuchType(BadCall):
    pass


class _Expired(Exception):
    pass


class Cluster:
    def __init__(self, site: Site) -> None:
        self._site = site

    def objects(self, kind: Kind, namespace: str = "") -> list[Object]:
        """Lists the objects of one namespace, or of all.

        The server answers alike for an empty namespace and for a missing one: see `confirm`.
        """
        if namespace and not _NAMESPACE.fullmatch(namespace):
            self.confirm(namespace)
            raise BadCall(f"{short(namespace)!r} cannot be the name of a namespace.")
        found: list[Object] = []
        token, deadline = None, time.monotonic() + CALL_SECONDS
        while time.monotonic() < deadline:
            try:
                page = self._page(kind, namespace, token)
            except _Expired:  # Only a new start gives a consistent list.
                found, token = [], None
                continue
            found += page["items"] or ()
            if not (token := page["metadata"].get("continue")):
                return found
        raise BadCall(
            f"Listing {kind} took over {CALL_SECONDS} s. {'Say so' if namespace else 'Ask for one namespace'}."
        )

    def confirm(self, namespace: str) -> bool:
        """Raises BadCall if there is no such namespace. False if RBAC does not let us know."""
        try:
            names = [each["metadata"]["name"] for each in self.objects("namespaces")]
        except Refused:
            return False
        if namespace not in names:
            raise unknown("namespace", namespace, names, "Leave it out to see all namespaces.")
        return True

    @cached_property
    def _connection(self) -> Connection:
        if (path := self._site.access().kubeconfig) is None:
            raise BadCall("No kubeconfig was given (--kubeconfig), so pods, services and operators cannot be read.")
        return connect(path)

    def _lister(self, kind: Kind, namespace: str) -> Callable[..., Any]:
        if kind in _OPENSHIFT:
            custom = client.CustomObjectsApi(self._connection.api)
            if namespace:
                return partial(custom.list_namespaced_custom_object, *_OPENSHIFT[kind], namespace, kind)
            return partial(custom.list_cluster_custom_object, *_OPENSHIFT[kind], kind)
        core = client.CoreV1Api(self._connection.api)
        if kind == "namespaces":
            return core.list_namespace
        if namespace:
            return partial(core.list_namespaced_pod if kind == "pods" else core.list_namespaced_service, namespace)
        return core.list_pod_for_all_namespaces if kind == "pods" else core.list_service_for_all_namespaces

    def _page(self, kind: Kind, namespace: str, token: str | None) -> Object:
        lister = self._lister(kind, namespace)
        try:
            # As plain JSON: the client's own models are slow, and refuse what a newer server may send.
            reply = lister(limit=PAGE, _continue=token, _preload_content=False, _request_timeout=REQUEST_SECONDS)
            if (status := reply.status) == 200:
                return _parsed(reply.data)
            reply.drain_conn()
        except client.ApiException as error:
            status = error.status
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            self._site.check()
            raise BadCall(
                f"The Kubernetes API server is down, too slow or unreachable ({type(error).__name__}). "
                "Try once more, and then say that it cannot be reached."
            ) from None
        if status == 410 and token:
            raise _Expired
        if status == 403:
            where = f"in {namespace!r}" if namespace else "in all namespaces"
            advice = "Say so" if namespace else "Try one namespace"
            if (own := self._connection.namespace) not in ("", namespace):
                advice += f". The kubeconfig's own namespace is {short(own)!r}"
            raise Refused(f"RBAC does not let these credentials list {kind} {where}. {advice}.")
        if status == 404 and kind in _OPENSHIFT:
            raise NoSuchType(f"This cluster has no {kind} ({_OPENSHIFT[kind][0]}), which are a type of OpenShift's.")
        if status == 401:
            raise BadCall("The Kubernetes API server does not accept the kubeconfig's credentials. Say so.")
        self._site.check()
        cause = f"HTTP {status}" if status else "TLS failed"
        raise BadCall(f"The Kubernetes API server could not list {kind} ({cause}). Try once more, and then say so.")


def _parsed(body: bytes) -> Object:
    """Parses a page, and refuses another server's JSON, which must not pass for an empty list."""
    with suppress(ValueError):
        match page := json.loads(body):
            case {"items": list() | None, "metadata": dict()}:
                return dict(page)
    raise BadCall("The kubeconfig's server does not answer as a Kubernetes API server does. Say so.")
