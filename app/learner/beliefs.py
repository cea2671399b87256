"""From cells to the network and back: what a student probably knows.

The network's marginals are those of the whole course, while a cell's prior is that of one section, day and
student. So the two are matched by quantile, and the tree carries only what the prior had not foreseen.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.inference.jit import bare_helper, bare_kernel, kernel
from app.learner.estimates import aged, estimate
from app.learner.filters import begin_cell
from app.learner.overlay import CELL, NEVER, WEIGHT
from app.learner.parameters import ANCHORS, DAY, LAST_DAY, Floats, Indices, Parameters, Rows, class_level
from app.learner.vectors import Vector, affine, load, normalised, over, store, times, total

Flags = NDArray[np.bool_]

# The chance that an answered item goes its own way, whatever the network expects.
_DEPARTURE = 0.1
# After this many sittings on an item, related items count half as much. Otherwise old failures on many
# neighbours would outweigh any amount of practice.
_OUTGROWN_AFTER = 10

# A level is given after a rating or this many records, or once a state has risen this far, to this high.
ENOUGH_RECORDS = 3
ENOUGH_SHIFT, ENOUGH_CERTAINTY = 0.3, 0.8
# Other items count as having moved a figure once that would show in whole percentages.
VISIBLE_SHIFT = 0.005
STALE_DAYS = 56
# A lone answer is all of a student's recent marks if the one before it is this much older.
_RECENT_DAYS = 20


class Mastery(NamedTuple):
    """Each array is (students, items)."""

    probabilities: Floats  # With the four states as a third axis.
    level: NDArray[np.int8]  # The likeliest state, or -1 while evidence is too thin.
    evidence: Indices  # Records on the item itself.
    inferred: Flags  # No such records, yet other items have moved the figure.
    expected: Floats  # The score on the item's typical question.
    last_seen: Indices  # The time of the item's last record, or NEVER.
    stale: Flags
    fresh: Floats  # E + F before ageing.
    own: Floats  # E + F before ageing and related items.
    recent: NDArray[np.int8]  # 1 if the student's recent marks are all right, -1 if all wrong, or else 0.


def blank_mastery(students: int, items: int) -> Mastery:
    shape = (students, items)
    kinds = (np.int8, np.int64, np.bool_, np.float64, np.int64, np.bool_, np.float64, np.float64, np.int8)
    return Mastery(np.empty((*shape, 4)), *(np.zeros(shape, kind) for kind in kinds))


@bare_helper
def _by_quantile(values: Vector, of: Vector, onto: Vector) -> Vector:
    """Values of the states of the distribution `of`, averaged over the same quantiles of `onto`."""
    first, second = onto[0], onto[0] + onto[1]
    one, two, three = _up_to(values, of, first), _up_to(values, of, second), _up_to(values, of, 1 - onto[3])
    rest = total(times(values, of)) - three
    return over((one, max(two - one, 0.0), max(three - two, 0.0), max(rest, 0.0)), onto)


@bare_helper
def _up_to(values: Vector, of: Vector, quantile: float) -> float:
    """The integral of `values` over the distribution `of`, from state E as far as `quantile`."""
    result = 0.0
    for state in range(4):
        result += values[state] * min(max(quantile, 0.0), of[state])
        quantile -= of[state]
    return result


@bare_helper
def _message(cell: Any, item: Any, found: Any) -> Vector:
    """The likelihood that the cell enters into the network."""
    if not item["pooled"] and cell["tally"][WEIGHT] == 0 and found["kept"] == 1:
        return load(cell["observed"])
    likelihood = over(load(found["own"]), load(found["prior"]))
    if item["pooled"]:
        likelihood = _by_quantile(likelihood, load(found["prior"]), load(item["prior"]))
    heard = found["kept"] * (1 - _DEPARTURE if cell["tally"][WEIGHT] > 0 else 1.0)
    return affine(likelihood, heard, 1 - heard)


@bare_helper
def _belief(cell: Any, item: Any, found: Any, marginal: Vector, likelihood: Vector) -> Vector:
    """The cell's own estimate, times the cavity message from the rest of the network."""
    own, cavity = load(found["own"]), over(marginal, likelihood)
    if not item["linked"] or total(cavity) == 0:
        return own
    support = over(normalised(cavity), load(item["prior"]))
    if item["pooled"]:
        support = _by_quantile(support, load(item["prior"]), load(found["prior"]))
    if cell["tally"][WEIGHT] > 0:
        heard = (1 - _DEPARTURE) / (1 + cell["sittings"] / _OUTGROWN_AFTER)
        support = affine(support, heard, 1 - heard)
    product = times(own, support)
    return normalised(product) if total(product) > 0 else own


