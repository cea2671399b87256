"""The three hidden naive Bayes members of the blend: Select, Exponents and Change."""

import numpy as np

from app.bayes.discretise import mdl_cuts
from app.bayes.estimator import State
from app.bayes.grading.marks import Cohort, log_bands, quantile_cuts, resolution, whole_grains
from app.bayes.grading.network import Counts, Network, Rule, fit_powers, summed_loss
from app.bayes.table import Floats, Ints
from app.inference.jit import kernel

MAX_SELECTED = 8
# An attribute joins Select only if it lowers the mean leave-one-out log-loss by this much.
MIN_GAIN = 0.01
# Kernel widths, in bins.
SELECT_WIDTH = 0.45
EXPONENT_WIDTHS = (0.0, 0.4, 0.6, 0.8, 1.0, 1.3, 1.7)
CHANGE_WIDTH = 0.5


def band_counts(cohort: Cohort) -> Counts:
    """Fine bins for the recent grades, and MDL bins for the other numbers."""
    rules: dict[int, Rule] = {}
    for i in cohort.others + cohort.grades:
        if i in cohort.recent:
            rules[i] = cohort.grade_cuts(i)
        else:
            rules[i] = cohort.levels(i) or mdl_cuts(cohort.column(i), cohort.labels)
    return Counts.of(cohort.table.values, rules, labels=cohort.labels, classes=cohort.classes)


def learn_select(cohort: Cohort, counts: Counts) -> State:
    """A few attributes, added greedily, under one shared power."""
    tuning, everything = counts.tuning, range(len(counts.columns))

    def settings(some: Counts) -> State:
        return some.state(widths=SELECT_WIDTH * np.isin(some.columns, cohort.recent), strength=0.3)

    network = Network(settings(counts))

    def trial(attributes: list[int]) -> tuple[float, list[int], Floats]:
        scores = network.held_out_terms(tuning, only=attributes).sum(axis=2)
        return summed_loss(scores, tuning.labels) / len(scores), attributes, scores

    loss, chosen, scores = min((trial([i]) for i in everything), key=lambda tried: tried[0])
    while len(chosen) < min(MAX_SELECTED, len(everything)):
        best = min((trial([*chosen, i]) for i in everything if i not in chosen), key=lambda tried: tried[0])
        if best[0] > loss - MIN_GAIN:
            break
        loss, chosen, scores = best
    power, _ = fit_powers(scores[:, :, None], tuning.labels, pulls=np.array([0.1]), centres=np.ones(1))
    return settings(counts.only(chosen)) | {"powers": np.repeat(power, 1 + len(chosen))}


def learn_exponents(cohort: Cohort, counts: Counts) -> State:
    """Every attribute under its own power, which only a grade gets without earning it."""
    is_recent = np.isin(counts.columns, cohort.recent)
    pulls, centres = np.r_[1, np.where(is_recent, 0.1, 20)], np.r_[1.0, is_recent]
    best: State = {}
    lowest = np.inf
    for width in EXPONENT_WIDTHS if is_recent.any() else (0.0,):
        state = counts.state(widths=width * is_recent, strength=1.0)
        terms = Network(state).held_out_terms(counts.tuning)
        powers, cost = fit_powers(terms, counts.tuning.labels, pulls=pulls, centres=centres)
        if cost >= lowest:
            break
        best, lowest = state | {"powers": powers}, cost
    return best


def learn_change(cohort: Cohort) -> State:
    """Predicts the step from the latest grade to the final mark, so that all marks share their rows."""
    assert cohort.marks is not None
    latest = cohort.grades[-1]
    changes = (cohort.marks - cohort.column(latest)).round(9)
    grain, usual = resolution(changes), np.quantile(changes, 0.5, method="lower")
    unit = whole_grains(float(np.median(np.abs(changes - usual))), grain=grain)
    units = np.floor((changes - usual) / unit + 0.5 + 1e-9)
    reach = 2 if np.mean(np.abs(units) > 2) < 0.1 else 3
    labels = (np.clip(units, -reach, reach) + reach).astype(np.int64)

    values = _with_trend(cohort.table.values, cohort.recent)
    trend = values.shape[1] - 1
    rules: dict[int, Rule] = {
        i: cohort.levels(i) or quantile_cuts(values[:, i]) for i in cohort.others + cohort.grades[:-1]
    }
    rules |= {latest: cohort.grade_cuts(latest), trend: quantile_cuts(values[:, trend])}
    counts = Counts.of(values, rules, labels=labels, classes=2 * reach + 1)
    ordered = [not isinstance(rule, int) and len(rule) > 1 for rule in counts.rules]
    state = counts.state(widths=CHANGE_WIDTH * np.array(ordered), strength=10.0)
    leading = np.isin(counts.columns, [latest, trend])
    powers, _ = fit_powers(
        Network(state).held_out_terms(counts.tuning),
        counts.tuning.labels,
        pulls=np.r_[1.0, np.where(leading, 2, 5)],
        centres=np.r_[1.0, leading],
    )

    grain = max(grain, unit / 8)
    steps, position = np.unique(np.round((changes - usual) / grain) * grain + usual, return_inverse=True)
    seen = np.zeros((2 * reach + 1, len(steps)))
    np.add.at(seen, (labels, position), 1)
    return state | {
        "powers": powers,
        "recent": cohort.recent,
        "steps": steps,
        "seen": seen,
        "order": cohort.order,
        "edges": cohort.edges,
    }


def _with_trend(values: Floats, recent: list[int]) -> Floats:
    """Adds the latest grade less the one before it: 0 throughout, and so unused, if there is only one."""
    trend = values[:, recent[-1], None] - values[:, recent[0], None]
    return np.concatenate([values, trend.round(9)], axis=1)


class Change:
    def __init__(self, state: State) -> None:
        self._network = Network(state)
        self._recent, self._steps = state["recent"], state["steps"]
        self._edges, self._order = np.r_[state["edges"], np.inf], state["order"]
        below = np.pad(state["seen"].cumsum(axis=1), ((0, 0), (1, 0)))
        self._below = below / np.maximum(below[:, -1:], 1)

    def log_scores(self, values: Floats) -> Floats:
        changes = self._network.log_scores(_with_trend(values, self._recent))
        reached = self._steps.searchsorted(self._edges - values[:, self._recent[-1], None])
        scores: Floats = log_bands(_shares_below(changes, self._below, reached), self._order)
        return scores


@kernel
def _shares_below(changes: Floats, below: Floats, reached: Ints) -> Floats:
    """Spreads each class of change over the steps seen in it, and adds up those short of each edge."""
    shares = np.zeros(reached.shape)
    for row in range(len(changes)):
        top = -np.inf
        for change in range(len(below)):
            top = max(top, changes[row, change])
        for change in range(len(below)):
            odds = np.exp(changes[row, change] - top)
            for edge in range(reached.shape[1]):
                shares[row, edge] += odds * below[change, reached[row, edge]]
    return shares
