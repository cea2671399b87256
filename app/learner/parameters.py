"""What calibration can learn: the defaults, the arrays that kernels read, and the form that is stored."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.course import Item

FORMAT = 1

Rows = NDArray[np.void]

# How much of each ability tally outlasts one more answer: the long run, the last few weeks, and today's form.
MEMORIES = (0.998, 0.95, 0.65)
# Each tally starts with this many average answers, so that the first few do not swing it.
AVERAGE_ANSWERS = (8.0, 4.0, 1.0)

ITEM = np.dtype(
    [
        ("prior", "f8", (4,)),
        ("logits", "f8", (4,)),  # Of a right answer in each state. They never rise from E to N.
        ("difficulty", "f8"),  # Taken off the logits.
        ("learning", "f8", (3,)),  # The chance, between sittings, of F -> E, A -> F and N -> A.
        ("forgetting", "f8", (3,)),  # And of E -> F, F -> A and A -> N.
        ("sensitivity", "f8"),  # How far general ability helps.
        ("facility", "f8"),  # The class's mean score, against which ability is measured.
        ("strength", "f8"),  # Of the item's prerequisites: 0 for none, 1 by default.
    ]
)
# A question adjusts its item's figures, so a new question needs none of its own.
QUESTION = np.dtype(
    [
        ("difficulty", "f8"),
        ("discrimination", "f8"),  # Multiplies the logits.
        ("weight", "f8"),  # How many answers one answer counts for.
        ("sensitivity", "f8"),
        ("facility", "f8"),
    ]
)
ABILITY = np.dtype(
    [
        ("shift", "f8", (len(MEMORIES),)),  # Added to the logits, for each unit of each tally.
        ("lean", "f8"),  # How far ability moves the state of an item.
        ("fade", "f8"),  # How fast the item's own evidence takes over from that.
    ]
)

_RIGHT = np.array([0.93, 0.75, 0.40, 0.15])
DEFAULT_ITEM = np.array(
    [((0.25,) * 4, np.log(_RIGHT / (1 - _RIGHT)), 0, (0.07,) * 3, (0.04,) * 3, 1, _RIGHT.mean(), 1)], ITEM
)
DEFAULT_QUESTION = np.array([(0, 1, 1, 1, 0)], QUESTION)
DEFAULT_ABILITY = np.zeros(1, ABILITY)


class Parameters(NamedTuple):
    """`items` and `questions` end with one extra row, for whatever calibration has not met."""

    items: Rows
    questions: Rows
    ability: Rows


def read_parameters(
    stored: Mapping[str, Any] | None, *, items: Sequence[Item], questions: Sequence[str]
) -> Parameters:
    """An item keeps its figures when the course changes, but not the strength of former prerequisites."""
    if not stored:
        return Parameters(
            DEFAULT_ITEM.repeat(len(items) + 1), DEFAULT_QUESTION.repeat(len(questions) + 1), DEFAULT_ABILITY
        )
    rows = _read_rows(stored["items"], [item.id for item in items], other=stored["other_item"], dtype=ITEM)
    fitted_with = stored["prerequisites"]
    for place, item in enumerate(items):
        if set(item.prerequisites) != set(fitted_with.get(item.id, ())):
            rows["strength"][place] = rows["strength"][-1]
    return Parameters(
        rows,
        _read_rows(stored["questions"], questions, other=stored["other_question"], dtype=QUESTION),
        np.array(stored["ability"], dtype=float).view(ABILITY),
    )


def write_parameters(
    parameters: Parameters, *, items: Sequence[Item], questions: Sequence[str], replace_tables: bool
) -> dict[str, Any]:
    """JSON data keyed by id, in which each row is a flat list in the order of its dtype."""
    experts = [place for place, item in enumerate(items) if item.table is not None]
    rows = parameters.items.copy()
    if not replace_tables:
        # These priors were not learned, and must not outlive their tables.
        rows["prior"][experts] = rows["prior"][-1]
    item_rows, question_rows, ability = (
        as_floats(part).round(6).tolist() for part in (rows, *parameters[1:])
    )
    return {
        "format": FORMAT,
        "ability": ability[0],
        "items": _write_rows(item_rows, [item.id for item in items]),
        "other_item": item_rows[-1],
        "questions": _write_rows(question_rows, questions),
        "other_question": question_rows[-1],
        "prerequisites": {item.id: sorted(item.prerequisites) for item in items if item.prerequisites},
        "overruled": {items[place].id: _table_digest(items[place]) for place in experts if replace_tables},
    }


def check_format(stored: Mapping[str, Any] | None) -> None:
    if stored and stored["format"] != FORMAT:
        raise ValueError(f"the calibration has format {stored['format']}, which needs a later release")


def without_overruled_tables(items: Sequence[Item], stored: Mapping[str, Any] | None) -> list[Item]:
    """A table that the expert has changed since the calibration counts again."""
    overruled = stored["overruled"] if stored else {}
    return [
        Item(item.id, item.prerequisites)
        if item.id in overruled and overruled[item.id] == _table_digest(item)
        else item
        for item in items
    ]


def as_floats(rows: Rows) -> NDArray[np.float64]:
    return rows.view(np.float64).reshape(len(rows), -1)


def _read_rows(
    stored: Mapping[str, list[float]], ids: Sequence[str], *, other: list[float], dtype: np.dtype[np.void]
) -> Rows:
    return np.array([*(stored.get(name, other) for name in ids), other], dtype=float).view(dtype)[:, 0].copy()


def _write_rows(rows: list[list[float]], ids: Sequence[str]) -> dict[str, list[float]]:
    return {name: row for name, row in zip(ids, rows[:-1], strict=True) if row != rows[-1]}


def _table_digest(item: Item) -> str:
    return hashlib.sha256(np.array(item.table, dtype="<f8").tobytes()).hexdigest()[:16]
