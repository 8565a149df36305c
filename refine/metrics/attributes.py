"""How near the attributes of an answer's resources are to those of their partners in the reference."""

from refine.core.specification import Specification
from refine.core.values import Value
from refine.metrics.graphs import METHOD, GraphMetric
from refine.metrics.similarity import Score, attributes
from refine.retrieval import embedding


class Settings(Value):
    pass


class Attributes(GraphMetric):
    name = "attributes"
    pin = f"{METHOD}, {embedding.REPOSITORY} {embedding.REVISION[:12]}"

    def compare(self, answer: Specification, reference: Specification) -> Score:
        return attributes(answer, reference)


METRIC = Attributes
