"""How strongly each item depends on its prerequisites.

Each item's strength is first read from how its students' filters go with those of its prerequisites. That
also picks up general ability, so all are then moved up or down together, to where the network predicts best.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.learner.conditional_tables import Floats, derive_tables
from app.learner.fitting.descent import Descent, History, Progress, affordable, trace
from app.learner.fitting.gradient import touch_losses
from app.learner.model import StudentModel
from app.learner.parameters import Parameters

# Strengths grow about geometrically, so they are averaged and moved by their rank in this list.
_STRENGTHS = np.array([0.0, 0.4, 1.0, 2.2, 5.0])
_RANKS = np.arange(len(_STRENGTHS))
# Before any evidence, as if this many items had been seen with each strength.
_PSEUDO_ITEMS = np.array([0.2, 0.3, 0.6, 0.3, 0.05])
# The moves tried, and the loss that each must save to be preferred to none.
_MOVES = {0.0: 0.0, -0.7: 3.0, -1.5: 5.0, -4.0: 7.0}

_MOST_FILTERS = 2_000_000


def with_strengths(model: StudentModel, parameters: Parameters, strengths: Floats) -> Parameters:
    """`parameters` with these strengths, and priors aimed so that the network's marginals land near them.

    Derived tables take an item's prerequisites as independent, which they are not when strengths are high.
    """
    items = parameters.items.copy()
    items["strength"] = strengths
    reached = model.with_parameters(parameters._replace(items=items)).parameters.items["prior"]
    aimed = items["prior"] * np.clip(items["prior"] / np.maximum(reached, 1e-9), 0.5, 2)
    items["prior"] = aimed / aimed.sum(axis=1, keepdims=True)
    return parameters._replace(items=items)


def learn_strengths(
    descent: Descent, students: Sequence[History], *, free: Floats, budget: float, progress: Progress
) -> Floats:
    """A strength for each item and, last, the course's. `free` is a fit that ignored the network.

    Each move is tried on as many students as `budget` pays for.
    """
    model, parameters = descent.model, descent.coding.decode(free)
    structure = model.structure
    learnt = [
        item
        for item, before in enumerate(model.prerequisites)
        if before and item not in structure.expert_tables
    ]
    if not learnt:
        return np.ones(len(model.items) + 1)
    some = students[: _MOST_FILTERS // len(model.node_names)]
    course, posteriors = _pool(_family_likelihoods(replace(model, parameters=parameters), some)[learnt])
    ranks = np.full(len(model.items) + 1, course @ _RANKS)
    ranks[learnt] = posteriors @ _RANKS

    sample = affordable(model, students, budget=budget)
    losses = {}
    for move, handicap in _MOVES.items():
        tried = with_strengths(model, parameters, _strengths(ranks + move))
        networked = model.with_parameters(tried)
        supported = [student.under(networked) for student in sample]
        # Ability and prerequisites explain some of the same things, so ability must be let give way.
        refit = descent.coding.decode(descent.run(supported, start=free, effort=0.25, shared_only=True))
        losses[move] = handicap + sum(
            touch_losses(*trace(model, refit, [student]), refit)[0].sum() for student in supported
        )
        progress(len(losses) / len(_MOVES))
        if losses[move] > min(losses.values()):
            break
    return _strengths(ranks + min(losses, key=losses.__getitem__))


def _strengths(ranks: Floats) -> Floats:
    return np.asarray(np.interp(ranks, _RANKS, _STRENGTHS))


def _family_likelihoods(model: StudentModel, students: Sequence[History]) -> Floats:
    """(items, strengths): the log-likelihood of each item's evidence, given that on its prerequisites."""
    structure = model.structure
    beliefs: Floats = np.zeros((len(model.node_names), len(students), 4))
    for place, student in enumerate(students):
        cells = model.overlay(student.records).cells
        beliefs[cells["item"], place] = cells["filter"]
    met = beliefs.sum(axis=2) > 0
    # Measured against the class as it is now, and not the prior: learning everything is no sign of a link.
    usual = (beliefs.sum(axis=1) + 0.25) / (met.sum(axis=1, keepdims=True) + 1)
    beliefs = np.where(met[..., None], beliefs, usual[:, None])
    tables = [
        derive_tables(structure, priors=usual, strengths=np.full(len(model.items), strength))
        for strength in _STRENGTHS
    ]

    result = np.zeros((len(model.items), len(_STRENGTHS)))
    for node in structure.order:
        if node in structure.expert_tables:
            continue
        rows = np.ones((len(students), 1))
        for parent in structure.parents[node]:
            rows = (rows[:, :, None] * beliefs[parent][:, None, :]).reshape(len(students), -1)
        if node >= len(model.items):
            beliefs[node] = rows @ tables[0][node]
            continue
        expected = rows[met[node]] @ np.stack([tried[node] for tried in tables])
        result[node] = np.log((expected * beliefs[node, met[node]] / usual[node]).sum(axis=2)).sum(axis=1)
    return result


def _pool(log_likelihoods: Floats) -> tuple[Floats, Floats]:
    """The course's distribution over the strengths, and each item's posterior under it, by EM."""
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    course = _PSEUDO_ITEMS
    for _ in range(200):
        posteriors = likelihoods * course
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        course = posteriors.sum(axis=0) + _PSEUDO_ITEMS
    return course / course.sum(), posteriors
