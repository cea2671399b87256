"""A student's mastery as JSON."""

from collections.abc import Sequence

import orjson

from app.kit.db.database import chunks
from app.learner.course import STATES
from app.learner.model import Overlay, StudentModel

LEVELS = (*STATES, None)  # A level of -1 reads as None.


def mastery_document(model: StudentModel, name: str, overlay: Overlay) -> orjson.Fragment:
    return mastery_documents(model, [name], [overlay])[0]


def mastery_documents(
    model: StudentModel, names: Sequence[str], overlays: Sequence[Overlay]
) -> list[orjson.Fragment]:
    """Each student is serialised at once, because a class's dicts would take several times the memory."""
    documents = []
    rows = (row for some in chunks(overlays, 256) for row in zip(*model.mastery(some), strict=True))
    for name, (probabilities, *others) in zip(names, rows, strict=True):
        columns = (column.tolist() for column in (*probabilities.T, *others))
        items = {
            item: {
                "E": e,
                "F": f,
                "A": a,
                "N": n,
                "level": LEVELS[level],
                "evidence": count,
                "inferred": flag,
            }
            for item, e, f, a, n, level, count, flag in zip(model.items, *columns, strict=True)
        }
        documents.append(
            orjson.Fragment(orjson.dumps({"student": name, "exact": model.exact, "items": items}))
        )
    return documents
