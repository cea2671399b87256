"""Which questions are too easy, too hard, tell students apart poorly, or look mis-keyed.

This reads the answers alone. Calibration assumes that knowing more never hurts, so it cannot see a wrong key.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.advice.graph import course_graph
from app.learner.advice.links import items_of_questions
from app.learner.advice.standing import Flags, Indices
from app.learner.conditional_tables import Floats
from app.learner.model import StudentModel
from app.learner.records import Records

FEWEST_STUDENTS = 15
EASY_FROM, HARD_UP_TO = 0.95, 0.1
# A question discriminates poorly if its correlation is under _POOR, and significantly under _USEFUL.
_POOR, _USEFUL = 0.1, 0.25
_CLEARLY, _SURELY = 2.0, 2.6  # In standard errors.
# A wrong key leaves few students marked right.
_FEW_RIGHT, _VERY_FEW_RIGHT, _GAP = 0.35, 0.25, 0.4
# What one other answer counts for in judging a student: on the same item, on a neighbour, and elsewhere.
_SAME, _NEIGHBOUR, _ELSEWHERE = 1.0, 0.4, 0.1
# Answers elsewhere together weigh no more than this many, so that they do not outweigh the item itself.
_MOST_ELSEWHERE = 30


class Fault(IntEnum):
    """The gravest first."""

    MISKEYED = 0
    NOT_DISCRIMINATING = 1
    TOO_HARD = 2
    TOO_EASY = 3
    NONE = 4


class FirstAnswers(NamedTuple):
    """Each student's first answer to each question, student by student."""

    student: Indices
    question: Indices
    score: Floats


class Quality(NamedTuple):
    """Each array has one entry for each question. NaN stands where there is no figure."""

    students: Indices
    mean_score: Floats
    discrimination: Floats
    flag: NDArray[np.int64]


def first_answers(trails: Iterable[Records]) -> FirstAnswers:
    """From each student's records in time order. On a later try the student may remember the answer."""
    parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
    for student, records in enumerate(trails):
        answers = np.flatnonzero((records["question"] >= 0) & (records["score"] >= 0))
        questions, firsts = np.unique(records["question"][answers], return_index=True)
        parts.append((np.full(len(firsts), student), questions, records["score"][answers[firsts]]))
    return FirstAnswers._make(map(np.concatenate, zip(*parts, strict=True)))


def judge_questions(model: StudentModel, answers: FirstAnswers) -> Quality:
    count = len(model.questions)
    students = np.bincount(answers.question, minlength=count)
    mean = _ratio(np.bincount(answers.question, answers.score, count), students)
    surprise = answers.score - mean[answers.question]
    # A mis-keyed question also lowers the correlations of sound questions near it. So a second round
    # leaves out the hard questions that had a negative correlation in the first.
    trusted = np.ones(count, np.bool_)
    for _ in range(2):
        strength = _strength_elsewhere(model, answers, surprise, counted=trusted[answers.question])
        correlation, pairs = _correlations(answers, strength, count=count)
        trusted = ~((correlation < 0) & (mean < 0.5))
    fisher, error = np.arctanh(correlation.clip(-0.999, 0.999)), 1 / np.sqrt(np.maximum(pairs - 3, 1))
    # With few other answers every correlation is low, so each is compared with the course's median.
    measured = fisher[~np.isnan(fisher)]
    typical = max(0.0, np.median(measured)) if len(measured) else 0.0
    outlier = fisher + _CLEARLY * error < typical
    backwards = (fisher + _SURELY * error < 0) | (outlier & (fisher < 0) & (mean <= _FEW_RIGHT))
    # One class is too few for a significant correlation, but not for a gap to the item's other questions.
    backwards |= (
        (mean <= _VERY_FEW_RIGHT)
        & (_siblings_mean(model, students, mean) >= mean + _GAP)
        & ~(correlation > _POOR)
    )
    poor = (correlation < _POOR) & (typical > _POOR) & (fisher + _CLEARLY * error < min(_USEFUL, typical))
    tests = {
        Fault.NONE: students < FEWEST_STUDENTS,
        Fault.TOO_EASY: mean >= EASY_FROM,
        Fault.MISKEYED: backwards,
        Fault.TOO_HARD: mean <= HARD_UP_TO,
        Fault.NOT_DISCRIMINATING: poor,
    }
    return Quality(students, mean, correlation, np.select(list(tests.values()), list(tests), Fault.NONE))


def _siblings_mean(model: StudentModel, students: Indices, mean: Floats) -> Floats:
    """For each question, the mean score on the other questions of its items. NaN without enough answers."""
    places, items = items_of_questions(model, np.arange(len(mean)))
    total, count = (
        np.bincount(places, np.bincount(items, own[places])[items] - own[places], len(mean))
        for own in (np.nan_to_num(students * mean), students)
    )
    return _ratio(total, count * (count >= FEWEST_STUDENTS))


def _strength_elsewhere(
    model: StudentModel, answers: FirstAnswers, surprise: Floats, *, counted: Flags
) -> Floats:
    """For each answer, a weighted mean of how far its student's other answers lie above the class's."""
    from scipy.sparse import csr_array, eye_array

    graph, items, student = course_graph(model), len(model.items), answers.student
    arrows = csr_array((np.ones(len(graph.parents)), (graph.parents, graph.children)), (items, items))
    nearness = _SAME * eye_array(items) + _NEIGHBOUR * (arrows + arrows.T)
    places, touched = items_of_questions(model, answers.question)
    on_items = csr_array((np.ones(len(places)), (places, touched)), (len(student), items))
    around = on_items @ nearness
    to_itself: Floats = (around * on_items).sum(axis=1)

    def others(values: Floats) -> tuple[Floats, Floats]:
        """Sums over the student's other answers: weighted by nearness, and plain."""
        shape = (student.max(initial=0) + 1, len(student))
        by_student = csr_array((values, (student, np.arange(len(student)))), shape)
        near = np.bincount(places, (by_student @ around)[student[places], touched], len(student))
        return (near - to_itself * values) / np.bincount(places), np.bincount(student, values)[
            student
        ] - values

    (near_sum, rest_sum), (near_count, rest_count) = others(surprise * counted), others(counted.astype(float))
    far = _ELSEWHERE * _MOST_ELSEWHERE / np.maximum(rest_count, _MOST_ELSEWHERE)
    return np.where(rest_count > 0, (near_sum + far * rest_sum) / (near_count + far * rest_count + 1), np.nan)


def _correlations(answers: FirstAnswers, strength: Floats, *, count: int) -> tuple[Floats, Indices]:
    """Of score and strength within each question, and how many pairs each rests on."""
    known = ~np.isnan(strength)
    question = answers.question[known]
    pairs = np.bincount(question, minlength=count)
    x, y = (
        values - _ratio(np.bincount(question, values, count), pairs)[question]
        for values in (answers.score[known], strength[known])
    )
    xy, xx, yy = (np.bincount(question, product, count) for product in (x * y, x * x, y * y))
    measurable = (pairs >= FEWEST_STUDENTS) & (np.minimum(xx, yy) > 1e-12)
    return _ratio(xy, np.sqrt(xx * yy) * measurable), pairs


def _ratio(above: np.ndarray, below: np.ndarray) -> Floats:
    return np.asarray(np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0))
