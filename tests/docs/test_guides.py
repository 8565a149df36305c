"""Each guide is followed from top to bottom, and prints what it shows.

A `console` fence holds commands and their standard output, in which `...` stands for anything. Any other fence that
follows a path in backticks and a colon is saved at that path.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from tests.command_line import refine_command
from tests.docs.stand_in import answer

GUIDES = sorted((Path(__file__).parents[2] / "docs" / "guides").glob("*.md"))
FENCE = re.compile(r"(?ms)(?:`(?P<path>\S+)`:\n\n)?^(?P<marks>```+)(?P<language>\w+)\n(?P<text>.*?)^(?P=marks)$")
COMMAND = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)")


@pytest.fixture(scope="module")
def verdicts():
    """The guides give the same few answers again and again, so the real verifier judges each once."""
    return {}


@pytest.fixture
def reader(whole_verifier, warm_verifier, verdicts, model, tmp_path, monkeypatch):
    """An empty working directory, and the stand-in at `$URL`."""
    verify = warm_verifier.verify

    def once(task, reply):
        key = repr(task), reply
        if key not in verdicts:
            verdicts[key] = verify(task, reply)
        return verdicts[key]

    monkeypatch.setattr(warm_verifier, "verify", once)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    model.script = answer


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_prints_what_it_shows(guide, reader, model, capsys):
    ran = 0
    for fence in FENCE.finditer(guide.read_text()):
        if fence["language"] == "console":
            for command, shown in COMMAND.findall(fence["text"]):
                program, *arguments = shlex.split(command.replace("\\\n", "").replace("$URL", model.url))
                status, printed, errors = refine_command(capsys, *arguments)
                assert (program, status) == ("refine", 0), errors
                flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
                assert doctest.OutputChecker().check_output(shown, printed, flags), f"$ {command}\n{printed}"
                ran += 1
        elif fence["path"]:
            Path(fence["path"]).parent.mkdir(parents=True, exist_ok=True)
            Path(fence["path"]).write_text(fence["text"])
    assert ran >= 3
