"""Terraform's corpus: the provider's schema, its documentation, and a user's own notes and code."""

from collections.abc import Sequence

from refine.core.domains import Verifier
from refine.domains.terraform.corpus.corpus import TerraformCorpus


def terraform(verifier: Verifier, sources: Sequence[str]) -> TerraformCorpus:
    return TerraformCorpus(verifier.schema, sources)  # type: ignore[attr-defined]
