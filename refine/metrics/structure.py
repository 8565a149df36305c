"""How near an answer's graph of resources is to the reference's, by edit distance."""

from refine.core.specification import Specification
from refine.core.values import Value
from refine.metrics.graphs import METHOD, GraphMetric
from refine.metrics.similarity import Score, structure


class Settings(Value):
    pass


class Structure(GraphMetric):
    name = "structure"
    pin = METHOD

    def compare(self, answer: Specification, reference: Specification) -> Score:
        return structure(answer, reference)


METRIC = Structure
