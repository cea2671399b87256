"""Thirty simulated students, and six weeks of their quizzes on the demo course."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from app.evidence.records import Record
from app.kit import times
from app.students.schemas import Profile

if TYPE_CHECKING:
    from app.learner.model import StudentModel

PROFILES = {
    f"sim-{number:02}": Profile(
        display_name=f"Simulated student {number:02}", section="Section A" if number <= 15 else "Section B"
    )
    for number in range(1, 31)
}

# What each weekly quiz brings in: a question's id starts with one of these. A quiz also repeats half
# of the week before. Break and continue, nested loops, arrays and functions are not assessed yet.
_QUIZZES = (
    ("variables", "data-types", "input-output"),
    ("arithmetic-operators", "increment", "relational-operators"),
    ("logical-operators", "conditional-expression"),
    ("if-statement", "switch-statement"),
    ("loop-condition", "while-loop"),
    ("for-loop", "review"),
)
_SEED = 7
_ABSENCE = 0.05
_IMPROVEMENT = 0.3  # The chance that a week's practice lifts an item by one state.
_MINUTE = times.DAY // (24 * 60)


def simulate_class(model: "StudentModel", *, now: int) -> list[Record]:
    """The same answers every time, with the last quiz two days before `now`."""
    from app.learner.simulation import sample_states, true_chance

    rng = np.random.default_rng(_SEED)
    last_quiz = (now // times.DAY - 2) * times.DAY + 9 * 60 * _MINUTE
    truths = sample_states(model, students=len(PROFILES), rng=rng)
    records = []
    for student, states in zip(PROFILES, truths, strict=True):
        for week, (fresh, repeated) in enumerate(_papers(model), 1):
            for item in sorted({item for question in repeated for item in model.question_items(question)}):
                states[item] = max(0, states[item] - (rng.random() < _IMPROVEMENT))
            if rng.random() < _ABSENCE:
                continue
            at = last_quiz - (len(_QUIZZES) - week) * 7 * times.DAY + int(rng.integers(15, 45)) * _MINUTE
            for question in fresh + repeated:
                name = model.questions[question]
                score = float(rng.random() < true_chance(model, states, question))
                records.append(Record(student, name, score=score, at=at, id=f"week-{week}/{student}/{name}"))
    return records


def _papers(model: "StudentModel") -> Iterator[tuple[list[int], list[int]]]:
    """Each week's new questions, and those that it repeats."""
    before: list[int] = []
    for topics in _QUIZZES:
        fresh = [index for index, name in enumerate(model.questions) if name.partition("/")[0] in topics]
        yield fresh, before[::2]
        before = fresh
