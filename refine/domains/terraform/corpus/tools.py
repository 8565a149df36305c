"""The corpus as an agent's tools. Their names and docstrings are what the model reads."""

from collections.abc import Callable

from refine.core.corpus import SEARCH_TOKENS, Corpus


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
