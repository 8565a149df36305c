from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine import InputError
from refine.core.spec import Spec, parse_spec
from refine.strategy.loading import build

WORDS = st.text("ab-./1 ,(='", min_size=1, max_size=4)
SETTINGS = st.dictionaries(WORDS, WORDS, max_size=2).map(lambda settings: tuple(sorted(settings.items())))
SPECS = st.recursive(
    st.builds(Spec, WORDS),
    lambda inner: st.builds(Spec, WORDS, st.lists(inner, max_size=2).map(tuple), SETTINGS),
    max_leaves=4,
)


def test_strategies_nest_with_settings_and_survive_a_copy():
    spec = parse_spec(" repair( rounds = 2,few-shot(shots=1) )")
    program = build(spec).deepcopy()
    assert str(spec) == "repair(few-shot(shots=1), rounds=2)"
    assert (program.rounds, program.inner.shots, len(program.predictors())) == (2, 1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repair(fewshot)", "did you mean 'few-shot'"),
        ("repair(round=2)", "did you mean 'rounds'"),
        ("repair(rounds=0)", "greater than 0"),
        ("repair(rounds=many)", "valid integer"),
        ("direct(repair)", "wraps no other"),
        ("direct(rounds=2)", "has no settings"),
        ("repair(direct", "is missing"),
        ("direct,repair", "unexpected ','"),
        ("repair(" * 5000, "nests too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        build(parse_spec(text))


@settings(derandomize=True, deadline=None)
@given(SPECS)
def test_a_specification_reads_back_from_its_text(spec):
    assert parse_spec(str(spec)) == spec


@settings(derandomize=True, deadline=None)
@given(st.text("a(),= '\"", max_size=12))
def test_any_text_is_read_or_refused(text):
    with suppress(InputError):
        assert parse_spec(str(parse_spec(text))) == parse_spec(text)
