import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

import refine
from refine.strategy.answering.respondents import yes_or_no
from refine.strategy.saved import read
from tests.command_line import refine_command
from tests.lessons import is_reflection, write_lessons
from tests.queues import records
from tests.readings import READINGS, conversing, is_draft, is_respondent, reading

pytestmark = pytest.mark.usefixtures("whole_verifier")


def test_the_oracles_answers_lead_to_the_reference_and_on_to_a_verified_program(run, model):
    model.script = conversing()
    run(strategies=["clarify(repair, pool=4)"], answers="oracle")
    summary = run(strategies=["clarify(pool=1, rounds=0)"], answers="oracle")
    asked = next(record for record in records(summary.folder) if record["dialogue"])
    first, second = asked["dialogue"]
    assert (first["text"], first["answer"]) == ("Do you want an SNS topic? (aws_sns_topic)", "no")
    assert (first["entropy"], first["candidates"], second["candidates"], second["claim"][0]) == (1, 4, 2, "attributes")
    assert asked["outcome"] == "pass" and len(asked["drafts"]) == len(asked["dialogue"]) + 1
    assert [arm["answers"] for arm in json.loads((summary.folder / "run.json").read_text())["arms"]] == ["oracle", None]
    assert not any(map(is_respondent, model.requests))


def test_the_oracle_knows_a_value_that_the_reference_takes_from_another_resource(run, model, tmp_path):
    (tmp_path / "queues/a/reference.tf").write_text(
        'resource "aws_kms_key" "k" { deletion_window_in_days = 15 }\n'
        'resource "aws_sqs_queue" "q" { delay_seconds = aws_kms_key.k.deletion_window_in_days }\n'
    )
    model.script = conversing([reading(None), reading(1), reading(15), reading(None)])
    (record,) = records(run(strategies=["clarify(pool=4)"], answers="oracle").folder)
    assert (record["dialogue"][0]["claim"][2:4], record["dialogue"][0]["answer"]) == (["delay_seconds", ""], "yes")
    assert record["outcome"] == "pass"


def test_only_yes_or_no_passes_from_the_reference_to_the_strategy(run, model, tmp_path):
    """Two respondents that agree on yes and no, one of which quotes the reference, leave the same requests."""
    seen = []
    for folder, more in (("terse", ""), ("chatty", ', since it holds resource "aws_sqs_queue" "MARK_REFERENCE".')):
        model.requests = []
        for strategy in ("clarify(pool=4)", "ask-freely(rounds=2)"):
            model.script = conversing(says=lambda asked, more=more: ("Yes" if '"15"' in asked else "No") + more)
            summary = run(strategies=[strategy], out=tmp_path / folder)
        answering = list(filter(is_respondent, model.requests))
        assert len(answering) == 4 and all("MARK_REFERENCE" in request.text for request in answering)
        seen.append([request.body for request in model.requests if not is_respondent(request)])
        assert sum(arm.usage.calls for arm in summary.arms) == len(seen[-1])
        assert "MARK_REFERENCE" not in (summary.folder / "records.jsonl").read_text()
    assert seen[0] == seen[1] and "MARK_" not in json.dumps(seen)


def test_another_model_may_answer_and_one_that_evades_is_an_error(run, model):
    model.script = conversing(says=lambda _: "It depends on MARK_REFERENCE.")
    settings = {"strategies": ["clarify(pool=4)"], "answers": f"model(model=openai/user, api_base={model.url})"}
    (record,) = records(run(**settings).folder)
    assert (record["outcome"], record["cause"]) == ("error", "RESPONDENT") and "MARK_" not in json.dumps(record)
    assert [request.body["model"] for request in filter(is_respondent, model.requests)] == ["user"] * 2
    model.script = conversing()
    assert run(**settings).arms[0].passed == 1


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("**Yes**", "yes"),
        ("no, it has none", "no"),
        ("It has one.\nAnswer: yes.", "yes"),
    ]
    + [(evasion, None) for evasion in ("No doubt it does", "Yes and no.", "Nothing", "")],
)
def test_an_answer_is_read_only_where_it_is_plain(reply, answer):
    assert yes_or_no(reply) == answer


def test_bad_candidates_are_dropped_and_counted_and_agreement_ends_the_questions(attempt, model):
    invented = reading(15, name="b").replace('"delay_seconds"', '"colour": "red", "delay_seconds"')
    program = '```hcl\nresource "aws_sqs_queue" "c" {\n  delay_seconds = 15\n}\n```'
    bad = ["No idea.", '{"resources": [{"type": 3}]}', reading(1, "aws_made_up"), '{"a":' * 5000]
    model.script = conversing([*bad, f"Here:\n```json\n{reading(15, name='a')}\n```", invented, program])
    record = attempt("clarify(pool=7)")
    assert (record.outcome, record.dialogue, record.usage.calls) == ("pass", (), 8)
    assert [said.partition(": ")[2] for said in record.notices if "dropped" in said] == [
        *["it held no specification"] * 2,
        "it named a type that the provider lacks",
        "it held no specification",
    ]
    model.script = conversing(bad)
    assert "no candidate could be used" in attempt("clarify(pool=2)").notices[-1]


