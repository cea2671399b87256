"""The regression that turns an item's expected score into a prediction for one question."""

import numpy as np

from app.learner import prediction
from app.learner.fitting.levels import Answers
from app.learner.fitting.regression import Term, regress
from app.learner.parameters import (
    ITEM_FEATURES,
    LAST_SITTINGS,
    QUESTION_FEATURES,
    Floats,
    Indices,
    Parameters,
)

_ROUNDS = 7
# Roughly what large courses learn for each feature. A small class cannot learn it, because its levels have
# already been fitted to the very answers that are predicted.
_USUAL_SLOPES = (0.14, 0.07, 0.02, 0.02, 0.02, 0.02, 0, -0.3, 0.08, 0.3, -0.15, 0.85, 0.12, 0)
# Prior spreads: of the course's slopes, of an item's around those, and of a question's around its item's.
_COURSE, _ITEM, _QUESTION = 0.06, 0.15, 0.2
_INTERCEPT, _CONFIDENCE = 0.9, 10


def fit_slopes(
    parameters: Parameters, answers: Answers, *, widths: Indices, expected: Floats, features: Floats
) -> Parameters:
    """`expected` and `features` are as they stood just before each answer."""
    items, links, columns = parameters.items.copy(), parameters.links.copy(), features.T
    item, everyone = links["item"][answers.link], np.zeros(len(expected), np.int64)
    of_course = [
        Term(everyone, 1, _COURSE, column, usual)
        for column, usual in zip(columns, _USUAL_SLOPES, strict=True)
    ]
    of_item = [
        Term(item, len(items), _ITEM, column, confidence=_CONFIDENCE) for column in columns[ITEM_FEATURES]
    ]
    of_question = [
        Term(answers.link, len(links), _QUESTION, column, confidence=_CONFIDENCE)
        for column in columns[QUESTION_FEATURES]
    ]
    of_question[LAST_SITTINGS].spread = _INTERCEPT
    offsets = prediction.base_logits(parameters, answers.link, expected=expected, repeats=answers.repeats)
    weights = 1 / np.sqrt(widths[answers.link], dtype=float)
    regress([*of_course, *of_item, *of_question], answers.score, weights, offsets=offsets, rounds=_ROUNDS)
    items["slopes"] = _side_by_side(of_course)
    items["slopes"][:, ITEM_FEATURES] += _side_by_side(of_item)
    links["slopes"] = _side_by_side(of_question)
    return parameters._replace(items=items, links=links)


def _side_by_side(terms: list[Term]) -> Floats:
    return np.column_stack([term.effects for term in terms])
