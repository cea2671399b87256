"""A student's mastery as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from app.kit.db.database import chunks
from app.learner.course import STATES
from app.learner.model import Mastery, Overlay, StudentModel

LEVELS = (*STATES, None)  # A level of -1 reads as None.
_TIMES_IN_UTC = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z
# Students times items in one batch of propagations, to bound memory.
_BATCH_CELLS = 50_000


def mastery_in_batches(model: StudentModel, overlays: Sequence[Overlay], *, at: int) -> Iterator[Mastery]:
    for some in chunks(overlays, max(2, _BATCH_CELLS // len(model.items))):
        yield model.mastery(some, at=at)


def mastery_document(model: StudentModel, name: str, overlay: Overlay, *, at: int) -> orjson.Fragment:
    return mastery_documents(model, [name], [overlay], at=at)[0]


def mastery_documents(
    model: StudentModel, names: Sequence[str], overlays: Sequence[Overlay], *, at: int
) -> list[orjson.Fragment]:
    """Each student is serialised at once, because a class's dicts would take several times the memory."""
    batches = mastery_in_batches(model, overlays, at=at)
    students = (_items(model, batch, row) for batch in batches for row in range(len(batch.level)))
    return [
        orjson.Fragment(
            orjson.dumps({"student": name, "exact": model.exact, "items": items}, option=_TIMES_IN_UTC)
        )
        for name, items in zip(names, students, strict=True)
    ]


def _items(model: StudentModel, mastery: Mastery, row: int) -> dict[str, dict[str, Any]]:
    # As a datetime64, the time NEVER is "not a time", which becomes None.
    others = (
        mastery.level,
        mastery.evidence,
        mastery.inferred,
        mastery.expected,
        mastery.last_seen.view("M8[us]"),
        mastery.stale,
    )
    columns = [*mastery.probabilities[row].T.tolist(), *(array[row].tolist() for array in others)]
    return {
        item: {
            "E": e,
            "F": f,
            "A": a,
            "N": n,
            "level": LEVELS[level],
            "evidence": count,
            "inferred": inferred,
            "expected": expected,
            "last_seen": seen,
            "stale": stale,
        }
        for item, e, f, a, n, level, count, inferred, expected, seen, stale in zip(
            model.items, *columns, strict=True
        )
    }
