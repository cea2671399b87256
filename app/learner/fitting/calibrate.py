"""A whole calibration: fit without some students, predict those, and then fit to everybody."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.learner.course import Item
from app.learner.fitting.accuracy import log_losses
from app.learner.fitting.descent import Descent, Progress, Student, part
from app.learner.fitting.strengths import learn_strengths, with_strengths
from app.learner.model import StudentModel, build_model
from app.learner.parameters import Parameters, write_parameters
from app.learner.records import Records, time_order
from app.learner.tables import Floats

FOLDS = 5
# Folds are held out in turn until the check has seen this many students, or this many answers.
_ENOUGH_STUDENTS, _ENOUGH_ANSWERS = 40, 10_000


class TooLittleEvidence(ValueError):
    """Too few students have answers for some of them to be held out."""


@dataclass(frozen=True)
class Calibration:
    parameters: dict[str, Any]  # For `build_model`.
    students: int
    answers: int
    held_out_students: int
    # The held-out answers, and what was expected of them before and after.
    scores: Floats
    before: Floats
    after: Floats

    @property
    def better(self) -> bool:
        return bool(log_losses(self.scores, self.after).sum() < log_losses(self.scores, self.before).sum())


def calibrate(
    items: Sequence[Item],
    questions: Mapping[str, Sequence[str]],
    records: Mapping[str, Records],
    *,
    current: Mapping[str, Any] | None = None,
    replace_tables: bool = False,
    progress: Progress = lambda _: None,
) -> Calibration:
    """Fit a course to its students' records, and compare the fit with the `current` parameters.

    A student's fold follows from their id alone, and the fits without each fold are kept with the
    parameters. A later calibration is compared with those, because the current parameters themselves have
    seen the held-out students, and would always seem better.
    """
    overruled = [item for item in items if replace_tables and item.table is not None]
    model = build_model(
        [Item(item.id, item.prerequisites) for item in items] if overruled else items, questions
    )
    students, folds = _students(model, records)
    checked = _folds_to_check(students, folds)

    def store(parameters: Parameters) -> dict[str, Any]:
        return write_parameters(parameters, items=model.items, questions=model.questions, overruled=overruled)

    checks, strengths, rows = {}, [], []
    for turn, fold in enumerate(checked):
        stretch = part(progress, turn / (len(checked) + 0.7), (turn + 1) / (len(checked) + 0.7))
        taught = [student for student, own in zip(students, folds, strict=True) if own != fold]
        parameters = fit(model, taught, progress=part(stretch, 0, 0.9))
        strengths.append(parameters.items["strength"])
        checks[str(fold)] = store(parameters)
        before = build_model(items, questions, current and current["checks"].get(str(fold), current))
        after = build_model(items, questions, checks[str(fold)])
        held_out = [student.records for student, own in zip(students, folds, strict=True) if own == fold]
        for count, own in enumerate(held_out, 1):
            rows.append(np.stack([own["score"], before.replay(own), after.replay(own)])[:, own["score"] >= 0])
            stretch(0.9 + 0.1 * count / len(held_out))

    last = part(progress, len(checked) / (len(checked) + 0.7), 1)
    parameters = fit(model, students, strengths=np.mean(strengths, axis=0), progress=last)
    scores, before_scores, after_scores = np.concatenate(rows, axis=1)
    return Calibration(
        parameters=store(parameters) | {"checks": checks},
        students=len(students),
        answers=sum(map(_answers, students)),
        held_out_students=len(rows),
        scores=scores,
        before=before_scores,
        after=after_scores,
    )


def fit(
    model: StudentModel,
    students: Sequence[Student],
    *,
    strengths: Floats | None = None,
    progress: Progress = lambda _: None,
) -> Parameters:
    """Parameters for the uncalibrated `model`. The strengths of prerequisites are learned unless given."""
    descent = Descent.prepare(model, students)
    if not model.structure.linked.any():
        return descent.coding.decode(descent.run(students, progress=progress))

    free = descent.run(students, effort=0.6, progress=part(progress, 0, 0.15))
    if strengths is None:
        strengths = learn_strengths(descent, students, free=free, progress=part(progress, 0.15, 0.6))
    networked = model.with_parameters(with_strengths(model, descent.coding.decode(free), strengths))
    supported = []
    for student in students:
        supported.append(student.under(networked))
        progress(0.6 + 0.25 * len(supported) / len(students))
    free = descent.run(supported, start=free, effort=0.6, progress=part(progress, 0.85, 1))
    return with_strengths(model, descent.coding.decode(free), strengths)


def _students(model: StudentModel, records: Mapping[str, Records]) -> tuple[list[Student], list[int]]:
    """Those with answers, shuffled by a hash of their ids, and the fold of each."""
    students, folds = [], []
    for digest, name in sorted((hashlib.sha256(name.encode()).digest(), name) for name in records):
        counted = records[name].compress(model.widths(records[name]) > 0)
        student = Student.unsupported(model, counted.take(time_order(counted)))
        if _answers(student):
            students.append(student)
            folds.append(int.from_bytes(digest[-4:]) % FOLDS)
    return students, folds


def _folds_to_check(students: Sequence[Student], folds: Sequence[int]) -> list[int]:
    present = sorted(set(folds))
    if len(present) < 2:
        raise TooLittleEvidence(
            f"Only {len(students)} student{' has' if len(students) == 1 else 's have'} answers on mapped "
            "questions, which is too few to check a calibration on students it has not seen."
        )
    held_out = np.cumsum(np.bincount(folds)[present])
    answers = np.cumsum(np.bincount(folds, [_answers(student) for student in students])[present])
    lacking = (held_out < _ENOUGH_STUDENTS) & (answers < _ENOUGH_ANSWERS)
    return present[: lacking.sum() + 1]


def _answers(student: Student) -> int:
    return int((student.records["score"] >= 0).sum())
