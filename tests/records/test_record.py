import json

import pytest

from refine import InputError
from refine.records.record import read_records


def line(**fields):
    return json.dumps({"format": 1, "arm": "x", "task": "a", "sample": 0, "strategy": "direct", **fields}) + "\n"


def test_the_last_whole_line_stands_and_unknown_keys_are_ignored(tmp_path):
    later = {"novel": 1, "rounds": [{"reply": "", "novel": 1, "verdict": {"outcome": "pass", "novel": 1}}]}
    file = tmp_path / "records.jsonl"
    file.write_text(line(outcome="error") + line(outcome="pass", **later) + line(outcome="fail")[:-9])
    assert [record.outcome for record in read_records(file)] == ["pass"]


@pytest.mark.parametrize(("bad", "message"), [("{\n", ":2 is damaged"), (line(outcome="pass", format=2), "format 2")])
def test_an_unreadable_line_is_named(tmp_path, bad, message):
    (tmp_path / "records.jsonl").write_text(line(outcome="pass") + bad)
    with pytest.raises(InputError, match=message):
        read_records(tmp_path / "records.jsonl")
