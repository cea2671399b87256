"""A student's mastery as JSON.

A dict for each item would cost several times the propagation itself. So orjson writes all of a
student's probabilities as one flat array, and each comma in it gives way to the text that belongs there.
"""

from collections.abc import Sequence
from functools import lru_cache

import orjson

from app.kit.db.database import chunks
from app.learner.course import STATES
from app.learner.model import Overlay, StudentModel


def mastery_document(model: StudentModel, name: str, overlay: Overlay) -> orjson.Fragment:
    return mastery_documents(model, [name], [overlay])[0]


def mastery_documents(
    model: StudentModel, names: Sequence[str], overlays: Sequence[Overlay]
) -> list[orjson.Fragment]:
    openings = _openings(model.items)
    between = [b',"F":', b',"A":', b',"N":', b""] * len(openings)
    documents = []
    rows = (row for some in chunks(overlays, 256) for row in zip(*model.mastery(some), strict=True))
    for name, (probabilities, levels, counts, inferred) in zip(names, rows, strict=True):
        endings = map(_ending, levels.tolist(), counts.tolist(), inferred.tolist())
        between[3::4] = map(bytes.__add__, endings, (*openings[1:], b"}}"))
        numbers = orjson.dumps(probabilities.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        head = b'{"student":%b,"exact":%b,"items":{' % (orjson.dumps(name), orjson.dumps(model.exact))
        body = (numbers.replace(b",", b"%b") + b"%b") % tuple(between)
        documents.append(orjson.Fragment(head + openings[0][1:] + body))
    return documents


@lru_cache(maxsize=64)
def _openings(items: tuple[str, ...]) -> tuple[bytes, ...]:
    return tuple(b',%b:{"E":' % orjson.dumps(item) for item in items)


@lru_cache(maxsize=4096)
def _ending(level: int, count: int, inferred: bool) -> bytes:
    rest = {"level": STATES[level] if level >= 0 else None, "evidence": count, "inferred": inferred}
    return b"," + orjson.dumps(rest)[1:]
