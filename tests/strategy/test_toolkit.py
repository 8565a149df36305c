from refine.strategy.toolkit import read_terraform
from tests.queues import GOOD, records

STRATEGY = r"""
import dspy

import refine
from refine.strategy.toolkit import provider_schema, read_terraform


class WithRequiredArguments(dspy.Module):
    def __init__(self):
        self.write = dspy.Predict(refine.Write)

    def forward(self, request, notes=""):
        first = self.write(request=request, notes=notes)
        specification = read_terraform(first.answer)
        if specification is None:
            return first
        provider, hints = provider_schema("this strategy"), []
        for kind in sorted({resource.type for resource in specification.resources}):
            if body := provider.body(kind):
                required = [name for name, argument in body.attributes.items() if argument.required]
                hints.append(f"{kind} requires: {', '.join(required) or 'nothing'}")
        return self.write(request=request, notes="\n".join([notes, *hints]).strip())
"""


def test_a_users_strategy_reads_a_reply_and_looks_up_the_providers_schema(run, model, tmp_path):
    (file := tmp_path / "required.py").write_text(STRATEGY)
    model.script = lambda request: GOOD
    (record,) = records(run(strategies=[str(file)]).folder)
    assert record["outcome"] == "pass"
    assert ["aws_sqs_queue requires: nothing" in str(each.body) for each in model.requests] == [False, True]


def test_a_reply_without_a_program_has_no_specification():
    assert read_terraform("Which region do you want?") is None
