"""Stochastic gradient descent on the loss of predicting each student's next answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.learner.conditional_tables import Floats
from app.learner.filters import TOUCH
from app.learner.fitting.coding import Coding
from app.learner.fitting.gradient import gradient
from app.learner.model import StudentModel
from app.learner.parameters import Parameters, Rows
from app.learner.records import Records
from app.learner.replay import propagation_points

Progress = Callable[[float], None]

_LEAST_STEPS, _STEPS, _PASSES, _LEAST_PASSES = 100, 400, 40, 6
_BATCHES, _LEAST_BATCH, _MOST_BATCH = 16, 1_500, 20_000  # The sizes count touches.
_RATE = 0.15
# Roughly what one answer tells of one free number, as a precision.
_INFORMATION = 0.13
# A question's mean score starts from this many answers at its item's, and an item's from the course's.
_FACILITY_ANSWERS = 5


@dataclass(frozen=True, slots=True)
class History:
    records: Records  # In time order.
    supports: Floats  # What the network says at each touch. It is held while the other parameters move.

    @classmethod
    def unsupported(cls, model: StudentModel, records: Records) -> "History":
        return cls(records, np.ones((model.widths(records).sum(), 4)))

    def under(self, model: StudentModel, *, stride: int = 1) -> "History":
        return History(self.records, model.supports(model.trace(self.records), reuse=True, stride=stride))

    def cost(self, model: StudentModel) -> int:
        """Of following the student through the network, in `StudentModel.propagation_cost`."""
        return model.propagation_cost * int(propagation_points(model.trace(self.records), reuse=True)[-1] + 1)


def affordable(model: StudentModel, students: Sequence[History], *, budget: float) -> Sequence[History]:
    """The first students, until they have cost `budget`."""
    spent = np.cumsum([student.cost(model) for student in students])
    return students[: int(spent.searchsorted(budget)) + 1]


def part(progress: Progress, start: float, stop: float) -> Progress:
    """Progress through one stretch of a longer task."""
    return lambda fraction: progress(start + (stop - start) * fraction)


def trace(model: StudentModel, parameters: Parameters, students: Sequence[History]) -> tuple[Rows, Floats]:
    """The touches and supports of several students, end to end."""
    model = replace(model, parameters=parameters)  # A trace does not read the network.
    supports = np.concatenate([student.supports for student in students])
    touches, start = np.empty(len(supports), TOUCH), 0
    for student in students:
        model.trace(student.records, out=touches[start : start + len(student.supports)])
        start += len(student.supports)
    return touches, supports


@dataclass(frozen=True)
class Descent:
    model: StudentModel
    coding: Coding
    answers: Floats  # For each free number.

    @classmethod
    def prepare(cls, model: StudentModel, students: Sequence[History]) -> "Descent":
        """Count the answers, and with them the mean scores against which ability is measured."""
        items, questions = model.parameters.items.copy(), model.parameters.questions.copy()
        touches = [model.trace(student.records) for student in students]
        item, question, score = (
            np.concatenate([rows[field] for rows in touches]) for field in ("item", "question", "score")
        )
        item, question, score = (column[score >= 0] for column in (item, question % len(questions), score))
        of_items = np.bincount(item, minlength=len(items)).astype(float)
        of_questions = np.bincount(question, minlength=len(questions)).astype(float)
        surplus = np.bincount(item, score - score.mean(), len(items))
        items["facility"] = score.mean() + surplus / (of_items + _FACILITY_ANSWERS)
        surplus = np.bincount(question, score - items["facility"][item], len(questions))
        questions["facility"][:-1] = (surplus / (of_questions + _FACILITY_ANSWERS))[:-1]
        coding = Coding(
            fixed=Parameters(items, questions, model.parameters.ability),
            items=np.flatnonzero(of_items),
            questions=np.flatnonzero(of_questions[:-1]),
            given_priors=np.array(list(model.structure.expert_tables), dtype=np.intp),
        )
        return cls(model, coding, coding.answers(of_items=of_items, of_questions=of_questions))

    def run(
        self,
        students: Sequence[History],
        *,
        start: Floats | None = None,
        effort: float = 1.0,
        shared_only: bool = False,
        progress: Progress = lambda _: None,
    ) -> Floats:
        """The fitted free numbers, by Adam. The seed is fixed, so the same evidence gives the same fit.

        Each step is taken from a point scattered about as widely as the numbers are uncertain. That is
        variational inference on the cheap: it predicts better than the single most probable point.
        """
        rng = np.random.default_rng(0)
        spreads = self.coding.spreads()
        scatter = 1 / np.sqrt(spreads**-2 + _INFORMATION * self.answers)
        rates = _RATE * np.minimum(1, 2 * spreads) * (np.isinf(self.answers) if shared_only else 1)
        size = sum(len(student.supports) for student in students)
        batches = int(min(len(students), max(1, min(_BATCHES, size // _LEAST_BATCH), size // _MOST_BATCH)))
        steps = round(effort * max(_LEAST_STEPS, min(_STEPS, _PASSES * batches), _LEAST_PASSES * batches))

        free = np.zeros(len(spreads)) if start is None else start.copy()
        mean, square = np.zeros(len(free)), np.zeros(len(free))
        for step in range(steps):
            if step % batches == 0:
                order = rng.permutation(len(students))
            batch = [students[index] for index in order[step % batches :: batches]]
            at = self.coding.decode(free + scatter * rng.standard_normal(len(free)))
            slope = self.coding.pull_back(gradient(*trace(self.model, at, batch), at), at=at)
            slope += free / (spreads**2 * batches)
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            pace = (
                min(1, 1.5 * (1 - step / steps)) * np.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1))
            )
            free -= pace * rates * mean / (np.sqrt(square) + 1e-8)
            progress((step + 1) / steps)
        return free
