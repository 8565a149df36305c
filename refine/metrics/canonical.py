"""An order of a graph's nodes that follows from the graph alone, so that a search cannot tell how it was listed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

_Colours = dict[int, int]
# Only graphs as regular as a large lattice need more tries. Past them, the first of some equal nodes is taken.
_TRIES = 500


def canonical_order(labels: Sequence[str], edges: Iterable[tuple[int, int]]) -> list[int]:
    """Two listings of one labelled, directed graph are the same graph once each is put in its order."""
    return _Graph(len(labels), edges).order(_ranked(dict(enumerate(labels))))


def _ranked(marks: Mapping[int, Any]) -> _Colours:
    ranks = {mark: rank for rank, mark in enumerate(sorted(set(marks.values())))}
    return {node: ranks[mark] for node, mark in marks.items()}


class _Graph:
    def __init__(self, size: int, edges: Iterable[tuple[int, int]]) -> None:
        self._out: list[set[int]] = [set() for _ in range(size)]
        self._in: list[set[int]] = [set() for _ in range(size)]
        for a, b in edges:
            self._out[a].add(b)
            self._in[b].add(a)
        self._tries = _TRIES

    def order(self, colours: _Colours) -> list[int]:
        """Of the nodes that have a colour. Parts are ordered apart; within one, each first node is tried."""
        if len(colours) < 2:
            return list(colours)
        colours = self._refined(colours)
        parts = list(self._parts(colours))
        if len(parts) > 1:
            orders = (self.order({node: colours[node] for node in part}) for part in parts)
            return [node for order in sorted(orders, key=lambda order: self._form(order, colours)) for node in order]
        sizes = Counter(colours.values())
        rarest = min(sizes, key=lambda colour: (sizes[colour], colour))
        firsts = [node for node in colours if colours[node] == rarest]
        self._tries -= len(firsts) - 1
        tried = [self.order(colours | {first: -1}) for first in (firsts if self._tries > 0 else firsts[:1])]
        return min(tried, key=lambda order: self._form(order, colours))

    def _refined(self, colours: _Colours) -> _Colours:
        """Nodes keep one colour only while their neighbours' colours are the same."""
        while True:
            marks = {
                node: (own, *(tuple(sorted(colours[at] for at in side[node] if at in colours)) for side in self._sides))
                for node, own in colours.items()
            }
            if len(set(marks.values())) == len(set(colours.values())):
                return _ranked(marks)
            colours = _ranked(marks)

    @property
    def _sides(self) -> tuple[list[set[int]], list[set[int]]]:
        return self._out, self._in

    def _parts(self, colours: _Colours) -> Iterator[list[int]]:
        """Where all of one colour refer to all of another, those edges tell no nodes apart, and join nothing."""
        sizes = Counter(colours.values())
        near: dict[int, set[int]] = {node: set() for node in colours}
        for node, own in colours.items():
            targets = self._out[node] & colours.keys()
            counts = Counter(colours[target] for target in targets)
            for target in targets:
                if counts[colours[target]] < sizes[colours[target]] - (colours[target] == own):
                    near[node].add(target)
                    near[target].add(node)
        while near:
            part = [next(iter(near))]
            seen = set(part)
            for node in part:
                fresh = near.pop(node) - seen
                seen |= fresh
                part += sorted(fresh)
            yield part

    def _form(self, order: list[int], colours: _Colours) -> list[tuple[int, list[int]]]:
        place = {node: at for at, node in enumerate(order)}
        return [(colours[node], sorted(place[at] for at in self._out[node] if at in place)) for node in order]
