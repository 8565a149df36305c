import threading
from concurrent.futures import ThreadPoolExecutor

import dspy
import pytest

from refine.core.errors import InputError, SystemFault
from refine.models.connection import connect
from refine.models.meter import Meter
from refine.models.settings import ModelSettings
from tests.scripted import Fault, Reset, ScriptedModel


def ask(model, meter=None, times=1, **settings):
    """The attempt's meter, after the calls."""
    meter = meter or Meter()
    with connect(ModelSettings(**{**model.settings, **settings}), 2) as connection, dspy.context(refine_meter=meter):
        for _ in range(times):
            try:
                connection.lm("hello there")
            except dspy.LMError:
                assert meter.fault
    return meter


def test_a_compatible_server_gets_chat_completions_and_never_the_providers_key(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    monkeypatch.setenv("GROQ_API_KEY", "sk-for-groq-only")
    usage = ask(model, max_tokens=7).usage
    with connect(ModelSettings(model="groq/x", api_base=model.url), 1) as connection:
        connection.lm("hello")
    monkeypatch.setenv("REFINE_API_KEY", "for-this-server")
    ask(model)
    assert [request.headers["authorization"][7:] for request in model.requests] == ["none", "none", "for-this-server"]
    assert (model.requests[0].path, model.requests[0].body["max_tokens"]) == ("/v1/chat/completions", 7)
    assert (usage.calls, usage.input_tokens, usage.cost) == (1, 2, None)


def test_a_known_price_is_charged(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-scripted")
    model.script = lambda request: "three short words"
    with connect(ModelSettings(model="openai/gpt-4o-mini"), 1) as connection, dspy.context(refine_meter=Meter()):
        connection.lm("hello there")
        assert dspy.settings.refine_meter.usage.cost == pytest.approx(2 * 0.15e-6 + 3 * 0.6e-6)


def test_seeds_differ_by_task_sample_and_call_and_repeat_between_runs(model):
    for _ in range(2):
        for task, sample in (("a", 0), ("a", 1), ("b", 0)):
            ask(model, Meter(task, sample), times=2, seed=7)
    seeds = [request.body["seed"] for request in model.requests]
    assert seeds[:6] == seeds[6:]
    assert len(set(seeds)) == 6


def test_transient_faults_are_retried_by_one_layer(model):
    replies = iter([Fault(429), Fault(200, body=b'{"choices": []}'), Reset(), "done"])
    model.script = lambda request: next(replies)
    meter = ask(model)
    assert (meter.fault, meter.usage.calls, meter.usage.output_tokens) == (None, 1, 1)
    model.script, model.requests = lambda request: Fault(500), []
    assert isinstance(ask(model).fault, SystemFault)
    assert len(model.requests) == 4


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault(401, "Incorrect key: sk-ab***yz"), "refused the key"),
        (Fault(404, "The model `scripted` does not exist."), "unknown model"),
        (Fault(400, "Invalid model name passed in model=scripted"), "unknown model"),
        (Fault(404, body=b"404 page not found"), "does not serve"),
        (Fault(429, "You exceeded your quota", code="insufficient_quota"), "exceeded your quota"),
    ],
)
def test_the_users_mistakes_are_named_and_not_retried(model, fault, message):
    model.script = lambda request: fault
    error = ask(model).fault
    assert isinstance(error, InputError)
    assert message in str(error)
    assert "sk-ab" not in str(error)
    assert len(model.requests) == 1


def test_a_dead_endpoint_is_the_users_mistake():
    with ScriptedModel(str) as stopped:
        pass
    error = ask(stopped).fault
    assert isinstance(error, InputError)
    assert f"cannot reach {stopped.url}" in str(error)


def test_copies_of_a_model_share_the_limit_on_calls_at_once(model):
    pair, inside, most = threading.Barrier(2, timeout=60), [], []

    def script(request):
        inside.append(request)
        pair.wait()
        model.stopped.wait(0.05)
        most.append(len(inside))
        inside.remove(request)
        return "done"

    model.script = script
    with connect(ModelSettings(**model.settings), 2) as connection, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda index: connection.lm.copy(rollout_id=index)("hello"), range(6)))
    assert max(most) == 2
