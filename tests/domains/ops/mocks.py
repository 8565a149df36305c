"""The tools as an agent calls them, and a loopback server for what the read-only fixture cannot show."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from refine.core.tools import BadCall, Tool
from refine.domains.ops.access import Access
from refine.domains.ops.corpus import corpus
from refine.domains.ops.world import NOW


class Agent:
    def __init__(self, site, sources=()):
        self.tools = {each.__name__: Tool.of(each) for each in corpus(site, sources).tools}

    def call(self, tool, **arguments):
        return self.tools[tool].run(arguments)

    def refusal(self, tool, **arguments):
        with pytest.raises(BadCall) as raised:
            self.call(tool, **arguments)
        message = str(raised.value)
        assert len(message) < 1200 and "\n" not in message
        return message


def agent_of(kubeconfig=None, prometheus=None, load_tests=None, sources=(), check=lambda: None):
    access = Access(kubeconfig, prometheus, NOW, load_tests)
    return Agent(SimpleNamespace(access=lambda: access, check=check), sources)


def write_kubeconfig(path, server, user=None, namespace="", **cluster):
    config = {
        "clusters": [{"name": "c", "cluster": {"server": server, **cluster}}],
        "users": [{"name": "u", "user": user or {"token": "the-token"}}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u", "namespace": namespace}}],
        "current-context": "x",
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config))
    return path


@dataclass(frozen=True)
class Request:
    path: str
    query: dict
    authorization: str | None


@contextlib.contextmanager
def serving(script, tls=None):
    """`script` gives each GET its status and body, and may be replaced. Any other method gets 501."""
    mock = SimpleNamespace(script=script, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            mock.requests.append(Request(url.path, dict(parse_qsl(url.query)), self.headers["Authorization"]))
            status, body = mock.script(mock.requests[-1])
            self.send_response(status)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mock
        finally:
            server.shutdown()


@contextlib.contextmanager
def down():
    """The address of a port that we hold, so that nobody else answers there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def listing(items, token=None):
    return 200, {"items": items, "metadata": {"continue": token}}
