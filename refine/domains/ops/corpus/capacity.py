"""Reads a table of load tests, and finds by regression the least configuration that meets a target.

One numeric column of the table was measured, and the others are settings.
"""

import math
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from refine.core import limits
from refine.core.errors import InputError
from refine.core.tables import Row, column_key, read_table
from refine.core.tools import BadCall
from refine.domains.ops.corpus.arguments import pairs
from refine.domains.ops.corpus.results import fitted, short, some, unknown

THROUGHPUT = re.compile(r"persec|throughput|^[rqt]ps|[rqt]ps$")
"""Like the next three, it is matched with a heading's `column_key`."""
_MEASURE = re.compile(rf"{THROUGHPUT.pattern}|latency|responsetime|^p[59]\d")
_SETTING = re.compile(r"replicas|pods|nodes|instances|workers|threads|(cpu)?cores|v?cpus?|memory([mg]i?b?)?")
_BOOKKEEPING = re.compile(r"(run|test|trial|repeat)(id|no|number)?|id|no|index|unnamed\d+|date|timestamp")

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+]?[\d.,]*\d\.?(e[-+]?\d{1,2})?", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[$€£][\d.,]+|\d[\d.,]*\s*(%|[a-z/]{1,10})", re.IGNORECASE)
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


@dataclass(frozen=True)
class LoadTests:
    settings: tuple[str, ...]
    measure: str
    configurations: NDArray[np.float64]
    """A row for each test, and a column for each setting."""
    results: NDArray[np.float64]
    ignored: tuple[str, ...]
    """The columns that are text, or only number or date the tests."""


def read_load_tests(path: Path) -> LoadTests:
    table = read_table(path, lambda key: key if key and not key.isdigit() else None, limits.WORKBOOK_BYTES)
    headings = {column_key(each): short(each) for each in table.headings}
    rows = [row for row in table.rows if not any(_TOTAL.fullmatch(row.text(each)) for each in table.columns[:1])]
    if table.columns and not rows:
        raise InputError(f"{path} has no rows below its header")
    numeric = [each for each in table.columns if not _BOOKKEEPING.fullmatch(each) and _is_numeric(rows, each)]
    if len(numeric) < 2:
        raise InputError(
            f"{path} needs a header over two columns of numbers or more: the settings, and last what was measured"
        )
    values = {column: _numbers(rows, column, headings[column]) for column in numeric}
    measure = _measure(path, values, headings)
    for row, result in zip(rows, results := values.pop(measure), strict=True):
        if result <= 0:
            raise InputError(f"{row.place}: {headings[measure]!r} must be above 0; remove a test that failed")
    return LoadTests(
        settings=tuple(headings[column] for column in values),
        measure=headings[measure],
        configurations=np.array(list(values.values())).T,
        results=np.array(results),
        ignored=tuple(heading for column, heading in headings.items() if column not in numeric),
    )


def _measure(path: Path, values: dict[str, list[float]], headings: dict[str, str]) -> str:
    """Returns the last column, unless its heading is plainly a setting's and just one other is plainly a measure's."""
    *others, last = values
    named = [each for each in others if _MEASURE.search(each)]
    if _SETTING.fullmatch(last):
        if len(named) == 1:
            return named[0]
        raise InputError(f"{path}: {headings[last]!r} is a setting; keep one measured column, and put it last")
    # A rate may also be the load that was offered, but then it has a few levels, like any setting.
    if rival := next((each for each in named if len(set(values[each])) > 0.8 * len(values[each])), None):
        raise InputError(
            f"{path}: {headings[rival]!r} looks measured, but the last column of numbers is {headings[last]!r}; "
            "keep one measured column, and put it last"
        )
    return last


def _is_numeric(rows: list[Row], column: str) -> bool:
    """Tells whether most cells of a column are numbers.

    Those with units count, so that a slip is reported and does not make another column the measure.
    """
    cells = [_SPACING.sub("", text) for row in rows if (text := row.text(column))]
    plain = [cell for cell in cells if _NUMERIC.fullmatch(cell)]
    count = sum(cell.count(".") < 2 or bool(_GROUPED_BY_POINTS.fullmatch(cell)) for cell in plain)  # Not 16.03.2026.
    if len(set(cells)) > 1:
        count += sum(bool(_WITH_UNIT.fullmatch(cell)) for cell in cells)
    if _MEASURE.search(column):  # Even where most tests failed.
        return count > 0 or not cells
    return 2 * count > len(cells)


