"""How near an answer's graph of resources is to the reference's, by edit distance."""

from refine.metrics.similarity import METHOD, GraphMetric, structure


class Structure(GraphMetric):
    name = "structure"
    pin = METHOD
    compare = staticmethod(structure)


METRIC = Structure
