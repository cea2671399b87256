"""Describes each student's quizzes by a few numbers that mean the same from one year to the next.

They come from the raw scores of the answers given, and never from the student model, whose calibration has
seen the whole of an earlier year.
"""

from dataclasses import dataclass, replace

import numpy as np

from app.bayes.table import Floats, Ints
from app.grades.forecast.answers import Year
from app.kit.times import DAY

# In `recent`, an answer's weight halves over this share of the year so far.
_HALF_LIFE = 0.35
# Pseudo-counts. Each pulls an estimate from few answers or students towards the neutral value.
_DIFFICULTY_ANSWERS, _SPREAD_ANSWERS, _SPREAD_STUDENTS = 3, 20, 30
# A change in the cohort's mean is half believed from this many questions, since it may be the questions
# that changed. Questions that both years answered are better evidence.
_NEW_QUESTIONS, _SHARED_QUESTIONS = 4, 1


@dataclass(frozen=True)
class Features:
    """A year's students beside their classmates."""

    year: Year
    usual: Floats  # By answer: what an average student of this year scores on that question.
    parts: Floats  # (answers, 2): each answer's part in its student's level and trend.
    shift: float = 0.0  # How far this year's average student is above the earlier years'.

    def by_student(self, values: Floats) -> Floats:
        return _sums(self.year.answers["student"], values, self.year.students)

    def values(self) -> Floats:
        """(students, 3): the level, the recent level less that, and the share done of the usual work."""
        counts = self.year.counts()
        done = np.minimum(counts / np.median(counts[counts > 0]), 1)
        level, trend = map(self.by_student, self.parts.T)
        return np.column_stack([level + self.shift, trend, done])

    def question_means(self) -> dict[str, float]:
        questions, first = np.unique(self.year.answers["question"], return_index=True)
        return {self.year.questions[q]: mean for q, mean in zip(questions, self.usual[first], strict=True)}


def describe(year: Year) -> Features:
    """Fits score = mean + question + student, so that a missed hard quiz flatters nobody."""
    student, question, score = (year.answers[name] for name in ("student", "question", "score"))
    weight = year.answers["points"] / year.answers["points"].mean()
    mean, ability = score @ weight / weight.sum(), np.zeros(year.students)
    asked, answered = np.bincount(question), _sums(student, weight, year.students)
    for _ in range(5):
        ease = _sums(question, score - mean - ability[student]) / (asked + _DIFFICULTY_ANSWERS)
        residual = score - mean - ease[question]
        ability = _sums(student, residual * weight, year.students) / (answered + 1)

    # Markers spread partial marks differently from paper to paper, so each gets the same spread.
    variance = residual.var() + 1e-9
    own = (_sums(question, residual**2) + _SPREAD_ANSWERS * variance) / (asked + _SPREAD_ANSWERS)
    has_partial_marks = _sums(question, score % 1) > 0
    residual = residual * np.where(has_partial_marks, np.sqrt(variance / own), 1)[question]

    days = year.answers["at"] // DAY - year.first_day()
    last = year.point().day
    recent = weight * 0.5 ** ((last - days.clip(0, last)) / (_HALF_LIFE * last + 1))
    in_level = weight / (answered + 1)[student]
    in_recent = recent / (_sums(student, recent) + recent.mean())[student]
    parts = residual[:, None] * np.column_stack([in_level, in_recent - in_level])
    return Features(year, mean + ease[question], parts)


def on_scale_of(earlier: Features, own: Features) -> Features:
    """Allows for a stronger or weaker cohort, and for new questions that spread the students differently."""
    theirs, ours = earlier.question_means(), own.question_means()
    shared = [ours[name] - theirs[name] for name in ours if name in theirs]
    if 2 * len(shared) >= len(ours):
        return replace(own, shift=sum(shared) / (len(shared) + _SHARED_QUESTIONS))

    their_levels, our_levels = _levels(earlier), _levels(own)
    trust = len(our_levels) / (len(our_levels) + _SPREAD_STUDENTS)
    stretch = np.clip(their_levels.std() / (our_levels.std() + 1e-9), 0.5, 2) ** trust
    gap = own.usual.mean() - earlier.usual.mean()
    shift = gap * len(ours) / (len(ours) + _NEW_QUESTIONS * trust)
    return replace(own, parts=own.parts * stretch, shift=float(shift))


def mean_scores(year: Year) -> Floats:
    """Each student's share of the marks available, as a spreadsheet would give it."""
    return _share_of_marks(year, year.answers["points"])


def last_quiz_scores(year: Year) -> Floats:
    """The same in each student's last attempt or, where attempts have no ids, on their last day."""
    answers, counts = year.answers, year.counts()
    last = year.last_answers().repeat(counts[counts > 0])
    same = (answers["attempt"] == last["attempt"]) & (
        (last["attempt"] != 0) | (answers["at"] // DAY == last["at"] // DAY)
    )
    return _share_of_marks(year, answers["points"] * same)


def _share_of_marks(year: Year, points: Floats) -> Floats:
    student, score = year.answers["student"], year.answers["score"]
    earned, available = _sums(student, score * points, year.students), _sums(student, points, year.students)
    shares: Floats = earned / np.maximum(available, 1e-9)
    return shares


def _levels(described: Features) -> Floats:
    levels: Floats = described.by_student(described.parts[:, 0])[described.year.counts() > 0]
    return levels


def _sums(groups: Ints, values: Floats, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(np.float64)