def _numbers(rows: list[Row], column: str, heading: str) -> list[float]:
    cells = [_SPACING.sub("", row.text(column)) for row in rows]
    marks = _marks(rows, cells)
    numbers = []
    for row, cell in zip(rows, cells, strict=True):
        if not cell:
            raise InputError(f"{row.place}: {heading!r} is empty; fill it in, or remove the row")
        try:
            numbers.append(float(cell.translate(marks)))
        except ValueError:
            numbers.append(np.nan)
        if not np.isfinite(numbers[-1]):
            advice = "; put the unit in the heading" if _WITH_UNIT.fullmatch(cell) else ""
            raise InputError(f"{row.place}: {short(cell)!r} under {heading!r} is not a number{advice}")
    return numbers


def _marks(rows: list[Row], cells: list[str]) -> dict[int, str]:
    """Returns what a column's commas and points stand for. Raises InputError where its cells leave that open."""
    commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
    by_commas, by_points = all(map(_GROUPED.fullmatch, commas)), all(map(_GROUPED_BY_POINTS.fullmatch, points))
    if by_points and (not by_commas or any(cell.count(".") > 1 for cell in points)):
        return {ord("."): "", ord(","): "."}
    if commas and by_commas and (not by_points or any(cell.count(",") > 1 for cell in commas)):
        return {ord(","): ""}
    # 1.234 is mostly a decimal, but not among whole numbers in the hundreds and under 1000.
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    doubtful = commas * by_commas or points * (by_points and 100 <= max(whole, default=0) < 1000)
    if doubtful:
        place = rows[cells.index(doubtful[0])].place
        raise InputError(f"{place}: the mark in {doubtful[0]!r} may be for thousands or decimals; write it with none")
    return {ord(","): "."}


Array = NDArray[np.float64]

_CANDIDATES = 200_000
_POOR_FIT = 0.1
_LOWER_IS_BETTER = re.compile(r"latenc|duration|response.?time|error|(?<![a-z])(ms|p9\d+)(?![a-z])")


