"""What reaches the terminal. Progress and notices go to standard error, so that standard output holds only the result.

Diagnostics, replies, ids and names are written by users and models, so nothing in them may steer the terminal.
"""

import re
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

# Control characters but for the tab and the line end, marks that reorder text, and halves of surrogate pairs.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _STEERING.sub("", text)


def printable_json(text: str) -> str:
    """Return the same JSON value, with the characters that could steer a terminal written as escapes."""
    return _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class PlainConsole(Console):
    """Text stays text: no markup is read in it, and its control characters are dropped."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, highlight=False, emoji=False)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterator[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(printable(segment.text), segment.style)


console = PlainConsole(stderr=True)


def notice(message: str) -> None:
    console.print(message, soft_wrap=True)
