"""Evidence over time: a four-state filter for each item, advanced one sitting at a time.

A right answer in place of a wrong one can never lower a filter, however long ago it was given. Three
things ensure it: the chance of a right answer falls from E to N, states change one neighbour at a time
(which makes the transition totally positive), and a filter reads nothing but its own item's records.
"""

from math import exp, log, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.inference.jit import helper, kernel
from app.learner.overlay import CELL
from app.learner.parameters import AVERAGE_ANSWERS, MEMORIES, Rows
from app.learner.vectors import Vector, affine, load, normalised, plus, store, times

# One record's bearing on one item. Replay and calibration read these, so they see what an overlay saw.
TOUCH = np.dtype(
    [
        ("before", "f8", (4,)),  # The item's filter before the sitting,
        ("after", "f8", (4,)),  # and after it.
        ("abilities", "f8", (len(MEMORIES),)),  # Before the sitting.
        ("score", "f8"),
        ("credit", "f8"),  # The likelihood is right ** credit * (1 - right) ** blame.
        ("blame", "f8"),
        ("record", "i4"),
        ("sitting", "i4"),
        ("item", "i4"),
        ("question", "i4"),
        ("evidence", "i4"),  # Before the sitting.
        ("scored_before", "?"),
        ("scored_after", "?"),
        ("leads", "?"),  # Whether this is the record's first touch.
        ("opens", "?"),  # Whether this is the sitting's first touch of the item.
        ("overwritten", "?"),  # Whether a rating in the sitting replaced the filter.
    ],
    align=True,
)

# What the sitting under way has gathered on one item.
_PENDING = np.dtype(
    [
        ("logs", "f8", (4,)),
        ("ratings", "f8", (4,)),
        ("misses", "f8"),
        ("tries", "f8"),
        ("records", "i4"),
        ("open", "?"),
        ("scored", "?"),
        ("rated", "?"),
    ],
    align=True,
)

# So low that a zero stays zero, unless the evidence contradicts itself.
_LOG_OF_ZERO = -2000.0
_FIRST_DOUBT, _LEAST_DOUBT = 0.45, 0.05
_DOUBT_MEMORY = 0.75
_RATED_DOUBT = (0.07, 0.25, 0.6, 0.85)


@helper
def step(state: Vector, item: Any) -> Vector:
    """From one sitting to the next: a sweep of learning from N up to E, then one of forgetting back down."""
    e, f, a, n = state
    up, down = item["learning"], item["forgetting"]
    n, a = n - n * up[2], a + n * up[2]
    a, f = a - a * up[1], f + a * up[1]
    f, e = f - f * up[0], e + f * up[0]
    e, f = e - e * down[0], f + e * down[0]
    f, a = f - f * down[1], a + f * down[1]
    a, n = a - a * down[2], n + a * down[2]
    return e, f, a, n


@helper
def right_chances(item: Any, question: Any, shift: float) -> Vector:
    """The chance of a right answer in each state, with `shift` added to the logits."""
    x = affine(
        load(item["logits"]), question["discrimination"], shift - item["difficulty"] - question["difficulty"]
    )
    return 1 / (1 + exp(-x[0])), 1 / (1 + exp(-x[1])), 1 / (1 + exp(-x[2])), 1 / (1 + exp(-x[3]))


@helper
def logs(a: Vector) -> Vector:
    return (
        log(a[0]) if a[0] > 0 else _LOG_OF_ZERO,
        log(a[1]) if a[1] > 0 else _LOG_OF_ZERO,
        log(a[2]) if a[2] > 0 else _LOG_OF_ZERO,
        log(a[3]) if a[3] > 0 else _LOG_OF_ZERO,
    )


@helper
def answer_logs(right: Vector, credit: float, blame: float) -> Vector:
    result = (0.0, 0.0, 0.0, 0.0)
    if credit > 0:
        result = affine(logs(right), credit, 0.0)
    if blame > 0:
        result = plus(result, affine(logs(affine(right, -1.0, 1.0)), blame, 0.0))
    return result


@helper
def ability(tallies: Any, memory: int) -> float:
    """How far the student scores above the class on the same questions, very roughly in logits."""
    return 4 * tallies[2 * memory] / (tallies[2 * memory + 1] + AVERAGE_ANSWERS[memory])  # type: ignore[no-any-return]


@helper
def _span(record: Any, starts: Any) -> tuple[int, int]:
    """Where the record's items lie in `members`, in which each item also stands once alone."""
    row = len(starts) - 2 - record["item"] if record["item"] >= 0 else record["question"]
    return (starts[row], starts[row + 1]) if row >= 0 else (0, 0)


@helper
def _shares(score: float, width: int, doubt: float) -> tuple[float, float]:
    """An item's credit and blame in a question on `width` items. One seldom missed takes little blame."""
    if width == 1:
        return score, 1 - score
    share = 1 / sqrt(width)
    return score * share, (1 - score) * min(
        1.0, share * (doubt + _LEAST_DOUBT) / (_FIRST_DOUBT + _LEAST_DOUBT)
    )


@helper
def _weigh_doubt(cell: Any, pending: Any) -> None:
    if pending["tries"]:
        kept = _DOUBT_MEMORY ** pending["tries"]
        cell["doubt"] = kept * cell["doubt"] + (1 - kept) * pending["misses"] / pending["tries"]
        pending["misses"], pending["tries"] = 0.0, 0.0


