"""Averaged n-dependence estimators: every set of n attributes in turn is the parent of all the others."""

import math
from itertools import combinations
from typing import Any

import numpy as np

from app.bayes.counting import Counts, Sample, Slots, TooLargeError, count_against
from app.bayes.discretise import Codes
from app.bayes.estimator import DiscreteClassifier, Explanation, State, softmax
from app.bayes.table import Floats, Ints
from app.inference.jit import inlined, kernel

_MAX_PARENT_SETS = 50_000


class AnDE(DiscreteClassifier):
    """AnDE (Webb et al. 2012) with m-estimates, m = 1.

    A row for which no set of `n` values was seen together is scored with n - 1, down to naive Bayes.
    Tables grow as attributes^(n + 1), so a fit that would pass `max_megabytes` is refused at the start.
    """

    def __init__(self, n: int = 2, max_megabytes: float = 200) -> None:
        self.n = n
        self.max_megabytes = max_megabytes

    def _count(self, sample: Sample) -> State:
        if self.n < 0:
            raise ValueError(f"n cannot be negative, got {self.n}.")
        attributes, slots = len(sample.sizes), Slots(sample.sizes)
        orders = range(min(self.n, attributes) + 1)
        if sum(math.comb(attributes, n) for n in orders) > _MAX_PARENT_SETS:
            raise self._too_large(f"over {_MAX_PARENT_SETS:,} sets of parents")
        parents = [np.array(list(combinations(range(attributes), n)), dtype=np.int64) for n in orders]
        if math.prod(sorted(sample.sizes.tolist())[::-1][: self.n]) >= 2**62:
            raise self._too_large("too many combinations of values")

        # Only the parents' values that were seen together get a line of counts.
        seen: list[list[Ints]] = [[] for _ in orders]
        room = self.max_megabytes * 1e6 / (4 * slots.count * sample.classes)
        for order, sets in zip(seen, parents, strict=True):
            for members in sets:
                keys = np.unique(_keys(sample.codes, sample.sizes, members))
                order.append(keys[keys >= 0])
                if (room := room - len(order[-1])) < 0:
                    raise self._too_large(f"over {self.max_megabytes:g} MB")
        return {"orders": [_count_order(sample, *order) for order in zip(parents, seen, strict=True)]}

    def _too_large(self, need: str) -> TooLargeError:
        return TooLargeError(
            f"AnDE with n = {self.n} needs {need} for this table. Use fewer columns, or a lower n."
        )

    def _tabulate(self, state: State) -> None:
        self._orders = state["orders"][::-1]
        self._starts = Slots(self.bins_.sizes).starts

    def _score_codes(self, codes: Codes) -> Floats:
        scores = np.empty((len(codes), len(self.classes_)))
        waiting = np.arange(len(codes))
        for order in self._orders:
            scores[waiting] = self._score_order(order, codes[waiting], np.empty((0, 0, 0)))
            waiting = waiting[np.isneginf(scores[waiting, 0])]
            if not len(waiting):
                break
        return scores

    def _score_order(self, order: State, codes: Codes, without: Floats) -> Floats:
        tables = (order[name] for name in ("parents", "edges", "keys", "known", "joints", "counts"))
        scores: Floats = _score(codes, self.bins_.sizes, self._starts, without, *tables)
        return scores

    def explain(self, X: Any) -> Explanation:
        """Divides each cell's factors out in one pass, where scoring every variant would take one each."""
        values = self._values(X)
        codes = self.bins_.encode(values)
        without = np.zeros((len(codes), len(self.classes_), codes.shape[1]))
        scores = self._score_order(self._orders[0], codes, without)
        with np.errstate(divide="ignore"):
            answers = np.concatenate([np.log(without.transpose(0, 2, 1)), scores[:, None]], axis=1)
        # That pass cannot answer where a lower n is needed, or where a product came close to underflow.
        rows, cells = (~np.isfinite(answers).all(axis=2)).nonzero()
        answers[rows, cells] = self._score_codes(codes[rows] * (np.arange(codes.shape[1]) != cells[:, None]))
        answers = softmax(answers)
        return Explanation(answers[:, -1], answers[:, :-1])


