import pytest

from refine.domains.ops.extract import read_reply

THREE, FOUR = (f'\n```json\n{{"answer": {number}}}\n```\n' for number in (3, 4))


@pytest.mark.parametrize(
    ("reply", "answers", "reading"),
    [
        (THREE, [3], None),
        (f"{FOUR}Wait, I counted one twice.{THREE}", [3], "Took fence 2. Left fence 1: replaced by fence 2."),
        (f"{THREE}My first answer was:{FOUR}", [3], "Took fence 1. Left fence 2: a draft or an earlier version."),
        (f"{THREE}Or, if you count the pending pod:{FOUR}", [3, 4], "Took fences 1 and 2."),
        (f"analysisPerhaps{FOUR}assistantfinal{THREE}", [3], None),
        (f"[THINK]Perhaps{THREE}", [], None),
    ],
)
def test_a_correction_stands_and_a_hedge_stays_a_hedge(reply, answers, reading):
    assert read_reply(reply) == (answers, reading)
