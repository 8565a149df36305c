"""Which server is asked, and as whom."""

import base64
import json
import sys
from pathlib import Path

import psutil
import pytest

from refine.domains.ops.world import world
from tests.domains.ops.mocks import agent_of, listing, serving, write_kubeconfig

ALL_PODS = f"{len(world(0).pods)} pods in all namespaces"


@pytest.fixture
def fixtures(cluster):
    """The real API server's address, the path of its certificate, and the agent's token."""
    config = json.loads(cluster.access().kubeconfig.read_text())
    server = config["clusters"][0]["cluster"]
    return server["server"], Path(server["certificate-authority"]), config["users"][0]["user"]["token"]


@pytest.fixture
def other():
    with serving(lambda request: listing([])) as mock:
        yield mock


def test_the_environments_cluster_and_proxy_are_never_used(cluster, other, tmp_path, monkeypatch):
    access, theirs = cluster.access(), str(write_kubeconfig(tmp_path / ".kube" / "config", other.url))
    monkeypatch.setattr("kubernetes.config.kube_config.KUBE_CONFIG_DEFAULT_LOCATION", theirs)  # Read at import.
    host, port = other.url.removeprefix("http://").split(":")
    variables = {"KUBECONFIG": theirs, "KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}
    proxies = {"http_proxy": other.url, "https_proxy": other.url, "no_proxy": "", "NO_PROXY": ""}
    for name, value in {"HOME": str(tmp_path), **variables, **proxies}.items():
        monkeypatch.setenv(name, value)
    assert "No kubeconfig was given (--kubeconfig)" in agent_of().refusal("summarize_pods")
    assert "No Prometheus was given (--prometheus)" in agent_of().refusal("list_metrics")
    assert "is missing or unusable" in agent_of(tmp_path / "absent").refusal("summarize_pods")
    agent = agent_of(access.kubeconfig, access.prometheus)
    assert agent.call("summarize_pods").startswith(ALL_PODS) and "node_cpu_percent" in agent.call("list_metrics")
    assert other.requests == []


def test_the_files_it_names_are_found_beside_it_and_it_is_not_rewritten(fixtures, tmp_path):
    url, certificate, token = fixtures
    path = write_kubeconfig(tmp_path / "a:b é" / "config", url, {"tokenFile": "t"}, **{"certificate-authority": "ca"})
    (path.parent / "t").write_text(f"{token}\n")
    (path.parent / "ca").write_bytes(certificate.read_bytes())
    path.write_bytes(written := path.read_text().encode("utf-16"))  # As PowerShell's `>` saves it.
    assert agent_of(path).call("summarize_pods").startswith(ALL_PODS)
    assert path.read_bytes() == written


def command(script):
    return {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", script]}
    }


def test_an_exec_command_gives_the_token(fixtures, tmp_path):
    url, certificate, token = fixtures
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}}
    trusted = {"certificate-authority-data": base64.b64encode(certificate.read_bytes()).decode()}
    path = write_kubeconfig(tmp_path / "config", url, command(f"print({json.dumps(credential)!r})"), **trusted)
    assert agent_of(path).call("summarize_pods").startswith(ALL_PODS)


def test_an_exec_command_that_hangs_is_stopped_with_its_children(other, tmp_path, monkeypatch):
    monkeypatch.setattr("refine.domains.ops.corpus.cluster.EXEC_SECONDS", 1)
    user = command("")
    user["exec"] |= {"command": "sh", "args": ["-c", "sleep 100 & echo $$ $! > pids; wait"]}
    path = write_kubeconfig(tmp_path / "config", other.url, user)
    assert "has an exec command that was stopped after 1 s" in agent_of(path).refusal("summarize_pods")
    started = set(map(int, (tmp_path / "pids").read_text().split()))
    running = {each.pid for each in psutil.process_iter(["status"]) if each.info["status"] != psutil.STATUS_ZOMBIE}
    assert (len(started), started & running, other.requests) == (2, set(), [])


def test_a_wrong_token_and_an_untrusted_certificate_are_told_apart(fixtures, tmp_path):
    url, certificate, token = fixtures
    path = write_kubeconfig(tmp_path / "config", url, **{"certificate-authority": str(certificate)})
    assert "does not accept the kubeconfig's credentials" in agent_of(path).refusal("summarize_pods")
    write_kubeconfig(path, url, {"token": token})
    assert "TLS failed" in agent_of(path).refusal("summarize_pods")


@pytest.mark.parametrize(
    ("user", "said"),
    [
        ({"token": "hunter2", "as": "viewer"}, "impersonates a user"),
        (command("raise SystemExit(1)"), "exec command that gave no credentials"),
        ({"tokenFile": "absent"}, "missing or unusable"),
    ],
)
def test_no_request_is_made_as_another_user_than_the_file_means(other, tmp_path, user, said):
    assert said in agent_of(write_kubeconfig(tmp_path / "config", other.url, user)).refusal("summarize_pods")
    assert other.requests == []


@pytest.mark.parametrize("text", ["", "hunter2", "users: [{token: hunter2", "current-context: hunter2\ncontexts: []"])
def test_a_broken_file_is_refused_without_being_quoted(tmp_path, text):
    (path := tmp_path / "config").write_text(text)
    assert "missing or unusable" in (message := agent_of(path).refusal("summarize_pods"))
    assert "hunter2" not in message.replace(str(path), "")
