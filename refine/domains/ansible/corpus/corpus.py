"""The corpus of one version of ansible-core and a user's sources."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from refine.domains.ansible.corpus.ansible_doc import entries
from refine.domains.ansible.corpus.catalogue import Catalogue
from refine.domains.ansible.corpus.tools import tools_of
from refine.retrieval import fitting
from refine.retrieval.layout import Excerpt, fitted
from refine.retrieval.sources import read_source
from refine.retrieval.spelling import NoSuchName

if TYPE_CHECKING:
    from refine.domains.ansible.corpus.search import Search


class AnsibleCorpus:
    """A `refine.corpus.Corpus`, whose types are modules, filters, tests, lookups and keywords."""

    def __init__(self, version: str, sources: Sequence[str] = ()) -> None:
        self._version = version
        read = (read_source(str(source), None) for source in sources)
        self._sources = list({source.digest: source for source in read}.values())
        self._search: Search | None = None
        self._building = threading.Lock()

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._version, entries(self._version))

    @property
    def digest(self) -> str:
        parts = ["ansible-core", self._version, *(source.digest for source in self._sources)]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    @property
    def tools(self) -> Sequence[Callable[..., str]]:
        return tools_of(self)

    def prepare(self) -> None:
        self.prepared()

    def prepared(self) -> "Search":
        from refine.domains.ansible.corpus.search import Search

        with self._building:
            self._search = self._search or Search(self._catalogue, self._sources)
            return self._search

    def search(self, query: str, tokens: int = 2000) -> str:
        if not query.strip():
            return fitting.cut("Say what you need, such as: change one line of a file.", fitting.room(tokens))
        return self.prepared().text(query, tokens)

    def schema(self, name: str, tokens: int = 800) -> str:
        try:
            return self._catalogue.describe(name, fitting.room(tokens))
        except NoSuchName as hint:
            return fitting.cut(str(hint), fitting.room(tokens))

    def examples(self, name: str, tokens: int = 800) -> str:
        try:
            entry, _ = self._catalogue.locate(name)
        except NoSuchName as hint:
            return fitting.cut(str(hint), fitting.room(tokens))
        if not entry.examples:
            text = f"There is no example of {entry.address}: {entry.summary}\n{entry.description}"
            return fitting.cut(text, fitting.room(tokens))
        numbered = enumerate(entry.examples, 1)
        return fitted([Excerpt(0, f"example {at}", (f"```yaml\n{code}\n```",)) for at, code in numbered], tokens)