class Planner:
    """Linear in logarithms, which is a product of powers. It bends, as at saturation, if that predicts far better."""

    def __init__(self, tests: LoadTests) -> None:
        self._tests, tried = tests, tests.configurations
        self._levels = [np.unique(column) for column in tried.T]
        self._is_positive = (tried > 0).all(axis=0)
        self._tested, groups = np.unique(tried, axis=0, return_inverse=True)
        x, y, varied = self._features(tried), np.log(tests.results), sum(len(each) > 1 for each in self._levels)
        if len(self._tested) < varied + 2 or np.linalg.matrix_rank(x - x.mean(axis=0), tol=1e-8) < varied:
            raise InputError(f"it needs more configurations, in which {some(tests.settings)} vary independently")

        def scored(degree: int) -> tuple[float, Pipeline]:
            # Unscaled, a setting in bytes would dwarf the others, and the solver would drop them as noise.
            model = make_pipeline(StandardScaler(), PolynomialFeatures(degree, include_bias=False), LinearRegression())
            # Repeats of a configuration are held out together, or the error would flatter the model.
            folds = GroupKFold(min(len(self._tested), 10))
            predicted = cross_val_predict(model, x, y, groups=groups.ravel(), cv=folds)
            return float(np.abs(np.expm1(predicted - y)).mean()), model.fit(x, y)

        straight, bent = scored(1), scored(2)
        self._error, self._model = bent if bent[0] < 0.7 * straight[0] else straight
        # The target of a measure such as latency is a ceiling. A setting that barely matters has no say in that.
        slopes = straight[1][-1].coef_
        falls = (slopes[np.abs(slopes) >= 0.1 * np.abs(slopes).max()] < 0).all()
        is_throughput = THROUGHPUT.search(column_key(tests.measure))
        self._sign = -1 if _LOWER_IS_BETTER.search(tests.measure.casefold()) or (falls and not is_throughput) else 1

    def predict(self, configurations: Array) -> Array:
        return np.exp(self._model.predict(self._features(configurations)))

    def plan(self, target: float, fixed: str) -> str:
        if not 0 < target < math.inf:
            raise BadCall(f"The target must be a number above 0, in {self._tests.measure}.")
        candidates = self._candidates(self._fixed(fixed))
        predicted = self.predict(candidates)
        goal = f"{self._tests.measure} of at {'least' if self._sign > 0 else 'most'} {target:.10g}"
        meeting = np.flatnonzero(self._sign * (predicted - target) >= -1e-9 * target)
        if not len(meeting):
            best = np.argmax(self._sign * predicted)
            lines = [
                f"The target, {goal}, lies beyond what was tested, so no configuration can be recommended.",
                f"The best within the tested range is {self._shown(candidates[best], predicted[best])}.",
            ]
        else:
            sizes = self._features(candidates).sum(axis=1).round(9)
            least, *others = sorted(meeting, key=lambda at: (sizes[at], *candidates[at]))
            lines = [f"The least configuration for {goal}: {self._shown(candidates[least], predicted[least])}."]
            ties = [at for at in others if sizes[at] == sizes[least]]
            lines += [f"Equally small: {self._shown(candidates[at], predicted[at])}." for at in ties[:3]]
            if abs(predicted[least] / target - 1) < self._error:
                lines.append("Its margin is smaller than the model's error.")
        return fitted(lines, self._caveats(), "notes", "")

    def _features(self, configurations: Array) -> Array:
        return np.log(configurations, out=configurations.copy(), where=self._is_positive)

    def _fixed(self, text: str) -> dict[int, float]:
        settings, fixed = self._tests.settings, {}
        places = {column_key(name): at for at, name in enumerate(settings)}
        for name, value in pairs(text, f"{settings[-1]}={self._levels[-1][0]:g}").items():
            if (at := places.get(column_key(name))) is None:
                raise unknown("setting", name, settings)
            try:
                fixed[at] = float(value)
            except ValueError:
                raise BadCall(f"{settings[at]} must be a number, not {short(value)!r}.") from None
            low, high = self._levels[at][[0, -1]]
            if not low <= fixed[at] <= high:
                raise BadCall(f"{settings[at]}={fixed[at]:g} lies beyond what was tested: {low:g} to {high:g}.")
        return fixed

    def _candidates(self, fixed: dict[int, float]) -> Array:
        """Returns the tested values of each setting.

        One that is alone free and whole also takes the numbers between.
        """
        levels = [np.array([fixed[at]]) if at in fixed else each for at, each in enumerate(self._levels)]
        free = [at for at, each in enumerate(levels) if len(each) > 1]
        if len(free) == 1 and not ((only := levels[free[0]]) % 1).any() and np.ptp(only) < _CANDIDATES:
            levels[free[0]] = np.arange(only[0], only[-1] + 1)
        if math.prod(map(len, levels)) > _CANDIDATES:
            raise BadCall(f"There are too many configurations. Fix some of {some(self._tests.settings)}.")
        return np.array(list(product(*levels)))

    def _shown(self, configuration: Array, predicted: float) -> str:
        settings = (f"{name}={value:.10g}" for name, value in zip(self._tests.settings, configuration, strict=True))
        untested = "" if (self._tested == configuration).all(axis=1).any() else "; not itself tested"
        return f"{', '.join(settings)} (predicted {float(f'{predicted:.4g}'):.10g}{untested})"

    def _caveats(self) -> list[str]:
        tests = self._tests
        ranges = (f"{name} {at[0]:g} to {at[-1]:g}" for name, at in zip(tests.settings, self._levels, strict=True))
        varied = {name: len(at) for name, at in zip(tests.settings, self._levels, strict=True) if len(at) > 1}
        suspects = [
            name for name, count in varied.items() if len(varied) > 1 and count > max(0.8 * len(tests.results), 8)
        ]
        return [
            f"Fitted to {len(tests.results)} load tests ({', '.join(ranges)}), "
            f"with a mean error of {self._error:.1%} on configurations held out.",
            *["That is a poor fit: do not rely on this plan."] * (self._error > _POOR_FIT),
            *(
                f"{name} was taken as a setting, but differs in nearly every test. If it was measured, this plan is "
                "wrong: the table may hold only one measure."
                for name in suspects
            ),
            *[f"Columns that are not numeric settings were left out: {some(tests.ignored)}."] * bool(tests.ignored),
        ]