def test_a_dry_pool_is_drawn_again_with_the_answers_and_nothing_is_asked_twice(attempt, model):
    model.script = conversing([reading(1), reading(1, "aws_sns_topic"), reading(15), reading(15, "aws_sns_topic")])
    record = attempt("repair(clarify(pool=2, rounds=9), rounds=2)", temperature=0)
    claims = [each.claim for each in record.dialogue]
    assert len(claims) == len(set(claims)) >= 2
    drafts = list(filter(is_draft, model.requests))
    assert "SNS topic? (aws_sns_topic)\nA: No." in drafts[2].question and drafts[0].body["temperature"] == 0.8
    assert "a new candidate went against an answer, and was dropped" in record.notices


@pytest.mark.parametrize(
    ("strategy", "asked"),
    [("ask-freely(rounds=2)", (0, 1)), ("ask-best-of-n(rounds=2, n=3)", (1, 4))],
)
def test_a_baseline_asks_what_the_model_makes_up(attempt, model, strategy, asked):
    model.script = conversing()
    record = attempt(strategy)
    assert [each.text for each in record.dialogue] == [f"Do you need feature {n}?" for n in asked]
    assert len(record.drafts) == 3 and "feature" in model.requests[-1].question


def test_self_consistency_asks_the_commonest_question_and_stops_at_a_repeat(attempt, model):
    play, wonders = conversing(), iter(["Use a VPC?", "Encrypt the queue?", "Should the queue be encrypted?"] * 2)
    model.script = lambda request: (
        next(wonders, "use a vpc?") if "the one yes/no" in request.messages[0] else play(request)
    )
    record = attempt("ask-consistently(rounds=5, n=3)")
    assert "ncrypt" in record.dialogue[0].text and len(record.dialogue) in (2, 3)
    assert "the model had no new question, so it stopped asking" in record.notices


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategies": ["ask-freely"], "answers": "oracle"}, "oracle cannot answer"),
        ({"answers": "orcale"}, "did you mean 'oracle'"),
        ({"answers": "model(modle=x)"}, "did you mean 'model'"),
    ],
)
def test_a_respondent_that_cannot_answer_is_refused_before_any_call(run, model, settings, message):
    with pytest.raises(refine.InputError, match=message):
        run(**settings)
    assert not model.requests


def test_gepa_tunes_the_drafting(run, model, tmp_path):
    play, taught = conversing([reading(1), reading(2)]), conversing(READINGS[3:])
    model.script = lambda request: (
        "Give one plausible reading, MARK_TAUGHT."
        if is_reflection(request)
        else (taught if "MARK_TAUGHT" in request.messages[0] and is_draft(request) else play)(request)
    )
    settings = {"suite": write_lessons(tmp_path / "lessons", 3), "out": tmp_path / "tuned", **model.settings}
    result = refine.optimize("gepa", strategy="clarify(pool=2, rounds=1)", rollouts=9, answers="oracle", **settings)
    assert "MARK_TAUGHT" in read(result.program).predictors["draft"].instructions
    assert (result.seed.rate, result.optimized.rate) == (0, 1)


def test_the_studys_file_runs_every_arm(run, model, tmp_path):
    model.script = conversing()
    study = Path(__file__).parents[2] / "experiments/ambiguity-study.toml"
    summary = refine.run(study, suite=tmp_path / "queues", limit=1, out=tmp_path / "out", **model.settings)
    assert [(arm.n, arm.errors) for arm in summary.arms] == [(1, 0)] * 10
    made = records(summary.folder)
    assert all({"structure", "attributes"} <= record["metrics"].keys() for record in made)
    assert sum("structure@0" in record["metrics"] for record in made) == 8


def test_a_person_answers_at_a_real_terminal(model, tmp_path):
    wider = [
        reading(1, "aws_sns_topic", "aws_kms_key"),
        reading(2, "aws_kms_key"),
        reading(3),
        reading(4, "aws_sns_topic"),
    ]
    before, after = conversing(wider), conversing(READINGS[3:])
    model.script = lambda request: (after if "15 seconds, please" in request.question else before)(request)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "refine", "generate", "A queue", "--clarify", "--jobs", "1", *model.options]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        screen = b""
        try:
            for count, typed in enumerate(("", "D", "no", "15 seconds, please"), 1):
                while screen.count(b"say what you want") < count:
                    assert select.select([ours], [], [], 90)[0], screen
                    screen += os.read(ours, 4096)
                os.write(ours, f"{typed}\n".encode())
            program = process.communicate(timeout=90)[0]
        finally:
            process.kill()
    assert process.returncode == 0 and program.startswith(b'resource "aws_sqs_queue"') and b"= 15" in program
    assert b"Do you want a KMS key?" in screen and screen.count(b"KMS") == 1
    for said in ("A: I don't care.", "A: No.", "A: 15 seconds, please"):
        assert said in model.requests[-1].question


def test_with_no_terminal_it_says_so(model, capsys):
    status, _, said = refine_command(capsys, "generate", "A queue", "--clarify", *model.options)
    assert (status, model.requests) == (2, []) and "not a terminal" in said