@bare_helper
def _recent(cell: Any) -> int:
    alone = cell["run_after"] < cell["last_seen"] - _RECENT_DAYS * DAY
    return np.sign(cell["run"]) if abs(cell["run"]) > 1 or alone else 0


@bare_helper
def _level(cell: Any, prior: Vector, fresh: Vector, belief: Vector) -> int:
    settled, best = cell["evidence"] >= ENOUGH_RECORDS or cell["rated"] > 0, 0
    for state in range(4):
        settled |= fresh[state] >= max(ENOUGH_CERTAINTY, prior[state] + ENOUGH_SHIFT)
        if belief[state] > belief[best] + 1e-12:
            best = state
    return best if settled else -1


@kernel
def enter(
    heads: Rows, cells: Rows, parameters: Parameters, day: int, estimates: Rows, likelihoods: Floats
) -> Indices:
    """Fill `estimates` (students, items), and `likelihoods` (students, nodes, 4), which holds ones.

    Returns each (student, item)'s row in `cells`, or -1. A `day` of NEVER means no ageing.
    """
    rows, start, unmet = np.full(estimates.shape, -1), 0, np.zeros(1, CELL)[0]
    for student in range(len(heads)):
        head = heads[student]
        for row in range(start, start + head["cells"]):
            cell = cells[row]
            item, found = cell["item"], estimates[student, cell["item"]]
            rows[student, item] = row
            estimate(head, cell, parameters, cell["last_seen"] // DAY if day == NEVER else day, found)
            if parameters.items[item]["linked"]:
                store(likelihoods[student, item], _message(cell, parameters.items[item], found))
        start += head["cells"]
        for item in range(estimates.shape[1]):
            if rows[student, item] < 0:
                begin_cell(
                    unmet,
                    item,
                    class_level(parameters, item, head["section"], LAST_DAY if day == NEVER else day),
                )
                estimate(head, unmet, parameters, day, estimates[student, item])
    return rows


@bare_kernel
def read(
    cells: Rows,
    rows: Indices,
    unmet: Rows,
    items: Rows,
    day: int,
    estimates: Rows,
    likelihoods: Floats,
    marginals: Floats,
    mastery: Mastery,
) -> None:
    """Fill `mastery`. `unmet` holds one cell without records."""
    for student in range(rows.shape[0]):
        for item in range(rows.shape[1]):
            at, found = (student, item), estimates[student, item]
            cell = cells[rows[at]] if rows[at] >= 0 else unmet[0]
            fresh = _belief(cell, items[item], found, load(marginals[at]), load(likelihoods[at]))
            belief = aged(fresh, found["kept"])
            prior = load(found["prior"])
            store(mastery.probabilities[at], belief)
            mastery.level[at], mastery.expected[at] = (
                _level(cell, prior, fresh, belief),
                total(times(belief, ANCHORS)),
            )
            mastery.fresh[at], mastery.own[at] = fresh[0] + fresh[1], found["own"][0] + found["own"][1]
            if rows[at] >= 0:
                mastery.evidence[at], mastery.last_seen[at] = cell["evidence"], cell["last_seen"]
                mastery.stale[at] = found["kept"] < 1 and day - cell["last_seen"] // DAY >= STALE_DAYS
                mastery.recent[at] = _recent(cell)
            else:
                moved = abs(found["ability"]) / 4 if items[item]["pooled"] else 0.0
                for state in range(4):
                    moved = max(moved, abs(belief[state] - prior[state]))
                mastery.inferred[at], mastery.last_seen[at] = moved >= VISIBLE_SHIFT, NEVER
