"""The least configuration that meets a target, by a regression on load tests."""

import math
import re
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from refine.core.errors import InputError
from refine.core.tables import column_key
from refine.core.tools import BadCall
from refine.domains.ops.corpus.arguments import pairs
from refine.domains.ops.corpus.load_tests import THROUGHPUT, LoadTests
from refine.domains.ops.corpus.results import fitted, short, some, unknown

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
        """The tested values of each setting. One that is alone free and whole also takes the numbers between."""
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
