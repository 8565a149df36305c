"""Finds the real names that are nearest to one that a model misspelt or invented."""

from rapidfuzz import fuzz, process

from refine.retrieval.passage import in_words


class NoSuchName(Exception):
    """The message is a hint for a model."""


def nearest(name: str, known: list[str]) -> list[str]:
    """By spelling and by shared words, so that both a slip and an invention find their type."""

    def likeness(one: str, other: str, **_: object) -> float:
        return fuzz.ratio(one, other) + fuzz.token_set_ratio(one, other)

    return [found for found, *_ in process.extract(name, known, scorer=likeness, processor=in_words, limit=5)]
