import dspy
import pytest

from refine.core.errors import InputError, SystemFault
from refine.models.adapter import PlainAdapter
from refine.models.connection import connect
from refine.models.meter import Meter
from refine.models.settings import ModelSettings
from tests.scripted import Fault, Reply

NAME = {"anyOf": [{"type": "string", "maxLength": 5}, {"type": "null"}]}
SCHEMA = {
    "type": "object",
    "properties": {"name": NAME, "fifo": {"type": "boolean"}},
    "required": ["name", "fifo"],
    "additionalProperties": False,
}
FORMAT = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA}}
FITS = '{"name": "jobs", "fifo": true}'


@pytest.fixture
def meter(model):
    meter, adapter = Meter(), PlainAdapter("Terraform", "hcl")
    with (
        connect(ModelSettings(**model.settings), 1) as connection,
        dspy.context(lm=connection.lm, adapter=adapter, refine_meter=meter),
    ):
        yield meter


def ask(model, reply):
    model.script = lambda request: reply
    return dspy.Predict("request -> filled")(request="a queue", config={"response_format": FORMAT}).filled


@pytest.mark.parametrize("reply", [FITS, f"<think>Hm, {{}}.</think>\n{FITS}"])
def test_the_schema_reaches_the_server_and_a_reply_that_fits_is_the_output(model, meter, reply):
    assert ask(model, reply) == FITS
    assert [request.body["response_format"] for request in model.requests] == [FORMAT]


@pytest.mark.parametrize(
    "reply",
    [
        "Here is your queue.",
        f"```json\n{FITS}\n```",
        f"{FITS} I hope that helps.",
        '{"name": "jobs", "fifo": true, "colour": "red"}',
        '{"name": 7, "fifo": true}',
        '{"name": "jobs"}',
    ],
)
def test_a_server_that_ignores_the_schema_is_the_users_to_mend(model, meter, reply):
    with pytest.raises(dspy.LMError):
        ask(model, reply)
    assert isinstance(meter.fault, InputError)
    assert f"{model.url} ignores structured output" in str(meter.fault)
    assert "\n" not in str(meter.fault)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "fault", [Fault(400, "response_format is not supported"), Fault(422, "Extra inputs are not permitted")]
)
def test_a_server_that_refuses_is_quoted_and_not_asked_without_the_schema(model, meter, fault):
    with pytest.raises(dspy.LMError):
        ask(model, fault)
    assert isinstance(meter.fault, InputError)
    assert "refuses structured output" in str(meter.fault)
    assert fault.message in str(meter.fault)
    assert len(model.requests) == 1


def test_other_faults_are_not_blamed_on_the_schema(model, meter):
    with pytest.raises(dspy.LMError):
        ask(model, Fault(400, "The model `scripted` does not exist"))
    assert "unknown model" in str(meter.fault)
    ask(model, FITS)
    with pytest.raises(dspy.LMError):
        ask(model, Fault(400, "Something else"))
    assert isinstance(meter.fault, SystemFault)


@pytest.mark.parametrize(
    "reply",
    [
        Reply('{"name": "jo', "length"),
        Reply("<think>Let me", "length"),
        Reply('{"name": "jo'),
        Reply(""),
        Reply("I cannot", "content_filter"),
        Reply('{"name": "too long", "fifo": true}'),
    ],
)
def test_a_cut_or_overlong_reply_is_the_models_failure(model, meter, reply):
    with pytest.raises(dspy.AdapterParseError):
        ask(model, reply)
    assert meter.fault is None
    assert meter.truncated == (reply.finish_reason == "length")
