"""The best pairing of two graphs' nodes, by branch and bound. It counts its work, and never reads a clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

# Whole numbers, held as floats for fast products. So every sum is exact, on any machine.
Matrix = NDArray[np.float64]
_Nodes = NDArray[np.intp]

WORK = 10_000_000
"""A step costs the pairs that it weighs, and `_STEP` more."""
_STEP = 500
_POLISHES = 10


class Alignment(NamedTuple):
    worth: int
    exact: bool
    """Whether no pairing is worth more."""


class _Branch(NamedTuple):
    bound: float
    worth: float
    """Of the pairs made so far."""
    partners: _Nodes
    """A whole pairing that has those pairs."""
    rows: _Nodes
    columns: _Nodes
    gains: Matrix
    """Of each pair of free nodes, with its edges to the pairs made."""


def aligned(left: Matrix, right: Matrix, gains: Matrix, half_edge: int, work: int = WORK) -> Alignment:
    """Between adjacency matrices. A pair is worth its gain, which is positive, and a shared edge two half edges."""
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
        """Once no edge joins two free nodes, the bound is exact. Edges to pairs already made narrow the choice."""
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
        """At each end, a pair can share no more edges than the poorer of its nodes has."""
        self._work -= _STEP + gains.size
        left, right = self._left[rows][:, rows], self._right[columns][:, columns]
        ends = sum(np.minimum.outer(left.sum(axis=axis), right.sum(axis=axis)) for axis in (0, 1))
        hopes = gains + self._half * ends
        chosen = linear_sum_assignment(hopes, maximize=True)
        partners = partners.copy()
        partners[rows] = columns[chosen[1]]
        if (bound := worth + hopes[chosen].sum()) > self._best:
            self._offer(partners)
        return _Branch(bound, worth, partners, rows, columns, gains)

    def _polish(self, partners: _Nodes) -> None:
        """Each node moves to where its neighbours' partners would have it. A good pairing early prunes much."""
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
