"""Evidence over time: each sitting discounts a cell's tally, and adds its own answers to it.

A score enters only the tally's marks, and a cell reads nothing but its own item's records. So a right answer
in place of a wrong one can never lower the cell, however long ago it was given.
"""

from math import exp, log1p, sqrt
from typing import Any

import numpy as np

from app.inference.jit import bare_helper, kernel
from app.learner.overlay import ASKED, CELL, HEAD, INFORMATION, MARKS, NEVER, WEIGHT
from app.learner.parameters import ANCHORS, DAY, LAST_SITTINGS, Indices, Parameters, Rows, age, class_level
from app.learner.vectors import Vector, affine, load, normalised, plus, store, times, total

# One answer's bearing on one item, for replay and calibration.
TOUCH = np.dtype(
    [
        ("head", HEAD),  # Before the sitting,
        ("cell", CELL),  # and likewise.
        ("record", "i8"),
        ("link", "i8"),
        ("day", "i8"),
        ("section", "i8"),
        ("repeats", "i8"),  # The student's answers to this question in earlier sittings.
        ("score", "f8"),
        ("weight", "f8"),
    ]
)

# Students learn, so each new sitting leaves the earlier ones this much of their weight.
_KEPT_PER_SITTING = 0.8
# They also change between sittings: weight falls by this many logs for each unit of age.
_LOST_PER_AGE = 1.0
_MOST_WEIGHT = 40.0
# The marks of one record go together, so ten of them say about as much as five answers.
_MARK_CORRELATION = 0.12
_REPEAT_WEIGHT = 0.6
# Once a later sitting follows it, a rating counts as this many answers.
_RATING_WEIGHT = 5.0
_EVEN_VARIANCE = float(np.var(ANCHORS))
# About the variance of a cell around its student's ability. It limits what one cell can say of that.
_CELL_VARIANCE = 0.25
# For predictions: how much of a student's form, and of a cell's lasting sums, outlasts one more turn.
_FORM_MEMORY, _LASTING_MEMORY = 0.95, 0.97
_RIGHT_FROM, _WRONG_UP_TO = 0.75, 0.25


@bare_helper
def sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-min(max(logit, -7.0), 7.0)))


@bare_helper
def class_logit(cell: Any, parameters: Parameters, sittings: int) -> float:
    """Where a typical classmate would stand after this many sittings, and the cell's gaps between them."""
    growth = parameters.items[cell["item"]]["growth"] * log1p(sittings)
    return cell["level"] + growth - parameters.course[0]["forgetting"] * cell["age"]  # type: ignore[no-any-return]


@bare_helper
def ability_share(cell: Any) -> Vector:
    """What the cell adds to the student's tally."""
    tally = load(cell["tally"])
    return affine(tally, 1 / (1 + _CELL_VARIANCE * tally[INFORMATION]), 0.0)


@bare_helper
def _add(cell: Any, marks: float, misses: float, usual: float) -> None:
    weight = marks + misses
    tally = plus(load(cell["tally"]), (weight, marks, weight * usual, weight * usual * (1 - usual)))
    store(cell["tally"], tally)


@bare_helper
def _count_observed_as_answers(cell: Any, parameters: Parameters) -> None:
    """The narrower a rating or a likelihood is, the more answers it is worth."""
    belief = normalised(load(cell["observed"]))
    mean = total(times(belief, ANCHORS))
    variance = total(times(belief, times(ANCHORS, ANCHORS))) - mean**2
    weight = _RATING_WEIGHT * (1 - variance / _EVEN_VARIANCE)
    if weight > 1e-9:
        usual = sigmoid(class_logit(cell, parameters, cell["sittings"]))
        _add(cell, weight * mean, weight * (1 - mean), usual)


