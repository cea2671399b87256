"""Parameters as free numbers, each 0 at its default, so that any values give a valid model in good order.

An item's numbers are the course's plus its own, and likewise a question's. Each has a normal prior about 0:
items shrink toward their course, and the course toward the defaults.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from app.learner.conditional_tables import Floats
from app.learner.parameters import DEFAULT_ITEM, MEMORIES, Parameters, as_floats

# Columns of an item's free numbers.
_PRIOR, _GAPS, _DIFFICULTY, _RATES, _SENSITIVITY = slice(0, 4), slice(4, 7), 7, slice(8, 14), 14

# Standard deviations of the priors, chosen on training students. Answers alone hardly say where "mastered"
# begins, so the course's prior and gaps are held close: that keeps the states' meaning, at little cost.
COURSE_SPREAD = np.array([0.08] * 7 + [1.0] + [0.3] * 6 + [0.01])
ITEM_SPREAD = np.array([0.8] * 4 + [0.35] * 3 + [0.5] + [0.6] * 6 + [0.2])
# Difficulty, then the logarithms of discrimination, weight and sensitivity.
QUESTIONS_SPREAD = np.array([0.01, 0.01, 0.03, 0.01])
QUESTION_SPREAD = np.array([0.95, 0.38, 0.5, 0.45])
# Ability's shifts, lean and fade are logarithms too, so that doing well never counts against a student.
ABILITY_SPREAD = np.full(len(MEMORIES) + 2, 1.2)
_ABILITY_CENTRE = np.array([0.15, 0.08, 0.04, 0.15, 0.3])

_MEAN_LOGIT, _GAP_DEFAULTS = DEFAULT_ITEM["logits"].mean(), -np.diff(DEFAULT_ITEM["logits"][0])
_RATE_DEFAULTS = np.concatenate([DEFAULT_ITEM["learning"][0], DEFAULT_ITEM["forgetting"][0]])
# Each gap between neighbouring states lifts those above it and lowers those below, keeping the mean.
_LIFTS = np.tril(np.ones((3, 4))) - np.array([[1], [2], [3]]) / 4


@dataclass(frozen=True)
class Coding:
    """The layout of the free vector. Only answered items and questions have numbers of their own."""

    fixed: Parameters  # The source of whatever is not fitted by gradient.
    items: NDArray[np.intp]
    questions: NDArray[np.intp]
    given_priors: NDArray[np.intp]  # Items whose prior follows from an expert's table.

    def spreads(self) -> Floats:
        own = [np.tile(ITEM_SPREAD, len(self.items)), np.tile(QUESTION_SPREAD, len(self.questions))]
        return np.concatenate([COURSE_SPREAD, QUESTIONS_SPREAD, ABILITY_SPREAD, *own])

    def answers(self, *, of_items: Floats, of_questions: Floats) -> Floats:
        """How many answers bear on each free number. For the course's own, infinitely many."""
        shared = np.full(len(COURSE_SPREAD) + len(QUESTIONS_SPREAD) + len(ABILITY_SPREAD), np.inf)
        items = of_items[self.items].repeat(len(ITEM_SPREAD))
        return np.concatenate([shared, items, of_questions[self.questions].repeat(len(QUESTION_SPREAD))])

    def decode(self, free: Floats) -> Parameters:
        course, all_questions, ability, own_items, own_questions = self._split(free)
        items, questions, weights = (np.array(as_floats(rows)).view(rows.dtype)[:, 0] for rows in self.fixed)

        numbers = np.tile(course, (len(items), 1))
        numbers[self.items] += own_items
        odds = np.exp(numbers[:, _PRIOR])
        items["prior"] = odds / odds.sum(axis=1, keepdims=True)
        items["prior"][self.given_priors] = self.fixed.items["prior"][self.given_priors]
        items["logits"] = _MEAN_LOGIT + (_GAP_DEFAULTS * np.exp(numbers[:, _GAPS])) @ _LIFTS
        items["difficulty"] = numbers[:, _DIFFICULTY]
        odds = np.exp(numbers[:, _RATES]) * _RATE_DEFAULTS / (1 - _RATE_DEFAULTS)
        rates = odds / (1 + odds)
        items["learning"], items["forgetting"] = rates[:, :3], rates[:, 3:]
        items["sensitivity"] = np.exp(numbers[:, _SENSITIVITY])

        columns = as_floats(questions)
        for rows, numbers in ((slice(None), all_questions), (self.questions, all_questions + own_questions)):
            columns[rows, 0], columns[rows, 1:4] = numbers[..., 0], np.exp(numbers[..., 1:])

        as_floats(weights)[0] = _ABILITY_CENTRE * np.exp(ability)
        return Parameters(items, questions, weights)

    def pull_back(self, slopes: Parameters, *, at: Parameters) -> Floats:
        """The gradient in the free numbers, from the gradient in the parameters that `decode` gave."""
        items, d_items = at.items, slopes.items
        numbers = np.empty((len(items), len(ITEM_SPREAD)))
        weighted = items["prior"] * d_items["prior"]
        numbers[:, _PRIOR] = weighted - items["prior"] * weighted.sum(axis=1, keepdims=True)
        numbers[self.given_priors, _PRIOR] = 0
        numbers[:, _GAPS] = d_items["logits"] @ _LIFTS.T * -np.diff(items["logits"])
        numbers[:, _DIFFICULTY] = d_items["difficulty"]
        rates, d_rates = (np.hstack([rows["learning"], rows["forgetting"]]) for rows in (items, d_items))
        numbers[:, _RATES] = d_rates * rates * (1 - rates)
        numbers[:, _SENSITIVITY] = d_items["sensitivity"] * items["sensitivity"]

        # The last row stands for records that name an item and no question.
        used = np.append(self.questions, -1)
        questions = as_floats(slopes.questions)[used, :4]
        questions[:, 1:] *= as_floats(at.questions)[used, 1:4]

        ability = as_floats(slopes.ability)[0] * as_floats(at.ability)[0]
        shared = [numbers.sum(axis=0), questions.sum(axis=0), ability]
        return np.concatenate([*shared, numbers[self.items].ravel(), questions[:-1].ravel()])

    def _split(self, free: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        ends = [0, *accumulate(map(len, (COURSE_SPREAD, QUESTIONS_SPREAD, ABILITY_SPREAD)))]
        ends += [ends[-1] + len(self.items) * len(ITEM_SPREAD), len(free)]
        course, questions, ability, own_items, own_questions = (free[a:b] for a, b in pairwise(ends))
        own = own_items.reshape(-1, len(ITEM_SPREAD)), own_questions.reshape(-1, len(QUESTION_SPREAD))
        return course, questions, ability, *own
