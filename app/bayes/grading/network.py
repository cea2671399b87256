"""One instance weighted HNB whose terms are raised to fitted powers.

    log score(c) = b_0 log P(c) + sum_i b_i log h_i(c)

The powers are fitted on leave-one-out terms: a row's own weight is taken out of the counts that judge it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from app.bayes.counting import (
    Sample,
    Slots,
    class_counts,
    count_pairs,
    count_scopes,
    dependence,
    frequency_weights,
    single_counts,
)
from app.bayes.discretise import Bins, Codes
from app.bayes.estimator import State, softmax
from app.bayes.grading.marks import sample_rows
from app.bayes.table import Floats, Ints
from app.inference.jit import kernel

Rule = Sequence[float] | int

MAX_ATTRIBUTES = 32
# Counts come from every row. This many rows are enough to fit a few dozen powers.
TUNING_ROWS = 4000
_NO_LABELS, _NO_WEIGHTS = np.empty(0, dtype=np.int64), np.empty(0)


@dataclass(frozen=True)
class PairCounts:
    """Weighted pair counts over some columns, with the rows that tuning may look at."""

    columns: list[int]
    rules: list[Rule]
    pairs: Floats
    tuning: Sample

    @classmethod
    def of(cls, values: Floats, rules: dict[int, Rule], *, labels: Ints, classes: int) -> Self:
        """Leaves out one-level columns and, of very many, those that say least about the class."""
        bins = Bins(list(rules.values()))
        whole = Sample(bins.encode(values[:, list(rules)]), bins.sizes, labels, classes)
        kept = np.flatnonzero(bins.sizes > 1) if bins.sizes.max() > 1 else np.array([0])
        if len(kept) > MAX_ATTRIBUTES:
            kept = np.sort(kept[np.argsort([-_chi_squared(whole, int(i)) for i in kept])[:MAX_ATTRIBUTES]])
        sample = _narrowed(whole, kept)
        weights = frequency_weights(sample.codes, sample.sizes)
        weights /= weights.mean()
        rows = sample_rows(len(labels), limit=TUNING_ROWS)
        return cls(
            columns=[list(rules)[i] for i in kept],
            rules=[bins.rules[i] for i in kept],
            pairs=count_pairs(replace(sample, weights=weights)),
            tuning=Sample(sample.codes[rows], sample.sizes, labels[rows], classes, weights[rows]),
        )

    def only(self, attributes: Sequence[int]) -> "PairCounts":
        owner = Slots(self.tuning.sizes).owner
        slots = np.concatenate([np.flatnonzero(owner == i) for i in attributes])
        return PairCounts(
            columns=[self.columns[i] for i in attributes],
            rules=[self.rules[i] for i in attributes],
            pairs=self.pairs[np.ix_(slots, slots)],
            tuning=_narrowed(self.tuning, np.array(attributes)),
        )

    def state(self, *, widths: Iterable[float], strength: float) -> State:
        """`widths` spread each attribute's counts over its neighbouring bins; `strength` is the m."""
        return {
            "columns": self.columns,
            "bins": self.rules,
            "pairs": self.pairs.astype(np.float32),
            "widths": [float(width) for width in widths],
            "strength": strength,
        }


def _narrowed(sample: Sample, attributes: Ints) -> Sample:
    codes = np.ascontiguousarray(sample.codes[:, attributes])
    return replace(sample, codes=codes, sizes=sample.sizes[attributes])