@bare_helper
def _open(cell: Any, parameters: Parameters, at: int, level: float, kept: float) -> None:
    """Begin a sitting on the cell."""
    if cell["evidence"]:
        _count_observed_as_answers(cell, parameters)
        gap = age(at // DAY - cell["last_seen"] // DAY)
        cell["age"] += gap
        kept = min(kept * exp(-_LOST_PER_AGE * gap), _MOST_WEIGHT / cell["tally"][WEIGHT])
        store(cell["tally"], affine(load(cell["tally"]), kept, 0.0))
    store(cell["observed"], (1.0, 1.0, 1.0, 1.0))
    cell["level"], cell["answers"], cell["ratings"] = level, 0, 0
    cell["lasting"][0] *= _LASTING_MEMORY
    cell["lasting"][1] *= _LASTING_MEMORY
    tally, usual_misses = load(cell["tally"]), 1 - sigmoid(class_logit(cell, parameters, cell["sittings"]))
    cell["misses"] = (tally[WEIGHT] - tally[MARKS] + usual_misses) / (tally[WEIGHT] + 1)


@bare_helper
def _weight(record: Any, link: Any, width: int, repeats: int) -> float:
    points = 1 + max(0.0, record["points"] - 1) * (1 - link["all_or_nothing"])
    weight = points / (1 + _MARK_CORRELATION * (points - 1)) / sqrt(width) / (1 + record["hints"])
    return weight * _REPEAT_WEIGHT if repeats else weight  # type: ignore[no-any-return]


@bare_helper
def _extend_run(cell: Any, record: Any) -> None:
    """A sitting's answers have no order, so one with mixed marks is in no run."""
    at, score = record["at"], record["score"]
    sign = 1 if score >= _RIGHT_FROM else -1 if score <= _WRONG_UP_TO else 0
    step = sign * (2 if record["points"] >= 2 else 1)
    if sign * cell["run"] > 0:
        cell["run"] += step
    elif sign and not cell["answers"]:
        cell["run"], cell["run_after"] = step, cell["last_seen"]
    else:
        cell["run"], cell["run_after"] = 0, at


@bare_helper
def _answer(cell: Any, parameters: Parameters, record: Any, link: Any, width: int, repeats: int) -> float:
    """Add a score to the tally. Returns how far it was above a typical classmate's."""
    cell["sittings"] += not cell["answers"]
    level = class_logit(cell, parameters, cell["sittings"] - 1)
    familiarity = parameters.course[0]["familiarity"] * log1p(repeats)
    usual = sigmoid(level + link["ease"] + link["stated_ease"] + familiarity)
    with_luck = link["luck"] + (1 - link["luck"]) * usual
    # A right answer counts less where it may be a guess.
    credit = (1 - link["luck"]) * usual / with_luck
    # On a question of several items, a miss counts less against one that the student usually gets right.
    blame = min(1.0, cell["misses"] / (1 - sigmoid(level))) if width > 1 else 1.0
    weight, score = _weight(record, link, width, repeats), record["score"]
    _add(cell, weight * credit * score, weight * blame * (1 - score), usual)
    cell["lasting"][0] += score - with_luck
    cell["lasting"][1] += with_luck * (1 - with_luck)
    _extend_run(cell, record)
    cell["answers"] += 1
    cell["surprise"] += (score - with_luck - cell["surprise"]) / cell["answers"]
    return score - with_luck  # type: ignore[no-any-return]


@bare_helper
def _observe(cell: Any, record: Any) -> None:
    """A likelihood multiplies. A rating replaces all that came before, and ratings that conflict share."""
    if record["state"] < 0:
        given = load(record["likelihood"])
        product = times(load(cell["observed"]), given)
        store(cell["observed"], normalised(product if total(product) > 0 else given))
        return
    if not cell["ratings"]:
        store(cell["tally"], (0.0, 0.0, 0.0, 0.0))
        store(cell["observed"], (0.0, 0.0, 0.0, 0.0))
    cell["observed"][record["state"]] += 1
    cell["ratings"], cell["rated"], cell["run"], cell["run_after"] = 1, 1, 0, record["at"]


@bare_helper
def _note_form(head: Any, surprise: float, answers: int) -> None:
    head["form"] += (1 - _FORM_MEMORY**answers) * (surprise - head["form"])
    for back in range(LAST_SITTINGS - 1, 0, -1):
        head["surprises"][back] = head["surprises"][back - 1]
    head["surprises"][0] = surprise


@bare_helper
def _links(record: Any, starts: Indices) -> tuple[int, int]:
    """Where the record's links start and end. Each item has one of its own, the last item first."""
    row = len(starts) - 2 - record["item"] if record["item"] >= 0 else record["question"]
    return starts[row], starts[row + 1]


@kernel
def absorb(
    records: Rows,
    sections: Indices,
    parameters: Parameters,
    starts: Indices,
    heads: Rows,
    known: Rows,
    asked: Rows,
    touches: Rows,
) -> tuple[Rows, Rows]:
    """Advance a student over records that come in order, and of which none is held.

    `sections` has the student's section at each record. The one row of `heads` is changed in place, and the
    new cells and ASKED rows are returned. `touches` is filled unless it is empty.
    """
    head, items = heads[0], len(parameters.items) - 1
    room = len(known)
    for record in records:
        first, end = _links(record, starts)
        room += end - first
    cells, questions = np.zeros(min(room, items), CELL), np.zeros(len(asked) + len(records), ASKED)
    # Each item's row in `cells`, and each question's in `questions`, counted from 1.
    cell_of, row_of = np.zeros(items, np.int32), np.zeros(len(starts), np.int32)
    for row in range(len(known)):
        cells[row], cell_of[known[row]["item"]] = known[row], row + 1
    for row in range(len(asked)):
        questions[row], row_of[asked[row]["question"]] = asked[row], row + 1
    cell_count, question_count, touched = len(known), len(asked), 0

    start = 0
    while start < len(records):
        at, stop = records[start]["at"], start
        # First meet the sitting's items and questions, and note how things stand before it.
        while stop < len(records) and records[stop]["at"] == at:
            record = records[stop]
            first, end = _links(record, starts)
            question, repeats = record["question"], 0
            if record["item"] < 0:
                if not row_of[question]:
                    questions[question_count]["question"] = question
                    question_count += 1
                    row_of[question] = question_count
                repeats = questions[row_of[question] - 1]["times"]
            for link in range(first, end):
                item = parameters.links[link]["item"]
                if not cell_of[item]:
                    begin_cell(
                        cells[cell_count], item, class_level(parameters, item, sections[stop], at // DAY)
                    )
                    cell_count += 1
                    cell_of[item] = cell_count
                if len(touches) and record["score"] >= 0:
                    touch = touches[touched]
                    touch["head"], touch["cell"] = head, cells[cell_of[item] - 1]
                    touch["record"], touch["link"], touch["day"] = stop, link, at // DAY
                    touch["section"], touch["repeats"], touch["score"] = (
                        sections[stop],
                        repeats,
                        record["score"],
                    )
                    touch["weight"] = _weight(record, parameters.links[link], end - first, repeats)
                    touched += 1
            stop += 1

        answers, surprise = 0, 0.0
        for place in range(start, stop):
            record = records[place]
            first, end = _links(record, starts)
            width, scored, repeats = end - first, record["score"] >= 0, 0
            if record["item"] < 0:
                repeats = questions[row_of[record["question"]] - 1]["times"]
                questions[row_of[record["question"]] - 1]["times"] += 1
            answers += scored
            for link in range(first, end):
                item = parameters.links[link]["item"]
                cell = cells[cell_of[item] - 1]
                before = ability_share(cell)
                if cell["last_seen"] != at:
                    level = class_level(parameters, item, sections[place], at // DAY)
                    _open(cell, parameters, at, level, _KEPT_PER_SITTING ** (1 / width))
                if scored:
                    surprise += (
                        _answer(cell, parameters, record, parameters.links[link], width, repeats) / width
                    )
                else:
                    _observe(cell, record)
                cell["last_seen"] = at
                cell["evidence"] += 1
                change = plus(ability_share(cell), affine(before, -1.0, 0.0))
                store(head["tally"], plus(load(head["tally"]), change))

        if answers:
            _note_form(head, surprise / answers, answers)
        head["last_at"], start = at, stop
    return cells[:cell_count], questions[:question_count]


@bare_helper
def begin_cell(cell: Any, item: int, level: float) -> None:
    """Make a row of zeros the cell of an item without records."""
    cell["item"], cell["level"], cell["last_seen"], cell["run_after"] = item, level, NEVER, NEVER
    store(cell["observed"], (1.0, 1.0, 1.0, 1.0))
