"""The words of a text, as keyword search counts them."""

import functools
import re

import snowballstemmer

_WORD = re.compile(r"[^\W_]+")
_STOP = frozenset(
    "a an and are as at be by for from has have in into is it its of on or that the this to with "  # noqa: SIM905
    "aws amazon terraform resource resources example".split()
)


def words(text: str) -> list[str]:
    """Stems in order, with identifiers split at their underscores."""
    return [_stem(word) for word in _WORD.findall(text.lower()) if word not in _STOP]


@functools.lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer holds state, so threads can't share one.
    stem: str = snowballstemmer.stemmer("english").stemWord(word[:64])
    return stem
