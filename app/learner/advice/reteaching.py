"""Did reteaching work? A comparison of raw marks that allows for regression to the mean.

A teacher reteaches the item with the worst marks, which are partly bad luck and hard questions, so the next
marks tend to be better anyway. A Bayesian linear model, on the logit of a section's mean mark on a question,

    logit = course + item + section's level on the item + question + effect of reteaching + noise,

says what the section would have scored without the lesson. Other sections' marks show how hard each
question is.
"""

from collections.abc import Sequence
from math import erf, sqrt
from typing import NamedTuple

import numpy as np

from app.learner.advice.marks import DAY, Marks, group_means
from app.learner.advice.standing import Flags, Indices
from app.learner.conditional_tables import Floats

# A lesson worked if it added this much to the logit: about 10 points on a middling score.
REAL_GAIN = 0.4
# Answers count as the check for this long after the first of them. Later ones would measure forgetting.
CHECK_LASTS = 28 * DAY
# Standard deviations in logits. The first two are starting values, worth _PRIOR_WEIGHT observations.
_QUESTION_SD, _LEVEL_SD, _EFFECT_SD, _DAY_SD, _PRIOR_WEIGHT = 0.5, 0.65, 1.5, 0.15, 10


# With a large question bank, only the section's own and the most answered questions enter the model.
_MOST_GROUPS = 400
# A verdict needs new marks from this share of those who were assessed before.
_ENOUGH_CHECKED = 1 / 3


class Spread(NamedTuple):
    """How logits vary in this course."""

    centre: float
    question_variance: float
    level_variance: float  # Of a section's level on an item.


class Effect(NamedTuple):
    expected_without: float  # The later mean mark that was to be expected without the lesson.
    chance: float  # That the lesson added at least REAL_GAIN.


class Teaching(NamedTuple):
    """One reteaching of an item."""

    day: int
    at: int
    taught: Flags  # Which of the item's marks are those of the students who were retaught.


class Check(NamedTuple):
    before: Flags
    after: Flags
    effect: Effect | None  # None until enough students have marks on both sides.


def check_lesson(
    marks: Marks, section: Indices, lesson: Teaching, lessons: Sequence[Teaching], spread: Spread
) -> Check:
    """From all the marks on one item, and all its `lessons` in time order. `section` numbers each mark's."""
    later = _follow(marks, lesson)
    before, after, latest_other = lesson.taught & ~later, later.copy(), np.zeros(len(later), np.int64)
    for number, other in enumerate(lessons, 1):
        follow = _follow(marks, other)
        # For these students, a lesson marked on the same day for the whole class is the same lesson.
        latest_other[follow & ~later if other.day == lesson.day else follow] = number
        after &= ~(follow & (other.day > lesson.day))
    after &= marks.at <= marks.at[after].min(initial=2**62) + CHECK_LASTS
    assessed, checked = (len(np.unique(marks.student[chosen])) for chosen in (before, after))
    if not assessed or checked < _ENOUGH_CHECKED * assessed:
        return Check(before, after, None)
    used = after | ~later
    return Check(
        before, after, _effect(marks.where(used), section[used], latest_other[used], after[used], spread)
    )


def course_spread(marks: Marks, section: Indices) -> Spread:
    """By the method of moments. `section` numbers each mark's section."""
    level, stride = marks.item * (section.max(initial=0) + 1) + section, marks.question.max(initial=0) + 2
    keys, groups = np.unique(level * stride + marks.question + 1, return_inverse=True)
    logit, noise = _logits(groups, marks.score)
    _, levels, sizes = np.unique(keys // stride, return_inverse=True, return_counts=True)
    means = group_means(levels, logit)
    within = ((logit - means[levels]) ** 2 - noise * (1 - 1 / sizes[levels])).sum()
    question = max(0.05, (within + _PRIOR_WEIGHT * _QUESTION_SD**2) / ((sizes - 1).sum() + _PRIOR_WEIGHT))
    centre = (means.sum() + 0.5 * 3) / (len(means) + 3)  # Three imaginary levels of 62%.
    between = ((means - centre) ** 2 - (question + group_means(levels, noise)) / sizes).sum()
    return Spread(
        centre, question, max(0.1, (between + _PRIOR_WEIGHT * _LEVEL_SD**2) / (len(means) + _PRIOR_WEIGHT))
    )


def _follow(marks: Marks, lesson: Teaching) -> Flags:
    """A date does not say whether a quiz on the same day came first. It did if nothing else came before."""
    has_earlier = (lesson.taught & (marks.at < lesson.at)).any()
    return np.asarray(lesson.taught & (marks.at >= lesson.at + (0 if has_earlier else DAY)))


def _effect(marks: Marks, section: Indices, lesson: Indices, check: Flags, spread: Spread) -> Effect:
    """From the marks on one item, of which `check` picks those that follow the lesson in question.

    `lesson` numbers the latest other reteaching that each mark follows, or is 0.
    """
    factors = np.column_stack([section, marks.question, lesson, check])
    factors, groups = np.unique(factors, axis=0, return_inverse=True)
    logit, noise = _logits(groups, marks.score)
    kept = np.lexsort((noise, ~np.isin(factors[:, 0], section[check])))[:_MOST_GROUPS]
    logit, noise, (sections, questions, lessons, checks) = logit[kept], noise[kept], factors[kept].T
    # Reteaching goes to the section that a lesson failed, so its level may lie further out than most do.
    covariance = (
        spread.level_variance * (0.5 + 1.5 * (sections[:, None] == sections))
        + spread.question_variance * (questions[:, None] == questions)
        + _EFFECT_SD**2 * ((lessons[:, None] == lessons) * (lessons > 0) + np.outer(checks, checks))
        + np.diag(noise + _DAY_SD**2)
    )
    weights = _EFFECT_SD**2 * np.linalg.solve(covariance, checks)
    gain, sd = weights @ (logit - spread.centre), _EFFECT_SD * sqrt(1 - weights @ checks)
    after = _logits(np.zeros(check.sum(), np.int64), marks.score[check])[0][0]
    return Effect(float(1 / (1 + np.exp(gain - after))), (1 + erf((gain - REAL_GAIN) / sd / sqrt(2))) / 2)


def _logits(groups: Indices, scores: Floats) -> tuple[Floats, Floats]:
    """Each group's empirical logit and its sampling variance."""
    right, wrong = np.bincount(groups, scores) + 0.5, np.bincount(groups, 1 - scores) + 0.5
    return np.log(right / wrong), 1 / right + 1 / wrong
