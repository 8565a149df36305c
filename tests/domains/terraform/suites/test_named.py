"""Suites by name, through the real Hugging Face client and a hub on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from refine.core.task import Suite

V1 = "/datasets/autoiac-project/iac-eval/resolve/4a4e68a48d1d2bf3cb553a0afbcd173e1b519ff8/data.csv"
V2 = "/datasets/iac-eval-v2/iac-eval-v2/resolve/defefc108d437f5659f40be66fc863833e9c96fb/data.csv"
V1_TABLE = b'Resource,Prompt,Rego intent,Difficulty,Reference output,Intent\n"a, b, a",Ask,package p,2,# tf,Secret\n'
V2_TABLE = (
    b"task_id,suite,difficulty,resource,prompt,intent,rego_policy,reference_output,opa_input_path,"
    b"has_starting_state,source,terraform_version,opa_version\n"
    b"task-7,aws,4,aws_vpc,Ask,Intent,package terraform.policy,# tf,planned_values,False,v1,>=1.15.0,1.16.1\n"
)
SCRIPT = """
import sys, refine
for name in sys.argv[1:]:
    try:
        print(refine.load_suite(name).model_dump_json())
    except Exception as error:
        print(type(error).__name__, error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.send_response(200 if self.path in self.server.files else 404)
        self.send_header("Content-Length", str(len(self.server.files.get(self.path, b""))))
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.send_header("ETag", '"1"')
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def load(hub, home, *names):
    # A new process, since the client reads its endpoint on import.
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    return subprocess.check_output([sys.executable, "-c", SCRIPT, *names], env=env, cwd=home, text=True).splitlines()


def test_both_versions_download_once_at_their_pinned_revision(hub, tmp_path):
    hub.files |= {V1: V1_TABLE, V2: V2_TABLE}
    first = load(hub, tmp_path, "iac-eval", "iac-eval-v2")
    v1, v2 = map(Suite.model_validate_json, first)
    assert (v1.name, v1.toolchain, v2.name, v2.toolchain) == ("iac-eval", "iac-eval-v1", "iac-eval-v2", "current")
    assert [(t.id, t.prompt, t.resources, t.difficulty, t.reference) for t in v1.tasks + v2.tasks] == [
        ("task-1", "Ask", ("a", "b"), 2, "# tf\n"),
        ("task-7", "Ask", ("aws_vpc",), 4, "# tf\n"),
    ]
    assert set(hub.requests) == {V1, V2}
    hub.requests.clear()
    assert load(hub, tmp_path, "iac-eval", "iac-eval-v2") == first
    assert not hub.requests


def test_a_failed_download_is_one_line_and_is_not_kept(hub, tmp_path):
    hub.files[V2] = b"<html>Sign in to the network</html>"
    missing, garbled = load(hub, tmp_path, "iac-eval", "iac-eval-v2")
    assert missing.startswith("SystemFault cannot download the Hugging Face data set autoiac-project/iac-eval")
    assert garbled.startswith("SystemFault cannot download") and "no 'prompt' column" in garbled
    hub.files[V2] = V2_TABLE
    assert Suite.model_validate_json(load(hub, tmp_path, "iac-eval-v2")[0]).tasks
