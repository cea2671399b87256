"""The forecast's classifier: `iwhnb-tuned`, blended with a regression that steadies it on few students."""

import numpy as np
from scipy.special import ndtr

from app.bayes import Column, Table
from app.bayes.grading import TunedIWHNB
from app.bayes.table import Floats
from app.grades.model import allow_unseen
from app.grades.scheme import Scheme

# With this many past students, the counts of the IWHNB weigh as much as the regression.
_EVEN_AT = 300
# For the level, the trend and the share of work done. The last two must earn their weight.
_RIDGES = (1e-6, 100.0, 100.0)
_UNIFORM_SHARE = 0.002
_COLUMNS = (Column("trend"), Column("work done"), Column("expected mark"))


class Regression:
    """A ridge regression of the final mark, with normal errors."""

    def __init__(self, scheme: Scheme, features: Floats, marks: Floats) -> None:
        # The other features count only within the range that was seen. If nearly everyone did all the work,
        # the slope for missing some is noise, and must not be extended to a year in which many did.
        self._range = np.quantile(features, [0.02, 0.98], axis=0)
        self._range[:, 0] = -np.inf, np.inf
        features = self.within_range(features)
        self._scheme, self._centre, spread = scheme, features.mean(axis=0), features.std(axis=0) + 1e-6
        design, self._mean = (features - self._centre) / spread, marks.mean()
        penalty = np.diag(_RIDGES[: features.shape[1]])
        self.slopes: Floats = (
            np.linalg.solve(design.T @ design + penalty, design.T @ (marks - self._mean)) / spread
        )
        self._error = (marks - self.expected_marks(features)).std(ddof=2) + 1e-9
        starts = np.sort(scheme.class_starts)[1:]
        # A whole mark stands for everything within half a mark of it.
        self._edges = np.ceil(starts) - 0.5 if (marks % 1 == 0).all() else starts

    def within_range(self, features: Floats) -> Floats:
        clipped: Floats = features.clip(*self._range)
        return clipped

    def expected_marks(self, features: Floats) -> Floats:
        marks: Floats = self._mean + (self.within_range(features) - self._centre) @ self.slopes
        return marks

    def probabilities(self, features: Floats) -> Floats:
        """(students, classes)"""
        below = ndtr((self._edges - self.expected_marks(features)[:, None]) / self._error)
        rising = np.diff(below, prepend=0, append=1)
        shares: Floats = rising * (1 - _UNIFORM_SHARE) + _UNIFORM_SHARE / rising.shape[1]
        return shares if self._scheme.lowest_is_best else shares[:, ::-1]


class Forecaster:
    """The IWHNB wants an earlier grade on the final mark's scale, so it gets the regression's estimate."""

    def __init__(self, scheme: Scheme, features: Floats, marks: Floats) -> None:
        self.regression = Regression(scheme, features, marks)
        self._scheme, self._students = scheme, len(marks)
        self._grain = float(np.ptp(scheme.scale or scheme.lowest_marks)) / 100
        self._iwhnb = TunedIWHNB([_COLUMNS[-1].name], cases=[[True]])
        self._iwhnb.fit(self._table(features), scheme.classify(marks), marks if scheme.scale else None)

    def _table(self, features: Floats) -> Table:
        expected = (self.regression.expected_marks(features) / self._grain).round() * self._grain
        return Table(_COLUMNS, np.column_stack([self.regression.within_range(features)[:, 1:], expected]))

    def probabilities(self, features: Floats) -> Floats:
        """(students, classes)"""
        counted = np.zeros((len(features), len(self._scheme.band_of_class)))
        counted[:, self._iwhnb.classes_] = self._iwhnb.predict_proba(self._table(features))
        # Labels have no distances between them, so normal errors would mean nothing.
        weight = self._students / (self._students + _EVEN_AT) if self._scheme.scale else 1.0
        smooth = self.regression.probabilities(features)
        return weight * allow_unseen(counted, rows=self._students) + (1 - weight) * smooth
