"""The three hidden naive Bayes members of the blend: Select, Exponents and Change."""

import numpy as np

from app.bayes.discretise import mdl_cuts
from app.bayes.estimator import State, softmax
from app.bayes.grading.marks import StageRows, log_bands, quantile_cuts, resolution, round_to_grain
from app.bayes.grading.network import PairCounts, PoweredHNB, Rule, fit_powers, summed_loss
from app.bayes.table import Floats

MAX_SELECTED = 8
# An attribute joins Select only if it lowers the mean leave-one-out log-loss by this much.
MIN_GAIN = 0.01
# Kernel widths, in bins.
SELECT_WIDTH = 0.45
EXPONENT_WIDTHS = (0.0, 0.4, 0.6, 0.8, 1.0, 1.3, 1.7)
CHANGE_WIDTH = 0.5


def band_counts(training: StageRows) -> PairCounts:
    """Fine bins for the recent grades, and MDL bins for the other numbers."""
    rules: dict[int, Rule] = {}
    for i in training.others + training.grades:
        if i in training.recent:
            rules[i] = training.grade_cuts(i)
        else:
            rules[i] = training.levels(i) or mdl_cuts(training.column(i), training.labels)
    return PairCounts.of(training.table.values, rules, labels=training.labels, classes=training.classes)


def learn_select(training: StageRows, counts: PairCounts) -> State:
    """A few attributes, added greedily, under one shared power."""
    tuning, everything = counts.tuning, range(len(counts.columns))

    def settings(some: PairCounts) -> State:
        return some.state(widths=SELECT_WIDTH * np.isin(some.columns, training.recent), strength=0.3)

    network = PoweredHNB(settings(counts))

    def trial(attributes: list[int]) -> tuple[float, list[int], Floats]:
        scores = network.held_out_terms(tuning, only=attributes).sum(axis=2)
        return summed_loss(scores, tuning.labels) / len(scores), attributes, scores

    loss, chosen, scores = min((trial([i]) for i in everything), key=lambda tried: tried[0])
    while len(chosen) < min(MAX_SELECTED, len(everything)):
        best = min((trial([*chosen, i]) for i in everything if i not in chosen), key=lambda tried: tried[0])
        if best[0] > loss - MIN_GAIN:
            break
        loss, chosen, scores = best
    power, _ = fit_powers(scores[:, :, None], tuning.labels, ridges=np.array([0.1]), centres=np.ones(1))
    return settings(counts.only(chosen)) | {"powers": np.repeat(power, 1 + len(chosen))}


def learn_exponents(training: StageRows, counts: PairCounts) -> State:
    """Every attribute under its own power, which is shrunk towards 1 for a recent grade and 0 otherwise."""
    is_recent = np.isin(counts.columns, training.recent)
    ridges, centres = np.r_[1, np.where(is_recent, 0.1, 20)], np.r_[1.0, is_recent]
    best: State = {}
    lowest = np.inf
    for width in EXPONENT_WIDTHS if is_recent.any() else (0.0,):
        state = counts.state(widths=width * is_recent, strength=1.0)
        terms = PoweredHNB(state).held_out_terms(counts.tuning)
        powers, cost = fit_powers(terms, counts.tuning.labels, ridges=ridges, centres=centres)
        if cost >= lowest:
            break
        best, lowest = state | {"powers": powers}, cost
    return best


def learn_change(training: StageRows) -> State:
    """Predicts the step from the latest grade to the final mark, so that all marks share their rows."""
    assert training.marks is not None
    latest = training.grades[-1]
    changes = (training.marks - training.column(latest)).round(9)
    grain, usual = resolution(changes), np.quantile(changes, 0.5, method="lower")
    unit = round_to_grain(float(np.median(np.abs(changes - usual))), grain=grain)
    units = np.floor((changes - usual) / unit + 0.5 + 1e-9)
    reach = 2 if np.mean(np.abs(units) > 2) < 0.1 else 3
    labels = (np.clip(units, -reach, reach) + reach).astype(np.int64)

    values = _with_trend(training.table.values, training.recent)
    trend = values.shape[1] - 1
    rules: dict[int, Rule] = {
        i: training.levels(i) or quantile_cuts(values[:, i]) for i in training.others + training.grades[:-1]
    }
    rules |= {latest: training.grade_cuts(latest), trend: quantile_cuts(values[:, trend])}
    counts = PairCounts.of(values, rules, labels=labels, classes=2 * reach + 1)
    ordered = [not isinstance(rule, int) and len(rule) > 1 for rule in counts.rules]
    state = counts.state(widths=CHANGE_WIDTH * np.array(ordered), strength=10.0)
    leading = np.isin(counts.columns, [latest, trend])
    powers, _ = fit_powers(
        PoweredHNB(state).held_out_terms(counts.tuning),
        counts.tuning.labels,
        ridges=np.r_[1.0, np.where(leading, 2, 5)],
        centres=np.r_[1.0, leading],
    )

    grain = max(grain, unit / 8)
    steps, position = np.unique(np.round((changes - usual) / grain) * grain + usual, return_inverse=True)
    seen = np.zeros((2 * reach + 1, len(steps)))
    np.add.at(seen, (labels, position), 1)
    return state | {
        "powers": powers,
        "recent": training.recent,
        "steps": steps,
        "seen": seen,
        "order": training.order,
        "edges": training.edges,
    }


def _with_trend(values: Floats, recent: list[int]) -> Floats:
    """Adds the latest grade less the one before it: 0 throughout, and so unused, if there is only one."""
    trend = values[:, recent[-1], None] - values[:, recent[0], None]
    return np.concatenate([values, trend.round(9)], axis=1)


class Change:
    def __init__(self, state: State) -> None:
        self._network = PoweredHNB(state)
        self._recent, self._steps = state["recent"], state["steps"]
        self._edges, self._order = np.r_[state["edges"], np.inf], state["order"]
        below = np.pad(state["seen"].cumsum(axis=1), ((0, 0), (1, 0)))
        self._below = below / np.maximum(below[:, -1:], 1)

    def log_scores(self, values: Floats) -> Floats:
        changes = softmax(self._network.log_scores(_with_trend(values, self._recent)))
        reached = self._steps.searchsorted(self._edges - values[:, self._recent[-1], None])
        # Each class of change is spread over the steps seen in it. Add up those that stop short of each edge.
        return log_bands(np.einsum("rc,rec->re", changes, self._below.T[reached]), self._order)
