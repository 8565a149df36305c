"""The best pairing of two graphs' nodes, found by branch and bound.

The result is reproducible: the search counts its work instead of reading a clock, and `canonical_order` lists the
nodes in an order that follows from the graph alone.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

# Whole numbers, held as floats for fast products. So every sum is exact, on any machine.
Matrix = NDArray[np.float64]
_Nodes = NDArray[np.intp]

WORK = 10_000_000
"""The limit on a search's work. A step costs the pairs that it weighs, and `_STEP` more."""
_STEP = 500
_POLISHES = 10


class Alignment(NamedTuple):
    worth: int
    exact: bool
    """Whether no pairing is worth more."""


class _Branch(NamedTuple):
    bound: float
    worth: float
    """The worth of the pairs made so far."""
    partners: _Nodes
    """A whole pairing that has those pairs."""
    rows: _Nodes
    columns: _Nodes
    gains: Matrix
    """The gain of each pair of free nodes, with its edges to the pairs made."""


def aligned(left: Matrix, right: Matrix, gains: Matrix, half_edge: int, work: int = WORK) -> Alignment:
    """Aligns two adjacency matrices. A pair is worth its positive gain, and a shared edge is worth two half edges."""
    if len(left) > len(right):
        left, right, gains = right, left, gains.T
    return _Search(left, right, gains, half_edge, work).run() if len(left) else Alignment(0, True)


class _Search:
    def __init__(self, left: Matrix, right: Matrix, gains: Matrix, half_edge: int, work: int) -> None:
        self._left, self._right, self._gains, self._half, self._work = left, right, gains, half_edge, work
        self._best = 0.0
        # Of nodes that nothing tells apart, one is tried.
        self._twins = np.unique(np.hstack([right, right.T, gains.T]), axis=0, return_inverse=True)[1].ravel()

    def run(self) -> Alignment:
        rows, columns = np.arange(len(self._left)), np.arange(len(self._right))
        root = self._branch(0, rows, rows, columns, self._gains)
        for start in (rows, root.partners):
            self._polish(start)
        pending = [root]
        while pending:
            if (branch := pending.pop()).bound <= self._best:
                continue
            children = []
            row = self._busiest(branch)
            for column in np.unique(self._twins[branch.columns], return_index=True)[1]:
                if self._work <= 0:
                    return Alignment(int(self._best), bool(root.bound <= self._best))
                children.append(self._paired(branch, row, column))
            pending += sorted(children, key=lambda child: child.bound)
        return Alignment(int(self._best), True)

    def _busiest(self, branch: _Branch) -> int:
        """Picks the next node to pair, by its edges to free nodes (with none, the bound is exact) and paired ones."""
        edges = self._left[branch.rows] + self._left.T[branch.rows]
        free = edges[:, branch.rows].sum(axis=1)
        return int(np.argmax((free > 0) * (edges.sum(axis=1) + free)))

    def _paired(self, branch: _Branch, row: int, column: int) -> _Branch:
        a, b = branch.rows[row], branch.columns[column]
        kept_rows, kept_columns = branch.rows != a, branch.columns != b
        rows, columns, partners = branch.rows[kept_rows], branch.columns[kept_columns], branch.partners.copy()
        partners[a] = b
        shared = (
            self._left[a, rows, None] * self._right[b, columns] + self._left[rows, a, None] * self._right[columns, b]
        )
        gains = branch.gains[kept_rows][:, kept_columns] + 2 * self._half * shared
        return self._branch(branch.worth + branch.gains[row, column], partners, rows, columns, gains)

    def _branch(self, worth: float, partners: _Nodes, rows: _Nodes, columns: _Nodes, gains: Matrix) -> _Branch:
        """Makes a branch. Its bound holds since a pair shares no more edges each way than its poorer node has."""
        self._work -= _STEP + gains.size
        left, right = self._left[rows][:, rows], self._right[columns][:, columns]
        degrees = sum(np.minimum.outer(left.sum(axis=axis), right.sum(axis=axis)) for axis in (0, 1))
        bounds = gains + self._half * degrees
        chosen = linear_sum_assignment(bounds, maximize=True)
        partners = partners.copy()
        partners[rows] = columns[chosen[1]]
        if (bound := worth + bounds[chosen].sum()) > self._best:
            self._offer(partners)
        return _Branch(bound, worth, partners, rows, columns, gains)

    def _polish(self, partners: _Nodes) -> None:
        """Moves each node to where its neighbours' partners would have it, since a good early pairing prunes much."""
        for _ in range(_POLISHES):
            self._offer(partners)
            shared = self._left @ self._right.T[partners] + self._left.T @ self._right[partners]
            moved = linear_sum_assignment(self._gains + 2 * self._half * shared, maximize=True)[1]
            if np.array_equal(moved, partners):
                return
            partners = moved

    def _offer(self, partners: _Nodes) -> None:
        shared = (self._left * self._right[partners][:, partners]).sum()
        self._best = max(self._best, self._gains[np.arange(len(partners)), partners].sum() + 2 * self._half * shared)


_Colours = dict[int, int]
# Only graphs as regular as a large lattice need more tries. Past them, the first of some equal nodes is taken.
_TRIES = 500


def canonical_order(labels: Sequence[str], edges: Iterable[tuple[int, int]]) -> list[int]:
    """Returns an order of the nodes in which any two listings of one labelled, directed graph are the same."""
    return _Ordering(len(labels), edges).order(_ranked(dict(enumerate(labels))))


def _ranked(signatures: Mapping[int, Any]) -> _Colours:
    ranks = {each: rank for rank, each in enumerate(sorted(set(signatures.values())))}
    return {node: ranks[each] for node, each in signatures.items()}


class _Ordering:
    def __init__(self, size: int, edges: Iterable[tuple[int, int]]) -> None:
        self._out: list[set[int]] = [set() for _ in range(size)]
        self._in: list[set[int]] = [set() for _ in range(size)]
        for a, b in edges:
            self._out[a].add(b)
            self._in[b].add(a)
        self._sides, self._tries = (self._out, self._in), _TRIES

    def order(self, colours: _Colours) -> list[int]:
        """Orders the nodes that have a colour. Each part is ordered alone, and within one each first node is tried."""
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
        """Splits the colours until nodes share one only if their neighbours' colours are the same."""
        while True:
            signatures = {
                node: (own, *(tuple(sorted(colours[at] for at in side[node] if at in colours)) for side in self._sides))
                for node, own in colours.items()
            }
            if len(set(signatures.values())) == len(set(colours.values())):
                return _ranked(signatures)
            colours = _ranked(signatures)

    def _parts(self, colours: _Colours) -> Iterator[list[int]]:
        """Yields the connected parts. Edges from all of one colour to all of another tell nothing, so join nothing."""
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
