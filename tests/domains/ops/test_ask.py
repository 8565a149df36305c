"""`refine ask`, and the same tools over MCP. The shared fixture also stands in for a user's own cluster."""

import json
import socket
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

import refine
from refine.domains.ops.world import world
from tests.agents import agent, turn
from tests.command_line import refine_command
from tests.domains.ops.mocks import serving
from tests.domains.ops.players import TASKS, answer, careful
from tests.scripted import Fault

PODS = f"{len(world(0).pods)} pods in all namespaces"


@pytest.fixture
def ask(borrowed, model, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: refine_command(capsys, "ask", *arguments, *model.options)


def test_it_shows_each_call_prints_the_answer_and_saves_the_plot(ask, model, tmp_path):
    model.script = careful
    status, printed, said = ask(TASKS["plot-payments"].prompt, "--out", "plots")
    (saved,) = (tmp_path / "plots").iterdir()
    assert (status, printed) == (0, f"{saved.name}\n")
    assert [line.partition("(")[0] for line in said.splitlines() if line.startswith(">")] == [
        *["> timestamp"] * 2,
        "> plot_metric",
    ]
    with Image.open(saved) as image:
        assert image.width > 800
    saved.write_text("mine")
    ask(TASKS["plot-payments"].prompt, "--out", "plots")
    assert saved.read_text() == "mine" and len(list(saved.parent.iterdir())) == 2


def test_it_reads_the_cluster_that_is_named_and_none_from_the_environment(ask, model, cluster, monkeypatch):
    access = cluster.access()
    monkeypatch.setenv("KUBECONFIG", str(access.kubeconfig))
    monkeypatch.setattr("refine.domains.ops.fixture.Fixture.access", None)
    model.script = agent(turn("summarize_pods()"), turn("list_metrics()"), answer=answer("done"))

    def results(*options):
        return [call["result"] for call in json.loads(ask("What is there?", "--json", *options)[1])["tool_calls"]]

    pods, metrics = results("--prometheus", access.prometheus)
    assert "No kubeconfig was given" in pods and "node_cpu_percent" in metrics
    pods, metrics = results("--kubeconfig", access.kubeconfig)
    assert pods.startswith(PODS) and "No Prometheus was given" in metrics


def test_a_bearer_token_reaches_prometheus_and_never_the_model(ask, model, monkeypatch):
    model.script = agent(turn("list_metrics()"), answer=answer("done"))
    with serving(lambda request: (502, {"error": f"cannot pass on {request.authorization}"})) as mock:
        monkeypatch.setenv("REFINE_PROMETHEUS_TOKEN", "sha256~hunter2\n")
        _, printed, said = ask("What is there?", "--json", "--prometheus", mock.url)
        assert "cannot pass on Bearer ***" in printed
        assert "hunter2" not in printed + said + "".join(request.text for request in model.requests)
        status, _, said = ask("What is there?", "--prometheus", mock.url.replace("//", "//me:pw@"))
        assert status == 2 and "only one can be sent" in said
        monkeypatch.setenv("REFINE_PROMETHEUS_TOKEN", "Bearer hunter2")
        status, _, said = ask("What is there?", "--prometheus", mock.url)
        assert status == 2 and "the token alone" in said and "hunter2" not in said
    assert [request.authorization for request in mock.requests] == ["Bearer sha256~hunter2"]


def test_a_server_of_the_users_that_is_down_is_told_to_the_agent_without_its_password(ask, model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model.script = agent(turn("list_metrics()"), answer="Prometheus cannot be reached.")
        url = f"http://me:MARK_PASSWORD@127.0.0.1:{unused.getsockname()[1]}"
        status, printed, said = ask("Which metrics are there?", "--prometheus", url)
    assert (status, printed) == (0, "Prometheus cannot be reached.\n")
    assert "Prometheus is down" in model.requests[-1].question
    assert "MARK_PASSWORD" not in said + "".join(request.text for request in model.requests)


def test_the_users_documentation_and_load_tests_serve_beside_the_fixture(borrowed, model, tmp_path):
    (tmp_path / "moon.md").write_text("# The moon app\n\nTeam selene owns the moon app.\n")
    (table := tmp_path / "tests.csv").write_text("workers;jobs\n" + "".join(f"{n};{50 * n}\n" for n in range(1, 9)))
    calls = ('search_docs(query="who owns moon")', "plan_capacity(target=220)", "summarize_pods()")
    model.script = agent(*map(turn, calls), answer='{"answer": 4} or rather {"answer": 5}')
    found = refine.ask("How many?", corpus=[str(tmp_path)], load_tests=table, out=tmp_path, **model.settings)
    for words, call in zip(("selene", "workers=5", PODS), found.tool_calls, strict=True):
        assert words in call.result
    assert (found.answered, found.answer) == (True, 5)


def test_no_answer_and_a_broken_endpoint_have_their_own_status(ask, model):
    model.script = lambda request: ""
    assert ask("Why?", "--strategy", "direct")[0] == 1
    model.script = lambda request: Fault(500)
    assert ask("Why?", "--strategy", "direct")[0] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "the question is empty"),
        (["Why?", "--kubeconfig", "none"], "does not exist"),
        (["Why?", "--prometheus", "localhost:9090"], "takes a URL"),
        (["Why?", "--out", __file__], "cannot save files"),
    ],
)
def test_bad_input_is_refused_before_any_model_call(ask, model, arguments, message):
    status, _, said = ask(*arguments)
    assert (status, model.requests) == (2, []) and message in said, said


def test_mcp_serves_the_nine_tools_and_no_verifier(cluster):
    arguments = ["-m", "refine", "mcp", "--domain", "ops", "--kubeconfig", str(cluster.access().kubeconfig)]

    async def use():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [await client.call_tool("summarize_pods", {"namespace": each}) for each in ("", "shpo")]

    names, (found, refused) = anyio.run(use)
    assert len(names) == 9 and "verify" not in names
    assert found.content[0].text.startswith(PODS) and not found.is_error
    assert refused.is_error and "nearest first: shop" in refused.content[0].text
