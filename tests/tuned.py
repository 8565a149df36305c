"""A saved program, made without an optimizer."""

import dspy

from refine.core.spec import parse_spec
from refine.strategy import loading
from refine.strategy.saved import Provenance, save

CURE = "Always delay by 15 seconds. [bold]Né[/] {braces}"


def built(spec):
    return loading.build(parse_spec(str(spec)))


def tuned(spec="direct"):
    program = built(spec)
    for predictor in program.predictors():
        predictor.signature = predictor.signature.with_instructions(CURE)
        predictor.demos = [dspy.Example(request="A topic", answer="MARK_DEMONSTRATION", augmented=True)]
    return program


def write_tuned(path, spec="direct", **provenance):
    usual = {"optimizer": "gepa", "model": "openai/scripted", "suite": "other", "feedback": "verdict"}
    told = {**usual, "trained_on": {}, "saw_answer_key": False, **provenance}
    save(path, tuned(spec), Provenance(strategy=str(spec), **told))
    return path
