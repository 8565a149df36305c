"""The corpus as an agent's tools. Their names and docstrings are what the model reads."""

from collections.abc import Callable

from refine.core.corpus import SEARCH_TOKENS, Corpus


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
