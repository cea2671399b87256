"""A student's mastery as JSON."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import msgspec
import numpy as np
import orjson

from app.kit.db.database import chunks
from app.learner.course import STATES
from app.learner.model import Mastery, Overlay, StudentModel

LEVELS = np.array([*STATES, None])  # A level of -1 reads as None.
_EPOCH = datetime.fromtimestamp(0, UTC)
# Students times items in one batch of propagations. So few stay in the processor's cache.
_BATCH_CELLS = 20_000


class _Cell(msgspec.Struct, gc=False):
    """`schemas.ItemMastery`. A class has so many that dicts would take longer than the model does."""

    E: float
    F: float
    A: float
    N: float
    level: str | None
    evidence: int
    inferred: bool
    expected: float
    stale: bool
    last_seen: datetime | None


def mastery_document(model: StudentModel, name: str, overlay: Overlay, *, at: int) -> orjson.Fragment:
    return mastery_documents(model, [name], [overlay], at=at)[0]


def mastery_documents(
    model: StudentModel, names: Sequence[str], overlays: Sequence[Overlay], *, at: int
) -> list[orjson.Fragment]:
    """Each student is serialised at once, because a class's objects would take several times the memory."""
    batches = chunks(overlays, max(2, _BATCH_CELLS // len(model.items)))
    students = (cells for some in batches for cells in _cells(model.mastery(some, at=at)))
    documents = (
        {"student": name, "exact": model.exact, "items": dict(zip(model.items, cells, strict=True))}
        for name, cells in zip(names, students, strict=True)
    )
    return [orjson.Fragment(msgspec.json.encode(document)) for document in documents]


def _cells(mastery: Mastery) -> Iterator[Iterator[_Cell]]:
    others = (LEVELS[mastery.level], mastery.evidence, mastery.inferred, mastery.expected, mastery.stale)
    # As a timedelta64, NEVER is "not a time", which becomes None.
    for row, spans in enumerate(mastery.last_seen.view("m8[us]")):
        seen = [None if span is None else _EPOCH + span for span in spans.tolist()]
        yield map(
            _Cell, *mastery.probabilities[row].T.tolist(), *(array[row].tolist() for array in others), seen
        )
