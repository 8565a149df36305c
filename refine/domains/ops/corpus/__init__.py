"""The operations domain's corpus: nine tools that read a cluster, its metrics, its runbooks and its load tests."""

from collections.abc import Sequence
from importlib.util import find_spec

from refine.core.errors import InputError
from refine.domains.ops.access import Site
from refine.domains.ops.corpus.tools import OpsCorpus


def corpus(verifier: Site, sources: Sequence[str] = ()) -> OpsCorpus:
    """Opens the corpus and starts nothing: the first tool that needs the cluster asks the verifier for it."""
    if not (find_spec("kubernetes") and find_spec("sklearn")):
        raise InputError("the operations tools are an extra; install them with: pip install '.[ops]'")
    return OpsCorpus(verifier, sources)
