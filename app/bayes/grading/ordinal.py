"""The blend's smooth member: a ridge-penalised cumulative logit over the ordered classes.

Counting treats the marks 12, 13 and 14 as unrelated values. This member assumes that 13 lies between the two.
"""

import numpy as np

from app.bayes.estimator import State
from app.bayes.grading.marks import StageRows, log_bands, sample_rows
from app.bayes.table import Floats, Mask

RIDGE = 60.0
GRADE_RIDGE = 0.3
MAX_CELLS = 2_000_000
# In standard deviations: one absurd number must not decide a prediction.
MAX_DEVIATION = 5.0


def learn_ordinal(training: StageRows) -> State:
    assert training.order is not None
    features = [
        (i, level)
        for i in training.others + training.grades
        for level in (range(training.levels(i) or 0) or [-1])
        if not np.isnan(training.column(i)).all()
    ] or [(0, -1)]
    columns, levels = np.array(features).T.copy()
    rows = sample_rows(len(training.labels), limit=max(2000, MAX_CELLS // len(features)))
    cells = training.table.values[np.ix_(rows, columns)]
    raw = np.ma.masked_array(np.where(levels < 0, np.nan_to_num(cells), cells == levels), np.isnan(cells))
    spreads = np.where(levels < 0, raw.std(axis=0).filled(1), 1)
    state: State = {
        "columns": columns,
        "levels": levels,
        "centres": raw.mean(axis=0).filled(0),
        "spreads": np.where(spreads > 1e-12, spreads, 1),
        "order": training.order,
    }
    # A missing feature is taken at its regression on the latest grade, which is the last feature.
    scores = (raw - state["centres"]) / state["spreads"]
    anchor = scores[:, -1:] if training.grades else np.zeros((len(rows), 1))
    state["slopes"] = (scores * anchor).mean(axis=0).filled(0)
    state["leftovers"] = (scores - anchor * state["slopes"]).var(axis=0).filled(0)

    ranks = np.argsort(training.order)[training.labels[rows]]
    ridges = np.where(np.isin(columns, training.grades), GRADE_RIDGE, RIDGE)
    design, _ = _design(training.table.values[rows], state)
    state["weights"], state["thresholds"] = _fit(design, ranks, classes=training.classes, ridges=ridges)
    return state


def _design(values: Floats, state: State) -> tuple[Floats, Mask]:
    """Standardised features with the gaps filled, and where the gaps were."""
    cells = values.take(state["columns"], axis=1)
    gaps = np.isnan(cells)
    raw = np.where(state["levels"] < 0, cells, cells == state["levels"])
    scores = ((raw - state["centres"]) / state["spreads"]).clip(-MAX_DEVIATION, MAX_DEVIATION)
    scores[gaps] = 0
    return scores + gaps * state["slopes"] * scores[:, -1:], gaps


def _logistic(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _fit(design: Floats, ranks: np.ndarray, *, classes: int, ridges: Floats) -> tuple[Floats, Floats]:
    from scipy.optimize import minimize

    width = design.shape[1]

    def thresholds(point: Floats) -> Floats:
        # The first threshold, then the gaps between them.
        return np.cumsum(point[width:])

    def cost(point: Floats) -> tuple[float, Floats]:
        weights, bounds = point[:width], np.r_[-np.inf, thresholds(point), np.inf]
        position = design @ weights
        upper, lower = _logistic(bounds[ranks + 1] - position), _logistic(bounds[ranks] - position)
        # The small constant keeps a student who dropped out from bending the whole line.
        chance = upper - lower + 1e-4
        up, down = upper * (1 - upper) / chance, lower * (1 - lower) / chance
        by_bound = np.bincount(ranks, down, classes + 1) - np.bincount(ranks + 1, up, classes + 1)
        by_gap = np.cumsum(by_bound[-2:0:-1])[::-1]
        loss = -np.log(chance).sum() + 0.5 * ridges @ weights**2
        return loss, np.r_[(up - down) @ design + ridges * weights, by_gap]

    below = (np.bincount(ranks, minlength=classes) + 0.5).cumsum()
    start = np.r_[np.zeros(width), np.diff(np.log(below[:-1] / (below[-1] - below[:-1])), prepend=0)]
    limits = [(None, None)] * (width + 1) + [(0.01, None)] * (classes - 2)
    point = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=limits).x
    return point[:width], thresholds(point)


class Ordinal:
    def __init__(self, state: State) -> None:
        self._state, self._weights = state, state["weights"]
        self._bounds, self._order = np.r_[state["thresholds"], np.inf], state["order"]
        # What is unknown about a missing feature widens the logistic noise, whose variance is pi^2 / 3.
        self._widening = state["weights"] ** 2 * state["leftovers"] * 3 / np.pi**2

    def log_scores(self, values: Floats) -> Floats:
        design, gaps = _design(values, self._state)
        logits = self._bounds - (design @ self._weights)[:, None]
        below = _logistic(logits / np.sqrt(1 + gaps @ self._widening)[:, None])
        return log_bands(below, self._order)
