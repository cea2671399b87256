"""Logistic regression with normal priors, by Newton's method with conjugate gradients.

The priors' spreads can be learned too (empirical Bayes), by MacKay's update on a diagonal Laplace
approximation. Nothing is random, so the same rows always give the same fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from app.learner.beliefs import Flags
from app.learner.parameters import Floats, Indices
from app.learner.prediction import sigmoid

_CONJUGATE_STEPS = 12
# Spreads are learned once this many rounds have brought the coefficients near their place.
_SETTLING_ROUNDS = 2
# Or a term could widen its own prior until it took what belongs to another.
_MOST_WIDENING = 1.7
# Heavy-tailed terms start with a wide prior, or a large effect might never be noticed.
_FIRST_TAIL_WEIGHT = 0.15


@dataclass
class Term:
    """Coefficients that share a prior. Row r gets the effect of number `index[r]`, times `covariate[r]`."""

    index: Indices
    size: int
    spread: float
    covariate: Floats | float = 1.0
    mean: float = 0.0
    # The spread is learned, as if it had already been seen in this many coefficients.
    confidence: float = np.inf
    # Student's t in place of the normal, so that a rare large effect is not shrunk like the rest. These are
    # its degrees of freedom below and above the mean.
    tails: tuple[float, float] | None = None
    # For random walks: whether each coefficient starts a walk. An effect is then the sum of its walk so far.
    opens: Flags | None = None
    scales: Floats | float = 1.0  # Multiplies the spread of each coefficient.

    # The results. `information` is what the rows say of each coefficient.
    effects: Floats = field(init=False)
    information: Floats = field(init=False)


def regress(
    terms: Sequence[Term],
    scores: Floats,
    weights: Floats,
    *,
    offsets: Floats | float = 0.0,
    rounds: int,
    integrated: Term | None = None,
) -> None:
    """Fit the terms in place.

    The coefficients of `integrated` have few rows each. Allowing for their uncertainty keeps the other terms
    from being pulled toward 0.
    """
    design = _Design(terms)
    priors = [term.spread for term in terms]
    means = np.concatenate([np.full(term.size, term.mean) for term in terms])
    coefficients, slopes = means.copy(), np.ones(len(scores))
    # Student's t is a normal whose precision is multiplied by these.
    tail_weights = [np.full(term.size, _FIRST_TAIL_WEIGHT if term.tails else 1.0) for term in terms]

    def precisions(place: int) -> Floats:
        return np.asarray(tail_weights[place] / (terms[place].spread * terms[place].scales) ** 2)

    for turn in range(rounds):
        logits = offsets + design.apply(coefficients)
        chances = sigmoid(slopes * logits)
        information = design.diagonal(weights * slopes * chances * (1 - chances))
        for place, term in enumerate(terms):
            part = design.parts[place]
            term.information = information[part]
            variances = 1 / (term.information + precisions(place))
            if term is integrated:
                slopes = 1 / np.sqrt(1 + 0.36 * variances[term.index])
            if turn < _SETTLING_ROUNDS:
                continue
            squares = ((coefficients[part] - term.mean) / term.scales) ** 2
            if term.confidence < np.inf:
                seen = (squares * tail_weights[place]).sum() + term.confidence * priors[place] ** 2
                learned = np.sqrt(seen / ((term.information * variances).sum() + term.confidence))
                term.spread = min(float(learned), _MOST_WIDENING * priors[place])
            if term.tails:
                sizes = (squares + variances / term.scales**2) / term.spread**2
                freedom = np.where(coefficients[part] < term.mean, *term.tails)
                tail_weights[place] = (freedom + 1) / (freedom + sizes)
        precision = np.concatenate([precisions(place) for place in range(len(terms))])
        rows = _Rows(scores, weights, slopes, logits)
        coefficients += _newton_step(design, rows, coefficients - means, precision, information)
    effects = design.effects(coefficients)
    for term, part in zip(terms, design.parts, strict=True):
        term.effects = effects[part]


class _Design:
    """The linear map from all the coefficients to the rows' logits, and its transpose."""

    def __init__(self, terms: Sequence[Term]) -> None:
        bounds, rows = np.cumsum([0, *(term.size for term in terms)]).tolist(), len(terms[0].index)
        self.parts = [slice(*bounds[place : place + 2]) for place in range(len(terms))]
        columns, values = np.empty((len(terms), rows), np.int32), np.empty((len(terms), rows))
        for place, term in enumerate(terms):
            columns[place], values[place] = term.index + bounds[place], term.covariate
        layout = (columns.T.ravel(), np.arange(0, columns.size + 1, len(terms), dtype=np.int32))
        self._matrix = csr_array((values.T.ravel(), *layout), shape=(rows, bounds[-1]))
        self._transposed = self._matrix.T
        self._squares = csr_array((self._matrix.data**2, *layout), shape=self._matrix.shape).T
        # Where each coefficient's walk starts and ends. Any other coefficient is a walk of one step.
        opens = np.concatenate([np.ones(t.size, bool) if t.opens is None else t.opens for t in terms])
        edges, walk = np.append(np.flatnonzero(opens), len(opens)), opens.cumsum() - 1
        self._walks = None if opens.all() else (edges[walk], edges[walk + 1])

    def effects(self, coefficients: Floats) -> Floats:
        if self._walks is None:
            return coefficients
        sums = np.append(0, coefficients.cumsum())
        return np.asarray(sums[1:] - sums[self._walks[0]])

    def apply(self, coefficients: Floats) -> Floats:
        return np.asarray(self._matrix @ self.effects(coefficients))

    def transpose(self, values: Floats) -> Floats:
        return self._to_the_end(self._transposed @ values)

    def diagonal(self, weights: Floats) -> Floats:
        return np.maximum(self._to_the_end(self._squares @ weights), 0)

    def _to_the_end(self, values: Floats) -> Floats:
        """A step bears on every later effect of its walk."""
        if self._walks is None:
            return values
        sums = np.append(0, values.cumsum())
        return np.asarray(sums[self._walks[1]] - sums[:-1])


