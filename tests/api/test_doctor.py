import json
import os
import subprocess
import sys
from pathlib import Path

import refine
from refine.api import doctor
from refine.domains.ansible import roots
from refine.sandbox import bubblewrap as sandbox
from tests.command_line import refine_command


def test_verdicts_pass_when_python_and_its_environment_are_reached_through_links(warm_verifier, tmp_path):
    (tmp_path / "python").symlink_to(sys.base_prefix)
    (tmp_path / "real/bin").mkdir(parents=True)
    (tmp_path / "real/lib").symlink_to(Path(sys.prefix, "lib"))
    (tmp_path / "real/bin/python").symlink_to(tmp_path / "python/bin" / sandbox.interpreter().name)
    (tmp_path / "real/pyvenv.cfg").write_text(f"home = {tmp_path}/python/bin\n")
    (tmp_path / "venv").symlink_to("real")
    python, environment = (
        tmp_path / "venv/bin/python",
        os.environ | {"PYTHONPATH": str(Path(refine.__file__).parents[1])},
    )
    prefixes = subprocess.check_output([python, "-c", "import sys; print(sys.base_prefix, sys.prefix)"], text=True)
    assert prefixes == f"{tmp_path}/python {tmp_path}/venv\n"

    done = subprocess.run([python, "-m", "refine", "doctor", "--json"], env=environment, capture_output=True, text=True)
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert checks["terraform verdict"]["state"] == "ok", checks
    assert checks["ansible"]["state"] == "missing" or checks["ansible verdict"]["state"] == "ok", checks


def test_tools_that_are_all_present_but_give_no_verdict_are_broken(warm_verifier, monkeypatch, capsys):
    monkeypatch.setattr(sandbox, "python", sandbox.libraries)
    monkeypatch.setattr(roots, "is_built", lambda: False)
    status, printed, _ = refine_command(capsys, "doctor")
    assert status == 3 and "ok       current" in printed
    assert "broken   terraform verdict a right answer did not pass" in printed


def test_no_verdict_is_claimed_without_a_toolchain(monkeypatch, tmp_path):
    monkeypatch.setenv("REFINE_BWRAP", str(sandbox.bubblewrap()))
    monkeypatch.setenv("REFINE_CACHE", str(tmp_path))
    assert [check.state for check in doctor.examine() if "verdict" in check.name] == ["missing"]
    assert not list(tmp_path.iterdir())
