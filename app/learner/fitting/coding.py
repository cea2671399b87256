"""Parameters as free numbers, each 0 at its default, so that any values give a valid model in good order.

An item's numbers are the course's plus its own, and likewise a question's. Each has a normal prior about 0:
items shrink toward their course, and the course toward the defaults.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.learner.parameters import DEFAULT_ITEM, DEFAULT_QUESTION, MEMORIES, Parameters, as_floats
from app.learner.tables import Floats

# Columns of an item's free numbers.
_PRIOR, _GAPS, _DIFFICULTY, _RATES, _SENSITIVITY = slice(0, 4), slice(4, 7), 7, slice(8, 14), 14

# Standard deviations of the priors, chosen on training students.
COURSE_SPREAD = np.array([0.7] * 4 + [0.3] * 3 + [1.0] + [1.0] * 6 + [0.01])
ITEM_SPREAD = np.array([0.5] * 4 + [0.4] * 3 + [0.5] + [0.6] * 6 + [0.2])
# Difficulty, then the logarithms of discrimination, weight and sensitivity.
QUESTIONS_SPREAD = np.array([0.01, 0.01, 0.3, 0.01])
QUESTION_SPREAD = np.array([0.9, 0.3, 0.3, 0.3])
# The shifts, then the logarithms of lean and fade.
ABILITY_SPREAD = np.array([0.4] * len(MEMORIES) + [1.5, 1.0])
_LEAN, _FADE = 0.1, 0.3

_LOGITS = DEFAULT_ITEM["logits"][0]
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
        items["logits"] = _LOGITS.mean() + (-np.diff(_LOGITS) * np.exp(numbers[:, _GAPS])) @ _LIFTS
        items["difficulty"] = numbers[:, _DIFFICULTY]
        odds = np.exp(numbers[:, _RATES]) * _RATE_DEFAULTS / (1 - _RATE_DEFAULTS)
        items["learning"], items["forgetting"] = np.split(odds / (1 + odds), 2, axis=1)
        items["sensitivity"] = np.exp(numbers[:, _SENSITIVITY])

        for rows, numbers in ((slice(None), all_questions), (self.questions, all_questions + own_questions)):
            as_floats(questions)[rows, 0] = numbers[..., 0]
            as_floats(questions)[rows, 1:4] = np.exp(numbers[..., 1:]) * as_floats(DEFAULT_QUESTION)[0, 1:4]

        weights["shift"] = ability[:-2]
        weights["lean"], weights["fade"] = _LEAN * np.exp(ability[-2]), _FADE * np.exp(ability[-1])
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

        ability = as_floats(slopes.ability)[0].copy()
        ability[-2:] *= as_floats(at.ability)[0, -2:]
        shared = [numbers.sum(axis=0), questions.sum(axis=0), ability]
        return np.concatenate([*shared, numbers[self.items].ravel(), questions[:-1].ravel()])

    def _split(self, free: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        sizes = [
            len(COURSE_SPREAD),
            len(QUESTIONS_SPREAD),
            len(ABILITY_SPREAD),
            len(self.items) * len(ITEM_SPREAD),
        ]
        course, questions, ability, own_items, own_questions = np.split(free, np.cumsum(sizes))
        own = own_items.reshape(-1, len(ITEM_SPREAD)), own_questions.reshape(-1, len(QUESTION_SPREAD))
        return course, questions, ability, *own
