"""The documents of every source, by the type that they are about."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from refine.core.console import notice
from refine.domains.terraform.corpus.catalogue import Catalogue
from refine.retrieval.pages import Document
from refine.retrieval.passage import Passage, type_of
from refine.retrieval.sources import Source


class Library:
    def __init__(self, catalogue: Catalogue, sources: Sequence[Source]) -> None:
        self._pages: dict[str, list[Document]] = defaultdict(list)
        self._code = [each for source in sources for each in source.documents if each.is_code]
        for source in sources:
            pages = [document for document in source.documents if document.address]
            for page in pages:
                self._pages[page.address].append(page)
            if pages and (warning := _mismatch({page.address for page in pages}, catalogue)):
                notice(f"{source.name} does not match AWS provider {catalogue.version}: {warning}")

    @cached_property
    def _own(self) -> list[Passage]:
        return [passage for document in self._code for passage in document.passages]

    def examples(self, address: str) -> list[Passage]:
        """The user's own code first. Only the pages of this type are parsed."""
        written = (passage for page in self._pages.get(address, ()) for passage in page.passages)
        return [each for each in (*self._own, *written) if each.address == address and each.kind == "example"]


def _mismatch(documented: set[str], catalogue: Catalogue) -> str:
    faults = []
    # A title may have a slip in it, which is no sign of another version.
    known = {name.replace("_", "") for name in catalogue.types}
    if gone := sorted(address for address in documented if type_of(address).replace("_", "") not in known):
        faults.append(f"the provider lacks {len(gone)} of its types (such as {gone[0]}), which are left out")
    resources = {address for address in catalogue.addresses if address == type_of(address)}
    # A few pages are a selection, and even the right release has none for an alias such as aws_alb.
    if 0.02 * len(resources) < len(missing := resources - documented) < 0.5 * len(resources):
        faults.append(f"it has no page for {len(missing)} resource types")
    advice = ". Its examples may not validate; `--corpus provider` downloads the matching documentation"
    return ", and ".join(faults) + advice if faults else ""
