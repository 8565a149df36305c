"""The corpus of one provider version and a user's sources, and the tools by which an agent reads it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from refine.core.console import notice
from refine.core.corpus import SEARCH_TOKENS, Corpus
from refine.domains.terraform.corpus.catalogue import Catalogue
from refine.domains.terraform.schema import ProviderSchema
from refine.retrieval.corpus import IndexedCorpus
from refine.retrieval.layout import Excerpt, fitted, shown
from refine.retrieval.pages import Document
from refine.retrieval.passage import Passage, type_of
from refine.retrieval.sources import Source, distinct, read_source

if TYPE_CHECKING:
    from refine.domains.terraform.corpus.search import Search


class TerraformCorpus(IndexedCorpus["Search"]):
    """Strategies made for Terraform may use `provider` and `types`, beside what every corpus offers."""

    empty_query_hint = "Say what you need, such as: a queue that keeps failed messages."

    def __init__(self, provider: ProviderSchema, sources: Sequence[str] = ()) -> None:
        super().__init__(provider.version, distinct(read_source(str(source), provider.version) for source in sources))
        self.provider, self._catalogue = provider, Catalogue(provider)
        self._library = Library(self._catalogue, self._sources)

    @property
    def tools(self) -> Sequence[Callable[..., str]]:
        return tools_of(self)

    def types(self, query: str) -> list[str]:
        """Returns the ten types that a search finds, the likeliest first. A data source's name starts `data.`."""
        return [self._catalogue.address(name) for name in self.prepared().types(query)]

    def _open_search(self) -> "Search":
        from refine.domains.terraform.corpus.search import Search

        return Search(self._catalogue, self._sources)

    def _schema(self, name: str, tokens: int) -> str:
        return self._catalogue.describe(name)

    def _examples(self, name: str, tokens: int) -> str:
        address, _ = self._catalogue.locate(name)
        excerpts = [Excerpt(0, each.heading or address, (shown(each),)) for each in self._library.examples(address)]
        return fitted(excerpts or [Excerpt(0, address, (self._catalogue.skeleton(address),))], tokens)


def tools_of(corpus: Corpus) -> tuple[Callable[..., str], ...]:
    def search_docs(query: str) -> str:
        """Find the AWS resource types for a need, with example code. Describe the need in plain words,
        such as "queue that keeps failed messages". Start here if you are unsure of a type's name."""
        return corpus.search(str(query), SEARCH_TOKENS)

    def read_schema(name: str) -> str:
        """List every argument and block that a type accepts, the required first. Nothing else is valid.
        Name a resource ("aws_instance"), a block in it ("aws_instance.root_block_device"),
        or a data source ("data.aws_ami")."""
        return corpus.schema(str(name))

    def read_examples(name: str) -> str:
        """Show Terraform code that uses a type. Name a resource ("aws_instance") or a data source ("data.aws_ami")."""
        return corpus.examples(str(name))

    return search_docs, read_schema, read_examples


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
        """Returns the examples of a type, the user's own code first. Only the pages of this type are parsed."""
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
