"""The regression that turns an item's expected score into a prediction for one question."""

import numpy as np

from app.learner import prediction
from app.learner.fitting.levels import Answers
from app.learner.fitting.regression import Term, regress
from app.learner.parameters import QUESTION_FEATURES, Floats, Parameters

_ROUNDS = 5
# Prior spreads: of the course's slopes, of an item's around those, and of a question's around its item's.
_COURSE, _ITEM, _QUESTION = 0.3, 0.1, 0.12
_INTERCEPT, _CONFIDENCE = 0.7, 10


def fit_slopes(parameters: Parameters, answers: Answers, *, expected: Floats, features: Floats) -> Parameters:
    """`expected` and `features` are as they stood just before each answer."""
    items, links = parameters.items.copy(), parameters.links.copy()
    item, everyone = links["item"][answers.link], np.zeros(len(expected), np.int64)
    of_course = [Term(everyone, 1, _COURSE, column) for column in features.T]
    of_item = [Term(item, len(items), _ITEM, column, confidence=_CONFIDENCE) for column in features.T]
    of_question = [
        Term(answers.link, len(links), _QUESTION, column, confidence=_CONFIDENCE)
        for column in features.T[:QUESTION_FEATURES]
    ]
    of_question[0].spread = _INTERCEPT
    offsets = prediction.base_logits(parameters, answers.link, expected=expected, repeats=answers.repeats)
    regress(
        [*of_course, *of_item, *of_question], answers.score, answers.weight, offsets=offsets, rounds=_ROUNDS
    )
    items["slopes"] = np.column_stack(
        [a.effects + b.effects for a, b in zip(of_course, of_item, strict=True)]
    )
    links["slopes"] = np.column_stack([term.effects for term in of_question])
    return parameters._replace(items=items, links=links)