@dataclass(frozen=True)
class _Rows:
    scores: Floats
    weights: Floats
    slopes: Floats
    logits: Floats

    def loss(self, change: Floats | float) -> float:
        scaled = self.slopes * (self.logits + change)
        softplus = np.maximum(scaled, 0) + np.log1p(np.exp(-np.abs(scaled)))
        return float((self.weights / self.slopes) @ (softplus - self.scores * scaled))


def _newton_step(
    design: _Design, rows: _Rows, away: Floats, precision: Floats, information: Floats
) -> Floats:
    """`away` is how far the coefficients are from their prior means."""
    chances = sigmoid(rows.slopes * rows.logits)
    curvature = rows.weights * rows.slopes * chances * (1 - chances)
    step = _solve(
        lambda direction: design.transpose(curvature * design.apply(direction)) + precision * direction,
        design.transpose(rows.weights * (rows.scores - chances)) - precision * away,
        diagonal=information + precision,
    )
    change, before = design.apply(step), rows.loss(0) + precision @ away**2 / 2
    for _ in range(8):
        if rows.loss(change) + precision @ (away + step) ** 2 / 2 <= before + 1e-9:
            break
        step, change = step / 2, change / 2
    return step


def _solve(times_matrix: Callable[[Floats], Floats], target: Floats, *, diagonal: Floats) -> Floats:
    """A few steps of preconditioned conjugate gradients. scipy's own takes longer to import than to run."""
    solution, residual = np.zeros(len(target)), target
    direction = residual / diagonal
    size = residual @ direction
    for _ in range(_CONJUGATE_STEPS):
        if size < 1e-12:
            break
        image = times_matrix(direction)
        length = size / (direction @ image)
        solution, residual = solution + length * direction, residual - length * image
        size, last = residual @ (residual / diagonal), size
        direction = residual / diagonal + size / last * direction
    return solution
