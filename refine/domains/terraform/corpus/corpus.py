"""The corpus of one provider version and a user's sources."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from refine.domains.terraform.corpus.catalogue import Catalogue
from refine.domains.terraform.corpus.excerpts import skeleton
from refine.domains.terraform.corpus.library import Library
from refine.domains.terraform.corpus.tools import tools_of
from refine.domains.terraform.schema import ProviderSchema
from refine.retrieval import fitting
from refine.retrieval.layout import Excerpt, fitted, shown
from refine.retrieval.sources import read_source
from refine.retrieval.spelling import NoSuchName

if TYPE_CHECKING:
    from refine.domains.terraform.corpus.search import Search


class TerraformCorpus:
    """A `refine.corpus.Corpus`. Strategies made for Terraform may also use `provider` and `types`."""

    def __init__(self, provider: ProviderSchema, sources: Sequence[str] = ()) -> None:
        self.provider, self._catalogue = provider, Catalogue(provider)
        read = (read_source(str(source), provider.version) for source in sources)
        self._sources = list({source.digest: source for source in read}.values())
        self._library = Library(self._catalogue, self._sources)
        self._search: Search | None = None
        self._building = threading.Lock()

    @property
    def digest(self) -> str:
        parts = [self.provider.version, *(source.digest for source in self._sources)]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    @property
    def tools(self) -> Sequence[Callable[..., str]]:
        return tools_of(self)

    def prepare(self) -> None:
        self.prepared()

    def prepared(self) -> "Search":
        from refine.domains.terraform.corpus.search import Search

        with self._building:
            self._search = self._search or Search(self._catalogue, self._sources)
            return self._search

    def types(self, query: str) -> list[str]:
        """The ten types that a search finds, the likeliest first. One that is only a data source starts `data.`."""
        return [self._catalogue.address(name) for name in self.prepared().types(query)]

    def search(self, query: str, tokens: int = 2000) -> str:
        if not query.strip():
            return fitting.cut("Say what you need, such as: a queue that keeps failed messages.", fitting.room(tokens))
        return self.prepared().text(query, tokens)

    def schema(self, name: str, tokens: int = 800) -> str:
        try:
            text = self._catalogue.describe(name)
        except NoSuchName as hint:
            text = str(hint)
        return fitting.cut(text, fitting.room(tokens))

    def examples(self, name: str, tokens: int = 800) -> str:
        try:
            address, _ = self._catalogue.locate(name)
        except NoSuchName as hint:
            return fitting.cut(str(hint), fitting.room(tokens))
        excerpts = [Excerpt(0, each.heading or address, (shown(each),)) for each in self._library.examples(address)]
        return fitted(excerpts or [Excerpt(0, address, (skeleton(self._catalogue, address),))], tokens)
