"""How near the attributes of an answer's resources are to those of their partners in the reference."""

from refine.metrics.similarity import METHOD, GraphMetric, attributes
from refine.retrieval import embedding


class Attributes(GraphMetric):
    name = "attributes"
    pin = f"{METHOD}, {embedding.REPOSITORY} {embedding.REVISION[:12]}"
    compare = staticmethod(attributes)


METRIC = Attributes