def _chi_squared(sample: Sample, attribute: int) -> float:
    """Pearson's chi-squared against the class, less what chance alone would give."""
    counts = count_scopes(sample, [[attribute]])[0][1:]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    freedom = (len(counts) - 1) * (sample.classes - 1)
    return float(((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum() - freedom)


class PoweredHNB:
    def __init__(self, state: State) -> None:
        self._columns = np.array(state["columns"])
        self._bins = Bins(state["bins"])
        slots, pairs = Slots(self._bins.sizes), state["pairs"].astype(np.float64)
        spreading = _spreading(slots, state["widths"])
        singles = spreading.T @ single_counts(pairs)
        spread = np.ascontiguousarray((spreading.T @ pairs.transpose(2, 0, 1) @ spreading).transpose(1, 2, 0))
        self._classes = class_counts(pairs, slots)
        tables = (
            slots.starts, slots.sizes, spreading.diagonal(), dependence(spread, slots), self._classes,
            slots.sum_known(singles), singles, slots.sum_known(spread), spread,
        )  # fmt: skip
        self._tables: tuple[Any, ...] = (
            *(np.array(table, order="C") for table in tables),
            float(state["strength"]),
        )
        self._attributes = np.arange(len(self._columns))
        powers = np.asarray(state.get("powers", [1.0]))
        # An attribute with a power of 0 still serves as a parent.
        self._children = np.flatnonzero(powers[1:])
        self._powers = powers[np.r_[0, self._children + 1]]

    def log_scores(self, values: Floats) -> Floats:
        codes = self._bins.encode(values.take(self._columns, axis=1))
        terms = np.zeros((len(codes), len(self._classes), len(self._powers)))
        _fill_terms(codes, _NO_LABELS, _NO_WEIGHTS, self._children, self._attributes, terms, *self._tables)
        scores: Floats = terms @ self._powers
        return scores

    def held_out_terms(self, sample: Sample, *, only: Sequence[int] | None = None) -> Floats:
        """(rows, classes, 1 + attributes): log P(c), then each log h_i(c), without the row itself."""
        attributes = self._attributes if only is None else np.array(only)
        terms = np.zeros((len(sample.labels), len(self._classes), 1 + len(attributes)))
        weights = np.ones(len(sample.labels)) if sample.weights is None else sample.weights
        _fill_terms(sample.codes, sample.labels, weights, attributes, attributes, terms, *self._tables)
        return terms


def _spreading(slots: Slots, widths: Sequence[float]) -> Floats:
    """(slots, slots): the share of a row's weight that each bin hands to each other. Rows sum to 1."""
    spreading = np.eye(slots.count)
    for start, size, width in zip(slots.starts + 1, slots.sizes, widths, strict=True):
        if width:
            bell = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / width) ** 2)
            spreading[start : start + size, start : start + size] = bell / bell.sum(axis=1, keepdims=True)
    return spreading


@kernel
def _fill_terms(
    codes: Codes, labels: Ints, weights: Floats, children: Ints, parents: Ints, terms: Floats, starts: Ints,
    sizes: Ints, kept: Floats, mixing: Floats, classes: Floats, known: Floats, singles: Floats,
    totals: Floats, pairs: Floats, strength: float,
) -> None:  # fmt: skip
    """`kept` is the share of a row's weight that stays in its own bin. New rows have no labels."""
    mixture, own = np.empty(len(classes)), np.zeros(len(classes))
    for row in range(len(codes)):
        for c in range(len(classes)):
            own[c] = weights[row] if len(labels) and c == labels[row] else 0.0
            terms[row, c, 0] = np.log(max(classes[c] - own[c], 0.0) + 1 / len(classes))
        for place, i in enumerate(children):
            if not codes[row, i]:
                continue
            child, extra, weight = starts[i] + codes[row, i], strength / sizes[i], 0.0
            for c in range(len(classes)):
                mixture[c] = 0
            for j in parents:
                if codes[row, j] and mixing[i, j] > 0:
                    parent = starts[j] + codes[row, j]
                    weight += mixing[i, j]
                    for c in range(len(classes)):
                        taken = own[c] * kept[parent]
                        both = max(pairs[child, parent, c] - taken * kept[child], 0.0) + extra
                        mixture[c] += mixing[i, j] * both / (totals[i, parent, c] - taken + strength)
            for c in range(len(classes)):
                if weight:
                    terms[row, c, place + 1] = np.log(mixture[c] / weight)
                else:
                    alone = max(singles[child, c] - own[c] * kept[child], 0.0) + extra
                    terms[row, c, place + 1] = np.log(alone / (known[i, c] - own[c] + strength))


def summed_loss(scores: Floats, labels: Ints) -> float:
    return float((np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(labels)), labels]).sum())


def fit_powers(terms: Floats, labels: Ints, *, ridges: Floats, centres: Floats) -> tuple[Floats, float]:
    """The powers b >= 0 that minimise summed log-loss + 1/2 sum ridge (b - centre)^2, and that minimum."""
    from scipy.optimize import minimize

    flat = (terms - terms.mean(axis=1, keepdims=True)).reshape(-1, terms.shape[2])
    truth = np.arange(len(labels)) * terms.shape[1] + labels

    def cost(powers: Floats) -> tuple[float, Floats]:
        errors = softmax((flat @ powers).reshape(terms.shape[:2])).ravel()
        loss = -np.log(np.maximum(errors[truth], 1e-300)).sum()
        errors[truth] -= 1
        drift = powers - centres
        return loss + 0.5 * ridges @ drift**2, errors @ flat + ridges * drift

    found = minimize(cost, 0.7 * centres, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(centres))
    return found.x, float(found.fun)
