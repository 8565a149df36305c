"""Crashes, a full disk and a second process."""

import itertools
import json
import subprocess
import sys
import threading

import psutil
import pytest

import refine
from refine.core.errors import SystemFault
from refine.records import folder
from refine.sandbox import bubblewrap
from tests.queues import FAILS_VALIDATE, GOOD, is_repair, records, write_suite
from tests.scripted import Fault, Hang


def test_a_killed_run_leaves_no_process_and_its_finished_call_is_not_paid_for_again(run, model, tmp_path):
    waiting = threading.Event()
    model.script = lambda request: (waiting.set(), Hang())[1] if is_repair(request) else FAILS_VALIDATE
    options = ["--suite", tmp_path / "queues", "--limit", "1", "--strategy", "repair", "--out", tmp_path / "out"]
    with subprocess.Popen(
        [sys.executable, "-m", "refine", "run", *options, *model.options, "--no-verdict-cache"]
    ) as first:
        try:
            assert waiting.wait(120)
            with pytest.raises(refine.InputError, match="another refine is writing"):
                run(strategies=["repair"])
            children = psutil.Process(first.pid).children(recursive=True)
            assert any("terraform-provider-aws" in " ".join(child.cmdline()) for child in children)
        finally:
            first.kill()
    left = psutil.wait_procs(children, timeout=10)[1]
    assert not [child for child in left if child.status() != psutil.STATUS_ZOMBIE]

    model.script, model.requests = lambda request: GOOD, []
    run(strategies=["repair"])
    (record,) = records(tmp_path / "out")
    assert [is_repair(request) for request in model.requests] == [True]
    assert (record["outcome"], record["usage"]["calls"], record["rounds"][0]["reply"]) == ("pass", 2, FAILS_VALIDATE)


def test_the_retry_of_an_error_pays_only_for_what_it_lacks_and_repeats_stay_separate_samples(run, model):
    calls, answers = itertools.count(), ("First.", "Second.", GOOD)
    model.script = lambda request: answers[number] if (number := next(calls)) < 2 else Fault(400)
    settings = {"strategies": ["best-of-n"], "temperature": 1}
    assert run(**settings).errors == 1
    model.script, model.requests = lambda request: GOOD, []
    summary = run(**settings)
    assert tuple(each["reply"] for each in records(summary.folder)[-1]["rounds"]) == answers
    assert (len(model.requests), summary.arms[0].usage.calls) == (1, 3)
    assert len((summary.folder / "spent.jsonl").read_text().splitlines()) == 3


def test_a_crash_while_the_folder_is_first_written_is_resumed(run, monkeypatch):
    write = folder.replace_text

    def first_only(path, text):
        if path.with_name("run.json").exists() or path.with_name("tasks.jsonl").exists():
            raise SystemFault("crashed")
        write(path, text)

    with monkeypatch.context() as patch, pytest.raises(SystemFault, match="crashed"):
        patch.setattr(folder, "replace_text", first_only)
        run()
    assert run().arms[0].passed == 1


FILL_THEN_FREE = """
import json, pathlib, sys, refine
from refine.core.errors import SystemFault
disk, settings = pathlib.Path(sys.argv[1]), json.loads(sys.argv[2])
(disk / "ballast").write_bytes(bytes(940 * 1024))
try:
    refine.run(out=disk / "out", **settings)
except SystemFault as fault:
    print(fault)
(disk / "ballast").unlink()
print(len((disk / "out/records.jsonl").read_bytes().splitlines()))
refine.run(out=disk / "out", **settings)
print((disk / "out/records.jsonl").read_text(), end="")
"""


def test_a_full_disk_stops_the_run_with_one_line_and_the_same_call_finishes_it(model, tmp_path):
    model.script = lambda request: "No code. " * 500
    (disk := tmp_path / "disk").mkdir()
    settings = {"suite": str(write_suite(tmp_path / "queues")), "samples": 8, "concurrency": 1, **model.settings}
    small = [bubblewrap.bubblewrap(), "--dev-bind", "/", "/", "--size", str(1 << 20), "--tmpfs", disk]
    command = [*small, sys.executable, "-c", FILL_THEN_FREE, disk, json.dumps(settings | {"verifier": {"jobs": 1}})]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    said, before, *lines = done.stdout.splitlines()
    assert "No space left on device" in said and 0 < int(before) < 40
    scored = [(each["task"], each["sample"]) for each in map(json.loads, lines) if each["outcome"] != "error"]
    assert len(scored) == len(set(scored)) == 40
    assert len(model.requests) <= 40 + 2  # Only the calls under way had nowhere to go.
