"""Ansible's corpus: what `ansible-doc` says of ansible.builtin, and a user's own notes."""

from collections.abc import Sequence
from importlib.metadata import version

from refine.core.domains import Verifier
from refine.domains.ansible.corpus.corpus import AnsibleCorpus


def ansible(verifier: Verifier, sources: Sequence[str]) -> AnsibleCorpus:
    """Opens the corpus of the installed ansible-core, which is the one that the verifier runs."""
    return AnsibleCorpus(version("ansible-core"), sources)
