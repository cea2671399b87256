"""Which questions are too easy, too hard, tell students apart poorly, or look mis-keyed.

This reads the answers alone. Calibration assumes that knowing more never hurts, so it cannot see a wrong key.
"""

from collections.abc import Iterable
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.advice.graph import course_graph
from app.learner.advice.links import spell_out
from app.learner.advice.standing import Flags, Indices
from app.learner.conditional_tables import Floats
from app.learner.model import StudentModel
from app.learner.records import Records

FEWEST_STUDENTS = 15
EASY_FROM, HARD_UP_TO = 0.95, 0.1
# A question is poor once its correlation is under the first of these, and clearly under the second.
_POOR, _USEFUL = 0.1, 0.25
_CLEARLY, _SURELY = 2.0, 2.6  # In standard errors.
# A wrong key leaves few students marked right.
_FEW_RIGHT = 0.35
# What one other answer counts for in judging a student: on the same item, on a neighbour, and elsewhere.
_SAME, _NEIGHBOUR, _ELSEWHERE = 1.0, 0.4, 0.1
# So many answers elsewhere count in full. More would drown out the item itself.
_MOST_ELSEWHERE = 30


class Flag(IntEnum):
    """The gravest first."""

    MISKEYED = 0
    NOT_DISCRIMINATING = 1
    TOO_HARD = 2
    TOO_EASY = 3
    NONE = 4


class Answers(NamedTuple):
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


def first_answers(trails: Iterable[Records]) -> Answers:
    """From each student's records in time order. A second try has seen the question, and often its answer."""
    parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
    for student, records in enumerate(trails):
        answers = np.flatnonzero((records["question"] >= 0) & (records["score"] >= 0))
        questions, firsts = np.unique(records["question"][answers], return_index=True)
        parts.append((np.full(len(firsts), student), questions, records["score"][answers[firsts]]))
    return Answers._make(map(np.concatenate, zip(*parts, strict=True)))


def judge_questions(model: StudentModel, answers: Answers) -> Quality:
    count = len(model.questions)
    students = np.bincount(answers.question, minlength=count)
    mean = _ratio(np.bincount(answers.question, answers.score, count), students)
    surprise = answers.score - mean[answers.question]
    # A mis-keyed question makes its sound neighbours look backwards too. So the second round judges
    # students without the questions that are both backwards and hard, and only it counts.
    trusted = np.ones(count, np.bool_)
    for _ in range(2):
        strength = _strength_elsewhere(model, answers, surprise, counted=trusted[answers.question])
        correlation, pairs = _correlations(answers, strength, count=count)
        trusted = ~((correlation < 0) & (mean < 0.5))
    fisher, error = np.arctanh(correlation.clip(-0.999, 0.999)), 1 / np.sqrt(np.maximum(pairs - 3, 1))
    # Where students' other answers say little, every correlation is low, and no question is to blame.
    measured = fisher[~np.isnan(fisher)]
    typical = max(0.0, np.median(measured)) if len(measured) else 0.0
    outlier = fisher + _CLEARLY * error < typical
    backwards = (fisher + _SURELY * error < 0) | (outlier & (fisher < 0) & (mean <= _FEW_RIGHT))
    poor = (correlation < _POOR) & (typical > _POOR) & (fisher + _CLEARLY * error < min(_USEFUL, typical))
    tests = {
        Flag.NONE: students < FEWEST_STUDENTS,
        Flag.TOO_EASY: mean >= EASY_FROM,
        Flag.MISKEYED: backwards,
        Flag.TOO_HARD: mean <= HARD_UP_TO,
        Flag.NOT_DISCRIMINATING: poor,
    }
    return Quality(students, mean, correlation, np.select(list(tests.values()), list(tests), Flag.NONE))


def _strength_elsewhere(model: StudentModel, answers: Answers, surprise: Floats, *, counted: Flags) -> Floats:
    """For each answer, how far above the class its student is on their other answers, near ones most."""
    graph, items = course_graph(model), len(model.items)
    widths = np.diff(model.starts)[answers.question]
    firsts = np.append(0, widths.cumsum())
    owner, touched = spell_out(model, answers.question)
    # The real part sums surprises and the imaginary part counts them.
    values = (surprise + 1j) * counted
    near = np.zeros(len(owner), np.complex128)
    bounds = np.flatnonzero(np.diff(answers.student[owner], prepend=-1, append=-1))
    for start, stop in pairwise(bounds):
        own, where = values[owner[start:stop]], touched[start:stop]
        on_item, around = np.zeros((2, items), np.complex128)
        np.add.at(on_item, where, own)
        np.add.at(around, graph.parents, on_item[graph.children])
        np.add.at(around, graph.children, on_item[graph.parents])
        near[start:stop] = _SAME * (on_item[where] - own) + _NEIGHBOUR * around[where]
    # An answer on two neighbouring items has just been counted as its own neighbour.
    near_each = (
        np.add.reduceat(near, firsts[:-1]) - _NEIGHBOUR * _inner_links(model)[answers.question] * values
    )
    totals = np.zeros(answers.student.max(initial=0) + 1, np.complex128)
    np.add.at(totals, answers.student, values)
    rest = totals[answers.student] - values
    total = near_each / widths + _ELSEWHERE * rest * _MOST_ELSEWHERE / np.maximum(rest.imag, _MOST_ELSEWHERE)
    return np.where(rest.imag > 0, total.real / (total.imag + 1), np.nan)


def _inner_links(model: StudentModel) -> Indices:
    """For each question, the ordered pairs of its items that are neighbours."""
    neighbours, links = course_graph(model).neighbours, np.zeros(len(model.questions), np.int64)
    for question in np.flatnonzero(np.diff(model.starts)[: len(links)] > 1).tolist():
        items = set(model.question_items(question).tolist())
        links[question] = sum(len(items.intersection(neighbours[item])) for item in items)
    return links


def _correlations(answers: Answers, strength: Floats, *, count: int) -> tuple[Floats, Indices]:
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