@helper
def _close(cell: Any, pending: Any, item: Any) -> None:
    _weigh_doubt(cell, pending)
    if pending["rated"]:
        state = normalised(load(pending["ratings"]))
        doubts = times(state, _RATED_DOUBT)
        cell["doubt"] = doubts[0] + doubts[1] + doubts[2] + doubts[3]
        cell["rated"], cell["scored"] = True, False
    else:
        state = load(cell["filter"])
        if cell["evidence"]:
            state = step(state, item)
        x = plus(logs(state), load(pending["logs"]))
        top = max(max(x[0], x[1]), max(x[2], x[3]))
        state = normalised((exp(x[0] - top), exp(x[1] - top), exp(x[2] - top), exp(x[3] - top)))
        cell["scored"] |= pending["scored"]
    store(cell["filter"], state)
    cell["evidence"] += pending["records"]


@helper
def _open(pending: Any) -> None:
    store(pending["logs"], (0.0, 0.0, 0.0, 0.0))
    store(pending["ratings"], (0.0, 0.0, 0.0, 0.0))
    pending["misses"], pending["tries"], pending["records"] = 0.0, 0.0, 0
    pending["open"], pending["scored"], pending["rated"] = True, False, False


@kernel
def absorb(
    records: Rows,
    items: Rows,
    questions: Rows,
    starts: NDArray[np.int64],
    members: NDArray[np.int64],
    known: Rows,
    tallies: NDArray[np.float64],
    touches: Rows,
) -> tuple[Rows, int]:
    """Advance the `known` cells and the `tallies` over records in time order.

    Returns the new cells and the time of the last record that counted. Fills `touches` unless it is empty.
    """
    room = len(known)
    for index in range(len(records)):
        first, end = _span(records[index], starts)
        room += end - first
    room = min(room, len(items))
    cells, pending = np.zeros(room, CELL), np.zeros(room, _PENDING)
    opened, place = np.zeros(room, np.int64), np.zeros(len(items), np.int64)  # `place` counts from 1.
    for index in range(len(known)):
        cells[index] = known[index]
        place[known[index]["item"]] = index + 1
    used, touched, last_at = len(known), 0, -(2**63)

    start = 0
    while start < len(records):
        stop, open_count = start, 0
        while stop < len(records) and records[stop]["at"] == records[start]["at"]:
            record = records[stop]
            first, end = _span(record, starts)
            for member in range(first, end):
                item = members[member]
                if not place[item]:
                    store(cells[used]["filter"], load(items[item]["prior"]))
                    cells[used]["item"], cells[used]["doubt"] = item, _FIRST_DOUBT
                    used += 1
                    place[item] = used
                gathered = pending[place[item] - 1]
                if not gathered["open"]:
                    _open(gathered)
                    opened[open_count] = place[item] - 1
                    open_count += 1
                if end - first == 1 and record["score"] >= 0:
                    gathered["misses"] += 1 - record["score"]
                    gathered["tries"] += 1
            stop += 1
        # Questions on one item come first, to show where this sitting's shared misses belong.
        for index in range(open_count):
            _weigh_doubt(cells[opened[index]], pending[opened[index]])

        first_touch, answers, surplus = touched, 0.0, 0.0
        for index in range(start, stop):
            record = records[index]
            first, end = _span(record, starts)
            question, score = questions[record["question"]], record["score"]
            for member in range(first, end):
                item = members[member]
                cell, gathered = cells[place[item] - 1], pending[place[item] - 1]
                credit, blame = 0.0, 0.0
                if score >= 0:
                    credit, blame = _shares(score, end - first, cell["doubt"])
                    if end - first > 1:
                        gathered["misses"] += blame
                        gathered["tries"] += credit + blame
                    credit, blame = question["weight"] * credit, question["weight"] * blame
                    likelihood = answer_logs(right_chances(items[item], question, 0.0), credit, blame)
                    store(gathered["logs"], plus(load(gathered["logs"]), likelihood))
                    gathered["scored"] = True
                    answers += 1 / (end - first)
                    surplus += (score - items[item]["facility"] - question["facility"]) / (end - first)
                if record["likelihood"][0] >= 0:
                    store(gathered["logs"], plus(load(gathered["logs"]), logs(load(record["likelihood"]))))
                if record["state"] >= 0:
                    gathered["ratings"][record["state"]] += 1
                    gathered["rated"] = True
                if len(touches):
                    touch = touches[touched]
                    touch["record"], touch["sitting"], touch["item"] = index, start, item
                    touch["question"], touch["score"] = record["question"], score
                    touch["credit"], touch["blame"] = credit, blame
                    touch["evidence"], touch["scored_before"] = cell["evidence"], cell["scored"]
                    touch["leads"], touch["opens"] = member == first, gathered["records"] == 0
                    store(touch["before"], load(cell["filter"]))
                    for memory in range(len(MEMORIES)):
                        touch["abilities"][memory] = ability(tallies, memory)
                    touched += 1
                gathered["records"] += 1

        for index in range(open_count):
            cell, gathered = cells[opened[index]], pending[opened[index]]
            _close(cell, gathered, items[cell["item"]])
            gathered["open"] = False
            last_at = records[start]["at"]
        for index in range(first_touch, touched):
            touch = touches[index]
            cell, gathered = cells[place[touch["item"]] - 1], pending[place[touch["item"]] - 1]
            store(touch["after"], load(cell["filter"]))
            touch["scored_after"], touch["overwritten"] = cell["scored"], gathered["rated"]
        if answers:
            for memory in range(len(MEMORIES)):
                # The weight that so many answers would have had, had they come one by one.
                kept = MEMORIES[memory] ** answers
                weight = (1 - kept) / (1 - MEMORIES[memory])
                tallies[2 * memory] = kept * tallies[2 * memory] + weight * surplus / answers
                tallies[2 * memory + 1] = kept * tallies[2 * memory + 1] + weight
        start = stop
    return cells[:used], last_at
