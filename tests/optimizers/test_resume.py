import itertools
import os
import shutil
import signal
import threading

import pytest

import refine
from refine.core.errors import SystemFault
from tests.lessons import REFLECTOR, imitator, is_reflection, rollouts, teachable
from tests.runner.test_resuming import READS
from tests.scripted import Fault, Hang


@pytest.mark.parametrize(("optimizer", "script", "budget"), [("gepa", teachable, 24), ("simba", imitator, 40)])
def test_a_resume_pays_for_nothing_twice_and_ends_the_same(optimize, model, tmp_path, optimizer, script, budget):
    settings, answered = {"rollouts": budget, "limit": 9}, []
    model.script = script
    whole = optimize(optimizer, out=tmp_path / "whole", **settings)
    calls = len(model.requests)

    def until_after_a_reflection(request):
        if any(map(is_reflection, answered)):
            return Fault(503)
        answered.append(request)
        return script(request)

    model.script = until_after_a_reflection
    with pytest.raises(SystemFault):
        optimize(optimizer, **settings)
    with (tmp_path / "out/journal.jsonl").open("a") as journal:
        journal.write('{"fit": "prog')
    model.script, model.requests = script, []
    resumed = optimize(optimizer, **settings)
    assert len(answered) + len(model.requests) == calls
    assert resumed.program.read_text() == whole.program.read_text()

    model.requests.clear()
    assert optimize(optimizer, **settings).conclusion == whole.conclusion
    assert not model.requests


def test_a_changed_suite_model_or_metric_is_refused_by_name(optimize, model, lessons, tmp_path):
    suite = shutil.copytree(lessons, tmp_path / "lessons")
    small = {"suite": suite, "rollouts": 4, "limit": 3}
    model.script = lambda request: Fault(503) if is_reflection(request) else teachable(request)
    with pytest.raises(SystemFault):
        optimize(**small)
    model.script = teachable
    optimize(**small, reflection_model=REFLECTOR)  # One that never replied may be replaced.
    model.requests.clear()
    changes = {"model": "openai/other", "pass_fail": True, "feedback": "rules", "rollouts": 9, "reflection_model": "x"}
    changes |= {"reflection_top_p": 0.5, "reflection_temperature": 0.2}
    for name, value in changes.items():
        with pytest.raises(refine.InputError, match=f"cannot resume .*: {name} was"):
            optimize(**{**small, "reflection_model": REFLECTOR, name: value})
    with (suite / "t00/policy.rego").open("a") as policy:
        policy.write("# Changed.")
    with pytest.raises(refine.InputError, match="suite_hash was"):
        optimize(**small, reflection_model=REFLECTOR)
    assert not model.requests


def test_ctrl_c_leaves_no_thread_that_the_exit_would_wait_for(optimize, model):
    calls = itertools.count()

    def script(request):
        if next(calls) < 2:
            return teachable(request)
        os.kill(os.getpid(), signal.SIGINT)
        return Hang()

    model.script, before = script, set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        optimize(rollouts=12, limit=6, concurrency=1)
    for thread in set(threading.enumerate()) - before:
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join(30)
            assert not thread.is_alive()


def test_the_cost_limit_holds_from_the_first_call_to_the_final_test(optimize, model, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-MARK-KEY")
    priced = {"model": "openai/gpt-4o-mini", "api_base": None, "rollouts": 12, "limit": 12, "max_tokens": 20}
    priced["reflection_max_tokens"] = 20
    whole, calls = optimize(out=tmp_path / "whole", **priced).cost, len(model.requests)
    model.requests.clear()
    first = rollouts(tmp_path / "whole")[0]["usage"]["cost"]
    with pytest.raises(SystemFault, match=r"stopped with \$0 spent.*raise --max-cost"):
        optimize(max_cost=first / 2, **priced)
    assert not model.requests
    stops, limit = set(), first
    while True:
        try:
            result = optimize(max_cost=(limit := 1.5 * limit), **priced)
            break
        except SystemFault:
            stops.add(len(model.requests))
    assert len(stops - {0}) > 0 and result.cost == pytest.approx(whole) and whole <= limit
    assert len(model.requests) == calls
    assert not any(b"MARK-KEY" in path.read_bytes() for path in (tmp_path / "out").rglob("*.json*"))


def test_a_cost_limit_on_a_model_with_no_price_is_refused(optimize, model):
    with pytest.raises(refine.InputError, match="no price is known"):
        optimize(max_cost=1)
    assert not model.requests


def test_a_changed_data_file_is_refused(optimize, model, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "restores-the-path")
    (tmp_path / "my.py").write_text(READS.replace('"colour" in answer', "False"))
    (tmp_path / "first.txt").write_text(" Be brief.")
    model.script, small = teachable, {"strategy": str(tmp_path / "my.py"), "rollouts": 4, "limit": 3}
    optimize(**small)
    model.requests.clear()
    (tmp_path / "first.txt").write_text(" Be thorough.")
    with pytest.raises(refine.InputError, match=r"my\.py has changed: .* call 1 now sends other messages"):
        optimize(**small)
    assert not model.requests


def test_a_program_that_the_user_edited_is_kept(optimize, tmp_path):
    program = optimize(rollouts=4, limit=3).program
    optimize(rollouts=4, limit=3)
    assert not list(program.parent.glob("*edited*"))
    program.write_text(edited := program.read_text().replace('"instructions": "', '"instructions": "Mine. '))
    optimize(rollouts=4, limit=3)
    assert program.with_name("program.edited-1.json").read_text() == edited != program.read_text()


@pytest.mark.parametrize("name", ["candidates.json", "fold-1.json", "optimization.json"])
def test_a_file_of_the_users_in_the_folder_is_not_replaced(optimize, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text('{"mine": 1}')
    with pytest.raises(refine.InputError, match=name):
        optimize(rollouts=4, limit=3)
    assert (tmp_path / "out" / name).read_text() == '{"mine": 1}'
