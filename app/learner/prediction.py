"""The chance of a right answer to one particular question, were it asked next.

It starts from the item's expected score. A logistic regression then adds what the figure leaves out on
purpose: the question itself, and the student's form of the last few minutes.
"""

from typing import Any

import numpy as np

from app.learner.estimates import FADED
from app.learner.parameters import ANCHORS, QUESTION_FEATURES, Floats, Indices, Parameters, Rows


def sigmoid(logits: Any) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def logit(chances: Any) -> Floats:
    return np.asarray(np.log(chances / (1 - chances)))


def unrelated_scores(estimates: Rows) -> Floats:
    """The expected score of each ESTIMATE, with ageing but without related items."""
    kept, own = estimates["kept"], estimates["own"]
    return np.asarray(kept * (own @ ANCHORS) + (1 - kept) * (own @ (FADED @ ANCHORS)))


def features(estimates: Rows, cells: Rows, heads: Rows) -> Floats:
    """(estimates, FEATURES), from each estimate's cell and head. One head may stand for all."""
    heads = np.broadcast_to(heads, len(estimates))
    return np.column_stack(
        [
            # Where questions come in a fixed order, one often builds on those just before it.
            2 * heads["surprises"],
            np.ones(len(estimates)),
            estimates["logit"] - estimates["centre"],
            cells["lasting"][:, 0] / (cells["lasting"][:, 1] + 1),
            6 * heads["form"],
            estimates["ability"],
            # The anchors bound an expected score, but one question can be easier or harder than they allow.
            np.where(cells["sittings"] > 0, estimates["logit"] - logit(estimates["own"] @ ANCHORS), 0),
            cells["surprise"],
            cells["sittings"] == 0,
        ]
    )


def base_logits(parameters: Parameters, links: Indices, *, expected: Floats, repeats: Any) -> Floats:
    """The prediction for each link before the regression, from its item's `expected` score."""
    familiarity = parameters.course[0]["familiarity"] * np.log1p(repeats)
    chances = sigmoid(logit(expected) + parameters.links["stated_ease"][links] + familiarity)
    luck = parameters.links["luck"][links]
    return logit(luck + (1 - luck) * chances)


def corrections(parameters: Parameters, links: Indices, found: Floats) -> Floats:
    """What the regression adds for each link, from its `features`."""
    own = parameters.links["slopes"][links]
    shared = parameters.items["slopes"][parameters.links["item"][links]]
    return np.asarray((shared * found).sum(axis=1) + (own * found[:, QUESTION_FEATURES]).sum(axis=1))


def joint_chances(logits: Floats, *, firsts: Indices) -> Floats:
    """Each question's chance, from the mean logit of its links, which start at `firsts`."""
    if len(firsts) < len(logits):
        logits = np.add.reduceat(logits, firsts) / np.diff(firsts, append=len(logits))
    return sigmoid(logits.clip(-12, 12))
