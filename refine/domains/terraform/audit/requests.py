"""What a prompt states, whatever its case, separators and units."""

import itertools
import re
from collections.abc import Iterator

import snowballstemmer
from text_to_num import alpha2digit

_WORD = re.compile(r"(?i:s3|ec2|ipv[46])(?!\d)|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_DAY = 86400
_SECONDS = {"ms|milliseconds?": 0.001, "s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600}
_SECONDS |= {"d|days?": _DAY, "weeks?": 7 * _DAY, "fortnights?": 14 * _DAY, "months?": 30 * _DAY, "years?": 365 * _DAY}
_POWERS = {"ki?b|kilobytes?": 1, "mi?b|megabytes?": 2, "gi?b?|gigabytes?": 3, "ti?b|terabytes?": 4}
_IN_DIGITS = {
    r"(?:a )?quarter of an hour": "15 minutes",
    r"half an hour": "30 minutes",
    r"half a day": "12 hours",
    r"(?:an?|every|each|per) (?=second|minute|hour|day|week|fortnight|month|year)": "1 ",
    r"hourly\b": "1 hour",
    r"(?:daily|nightly)\b": "1 day",
    r"(week|month|year)ly\b": r"1 \1",
    r"(?:single|once)\b": "1",
    r"(?:twice|both|pair|couple)\b": "2",
    r"noon\b": "12",
}


def words(text: str) -> list[str]:
    """`readOnly_v2` is read, only, v, 2."""
    return [word.casefold() for word in _WORD.findall(text)]


def stems(text: str) -> list[str]:
    stemmed: list[str] = snowballstemmer.stemmer("english").stemWords(words(text))
    return stemmed


class Wording:
    def __init__(self, prompt: str) -> None:
        self._prompt = prompt
        parts = words(prompt)
        self._run = "".join(parts)
        self._edges = {0, *itertools.accumulate(map(len, parts))}
        self.stems = set(stems(prompt)) | set(stems(prompt.casefold()))
        self._numbers = set(_numbers(prompt))

    def spells(self, text: str) -> bool:
        """The text stands in the prompt as whole words, however they are cased, joined or parted."""
        run = "".join(words(text))
        found = (match.start() for match in re.finditer(f"(?={re.escape(run)})", self._run))
        return any(
            start in self._edges and any(self._ends(start + len(run), tail) for tail in ("", "s", "es"))
            for start in found
        )

    def quotes(self, text: str) -> bool:
        return bool(text) and any(f"{mark}{text}{mark}" in self._prompt for mark in "\"'`")

    def counts(self, number: float) -> bool:
        """The prompt has this number, in digits or words, or the same amount in another unit."""
        return round(number, 6) in self._numbers

    def _ends(self, place: int, tail: str) -> bool:
        return self._run.startswith(tail, place) and place + len(tail) in self._edges


def _numbers(prompt: str) -> Iterator[float]:
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", alpha2digit(prompt.casefold(), "en", 0))
    for phrase, digits in _IN_DIGITS.items():
        text = re.sub(rf"\b{phrase}", digits, text)
    yield from map(float, re.findall(r"\d+", prompt))
    # One primary and two replicas are three nodes.
    yield from (int(one) + int(other) for one, other in re.findall(r"\b(\d) [a-z]+ (?:and|plus) (\d) [a-z]", text))
    for digits, unit in re.findall(r"(\d+(?:\.\d+)?)[\s-]*([a-z%]*)", text):
        yield from (round(amount, 6) for amount in _amounts(float(digits), unit))


def _amounts(number: float, unit: str) -> Iterator[float]:
    yield number
    for pattern, seconds in _SECONDS.items():
        if re.fullmatch(pattern, unit):
            yield from (number * seconds / other for other in _SECONDS.values())
    for pattern, power in _POWERS.items():
        if re.fullmatch(pattern, unit):
            yield from (number * base ** (power - other) for base in (1000, 1024) for other in range(5))
    if unit in ("%", "percent"):
        yield number / 100
    elif unit == "k":
        yield number * 1000
    elif unit == "pm":
        yield number + 12
