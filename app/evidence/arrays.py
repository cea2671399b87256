"""Records in the form that the student model takes."""

import hashlib
from collections.abc import Sequence

import numpy as np

from app.courses.compiled import CompiledCourse
from app.evidence.records import Record
from app.learner.records import Records, blank_records


def to_array(compiled: CompiledCourse, records: Sequence[Record]) -> Records:
    """Records that are not in the log, in the student model's form. Each must have its time."""
    _, names, items, scores, states, likelihoods, at, _, *details = (
        zip(*records, strict=True) if records else [()] * 11
    )
    index = compiled.model.question_index
    return fill_array(
        compiled, at, [index.get(name, -1) for name in names], items, scores, states, likelihoods, *details
    )


def fill_array(
    compiled: CompiledCourse,
    at: Sequence[int],
    question_places: Sequence[int],
    items: Sequence[str | None],
    scores: Sequence[float | None],
    states: Sequence[int | None],
    likelihoods: Sequence[Sequence[float] | None],
    attempts: Sequence[str | None],
    points: Sequence[float | None],
    hints: Sequence[int | None],
) -> Records:
    index = compiled.model.item_index
    records = blank_records(len(at))
    records["at"] = at
    records["question"] = question_places
    records["score"] = np.array(scores, dtype=np.float64)  # None becomes NaN
    # Most of the other fields are absent from every record, and are then left blank.
    if any(items):
        records["item"] = [index.get(item or "", -1) for item in items]
        records["state"] = [-1 if state is None else state for state in states]
    if any(attempts):
        hashes = {attempt: _hash(attempt) if attempt else 0 for attempt in set(attempts)}
        records["attempt"] = list(map(hashes.__getitem__, attempts))
    if any(points):
        records["points"] = [available or 1 for available in points]
    if any(hints):
        records["hints"] = [taken or 0 for taken in hints]
    for place, likelihood in enumerate(likelihoods if any(likelihoods) else ()):
        if likelihood is not None:
            # Only the ratios matter, and at this scale no product of them overflows.
            records["likelihood"][place] = np.divide(likelihood, max(likelihood))
    return records


def _hash(attempt: str) -> int:
    """63 bits that are the same in every process, since overlays store them."""
    return int.from_bytes(hashlib.blake2b(attempt.encode(), digest_size=8).digest()) >> 1
