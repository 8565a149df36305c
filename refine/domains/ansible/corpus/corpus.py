"""The corpus of one version of ansible-core and a user's sources, and the tools by which an agent reads it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from refine.core.corpus import SEARCH_TOKENS, Corpus
from refine.domains.ansible.corpus.ansible_doc import entries
from refine.domains.ansible.corpus.catalogue import Catalogue
from refine.retrieval import layout
from refine.retrieval.corpus import IndexedCorpus
from refine.retrieval.layout import Excerpt, fitted
from refine.retrieval.sources import distinct, read_source

if TYPE_CHECKING:
    from refine.domains.ansible.corpus.search import Search


class AnsibleCorpus(IndexedCorpus["Search"]):
    """The types of this corpus are modules, filters, tests, lookups and keywords."""

    empty_query_hint = "Say what you need, such as: change one line of a file."

    def __init__(self, version: str, sources: Sequence[str] = ()) -> None:
        super().__init__(f"ansible-core {version}", distinct(read_source(str(source), None) for source in sources))
        self._version = version

    @property
    def tools(self) -> Sequence[Callable[..., str]]:
        return tools_of(self)

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._version, entries(self._version))

    def _open_search(self) -> "Search":
        from refine.domains.ansible.corpus.search import Search

        return Search(self._catalogue, self._sources)

    def _schema(self, name: str, tokens: int) -> str:
        return self._catalogue.describe(name, layout.room(tokens))

    def _examples(self, name: str, tokens: int) -> str:
        entry, _ = self._catalogue.locate(name)
        if not entry.examples:
            return f"There is no example of {entry.address}: {entry.summary}\n{entry.description}"
        numbered = enumerate(entry.examples, 1)
        return fitted([Excerpt(0, f"example {at}", (f"```yaml\n{code}\n```",)) for at, code in numbered], tokens)


def tools_of(corpus: Corpus) -> tuple[Callable[..., str], ...]:
    def search_docs(query: str) -> str:
        """Find the Ansible modules, filters and keywords for a need, with example tasks. Describe the need in plain
        words, such as "change one line of a file". Start here if you are unsure of a module's name."""
        return corpus.search(str(query), SEARCH_TOKENS)

    def read_schema(name: str) -> str:
        """List every option that a module accepts, the required first, with choices and defaults. Nothing else is
        valid. Name a module ("copy"), one of its options ("copy.mode"), or a filter, test, lookup or playbook keyword
        ("filter.combine", "test.version", "lookup.file", "keyword.loop")."""
        return corpus.schema(str(name))

    def read_examples(name: str) -> str:
        """Show tasks that use a module ("copy"), or a filter, test or lookup ("filter.combine")."""
        return corpus.examples(str(name))

    return search_docs, read_schema, read_examples
