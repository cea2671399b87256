"""A whole calibration: fit without some students, predict those, and then fit to everybody."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.learner.conditional_tables import Floats
from app.learner.course import Item
from app.learner.fitting.accuracy import log_losses
from app.learner.fitting.descent import Descent, History, Progress, affordable, part
from app.learner.fitting.strengths import learn_strengths, with_strengths
from app.learner.model import StudentModel, build_model
from app.learner.parameters import Parameters, write_parameters
from app.learner.records import Records, time_order

FOLDS = 5
# Folds are held out in turn until the check has seen this many students, or this many answers.
_ENOUGH_STUDENTS, _ENOUGH_ANSWERS = 40, 10_000
# Propagation is what makes a wide course slow to fit, so each pass through the network is held to a budget,
# in `StudentModel.propagation_cost`. Fitting then skips propagations, and checks use fewer students.
_FITTING_BUDGET, _STRENGTHS_BUDGET, _CHECKING_BUDGET = 15e6, 4e6, 12e6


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
    items = sorted(items, key=lambda item: item.id)
    fitted = [Item(item.id, item.prerequisites) for item in items] if replace_tables else items
    model = build_model(fitted, questions)
    students, folds = _students(model, records)
    checked = _folds_to_check(students, folds)

    def store(parameters: Parameters) -> dict[str, Any]:
        return write_parameters(
            parameters, items=items, questions=model.questions, replace_tables=replace_tables
        )

    share = 1 / len(checked)
    stride = 1 + int(sum(student.cost(model) for student in students) / (share * _FITTING_BUDGET))
    checks, strengths, rows = {}, [], []
    for turn, fold in enumerate(checked):
        stretch = part(progress, 0.8 * share * turn, 0.8 * share * (turn + 1))
        taught = [student for student, own in zip(students, folds, strict=True) if own != fold]
        held_out = [student for student, own in zip(students, folds, strict=True) if own == fold]
        parameters, taught = fit(model, taught, stride=stride, share=share, progress=part(stretch, 0, 0.8))
        strengths.append(parameters.items["strength"])
        checks[str(fold)] = store(parameters)
        before = build_model(items, questions, current and current["checks"].get(str(fold), current))
        after = build_model(items, questions, checks[str(fold)])
        tested = affordable(model, held_out, budget=share * _CHECKING_BUDGET)
        for count, own in enumerate((student.records for student in tested), 1):
            rows.append(np.stack([own["score"], before.replay(own), after.replay(own)])[:, own["score"] >= 0])
            stretch(0.8 + 0.2 * count / len(tested))

    # What the network says is costly, and hardly changes with a fifth more students, so it is kept.
    everybody = [*taught, *(student.under(after, stride=stride) for student in held_out)]
    descent = Descent.prepare(model, everybody)
    free = descent.run(everybody, progress=part(progress, 0.85, 1))
    parameters = with_strengths(model, descent.coding.decode(free), np.mean(strengths, axis=0))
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
    students: Sequence[History],
    *,
    stride: int = 1,
    share: float = 1,
    progress: Progress = lambda _: None,
) -> tuple[Parameters, list[History]]:
    """Parameters for the uncalibrated `model`, and the students with what their network says of them."""
    descent = Descent.prepare(model, students)
    if not model.structure.linked.any():
        return descent.coding.decode(descent.run(students, progress=progress)), list(students)

    free = descent.run(students, effort=0.5, progress=part(progress, 0, 0.15))
    strengths = learn_strengths(
        descent, students, free=free, budget=share * _STRENGTHS_BUDGET, progress=part(progress, 0.15, 0.45)
    )
    networked = model.with_parameters(with_strengths(model, descent.coding.decode(free), strengths))
    supported = []
    for student in students:
        supported.append(student.under(networked, stride=stride))
        progress(0.45 + 0.4 * len(supported) / len(students))
    free = descent.run(supported, start=free, effort=0.6, progress=part(progress, 0.85, 1))
    return with_strengths(model, descent.coding.decode(free), strengths), supported


def _students(model: StudentModel, records: Mapping[str, Records]) -> tuple[list[History], list[int]]:
    """Those with answers, shuffled by a hash of their ids, and the fold of each."""
    students, folds = [], []
    for digest, name in sorted((hashlib.sha256(name.encode()).digest(), name) for name in records):
        counted = records[name].compress(model.widths(records[name]) > 0)
        student = History.unsupported(model, counted.take(time_order(counted)))
        if _answers(student):
            students.append(student)
            folds.append(int.from_bytes(digest[-4:]) % FOLDS)
    return students, folds


def _folds_to_check(students: Sequence[History], folds: Sequence[int]) -> list[int]:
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


def _answers(student: History) -> int:
    return int((student.records["score"] >= 0).sum())