def _count_order(sample: Sample, parents: Ints, seen: list[Ints]) -> State:
    edges, slots = np.cumsum([0, *map(len, seen)]), Slots(sample.sizes)
    counts = np.empty((edges[-1], slots.count, sample.classes), dtype=np.uint32)
    for members, start, known in zip(parents, edges, seen, strict=False):
        keys = _keys(sample.codes, sample.sizes, members)
        lines = np.where(keys >= 0, known.searchsorted(keys), -1)
        counts[start : start + len(known)] = count_against(sample, lines, len(known))
    joints = counts[:, slots.owner == 0].sum(axis=1, dtype=np.float64)
    known_rows = np.diff(np.concatenate([[0], joints.sum(axis=1).cumsum()])[edges])
    return {
        "parents": parents,
        "edges": edges,
        "keys": np.concatenate(seen),
        "known": known_rows,
        "joints": joints,
        "counts": counts,
    }


@inlined
def _key(codes: Codes, row: int, sizes: Ints, members: Ints) -> int:
    """A row's values of the members as one number, or -1 if any is missing."""
    key = 0
    for i in members:
        key = key * sizes[i] + codes[row, i] - 1 if key >= 0 and codes[row, i] > 0 else -1
    return key


@kernel
def _keys(codes: Codes, sizes: Ints, members: Ints) -> Ints:
    keys = np.empty(len(codes), dtype=np.int64)
    for row in range(len(codes)):
        keys[row] = _key(codes, row, sizes, members)
    return keys


@kernel
def _score(
    codes: Codes,
    sizes: Ints,
    starts: Ints,
    without: Floats,
    parents: Ints,
    edges: Ints,
    keys: Ints,
    known: Floats,
    joints: Floats,
    counts: Counts,
) -> Floats:
    """Log scores from one order's tables.

    Unless it is empty, `without` (rows, classes, attributes) gains the plain scores with each cell missing.
    """
    classes = joints.shape[1]
    plain, tiny = np.zeros((len(codes), classes)), np.full((len(codes), classes), -np.inf)
    shares, factors = 1 / sizes, np.empty(len(sizes))
    is_child = np.empty(len(sizes), dtype=np.bool_)
    for group in range(len(parents)):
        members, seen, outcomes = parents[group], keys[edges[group] : edges[group + 1]], float(classes)
        # A column with one level always gives a factor of 1.
        for i in range(len(sizes)):
            is_child[i] = sizes[i] > 1
        for i in members:
            is_child[i], outcomes = False, outcomes * sizes[i]
        for row in range(len(codes)):
            key = _key(codes, row, sizes, members)
            place = np.searchsorted(seen, key) if key >= 0 else len(seen)
            if place == len(seen) or seen[place] != key:
                continue
            line = np.uint64(edges[group] + place)
            for c in range(classes):
                logs, product = 0.0, (joints[line, c] + 1 / outcomes) / (known[group] + 1)
                for i in range(len(sizes)):
                    factors[i] = 1
                    if is_child[i] and codes[row, i]:
                        rows = joints[line, c] - counts[line, np.uint64(starts[i]), c]
                        matches = counts[line, np.uint64(starts[i] + codes[row, i]), c]
                        factors[i] = (matches + shares[i]) / (rows + 1)
                        product *= factors[i]
                        if product < 1e-250:
                            logs, product = logs + np.log(product), 1.0
                if logs:
                    tiny[row, c] = np.logaddexp(tiny[row, c], logs + np.log(product))
                else:
                    plain[row, c] += product
                if len(without):
                    for i in members:
                        factors[i] = np.inf
                    for i in range(len(sizes)):
                        without[row, c, i] += (np.nan if logs else product) / factors[i]
    for row in range(len(codes)):
        for c in range(classes):
            plain[row, c] = np.logaddexp(np.log(plain[row, c]), tiny[row, c])
    return plain
