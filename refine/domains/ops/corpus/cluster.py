"""Lists from a Kubernetes API server. Nothing else is ever asked of it."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Literal

import urllib3
from kubernetes import client

from refine.core.tools import BadCall
from refine.domains.ops.corpus.kubeconfig import Connection, connect
from refine.domains.ops.corpus.reach import CALL_SECONDS, REQUEST_SECONDS, Site
from refine.domains.ops.corpus.results import short, unknown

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
        """Of one namespace, or of all. The server answers alike for an empty namespace and for none: see `confirm`."""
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
    """Another server's JSON must not pass for an empty list."""
    with suppress(ValueError):
        match page := json.loads(body):
            case {"items": list() | None, "metadata": dict()}:
                return dict(page)
    raise BadCall("The kubeconfig's server does not answer as a Kubernetes API server does. Say so.")
