"""How strongly each item depends on its prerequisites, found by trying strengths on the real network."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.learner.course import direct_prerequisites
from app.learner.fitting.descent import Descent, Progress, Student, trace
from app.learner.fitting.gradient import touch_losses
from app.learner.model import StudentModel
from app.learner.parameters import Parameters, Rows
from app.learner.replay import propagation_points
from app.learner.tables import Floats

TRIED = np.array([0.0, 0.4, 1.0, 2.2, 5.0])
# Before any evidence, as if this many items had been seen with each strength.
_PSEUDO_ITEMS = np.array([0.15, 0.3, 0.6, 0.3, 0.05])

# Each strength is tried on as many students as this much `StudentModel.propagation_cost` pays for.
_BUDGET = 12_000_000


def with_strengths(model: StudentModel, parameters: Parameters, strengths: float | Floats) -> Parameters:
    """`parameters` with these strengths, and with priors aimed so that the network's marginals land on them.

    Derived tables take an item's prerequisites as independent, which they are not when strengths are high.
    """
    items = parameters.items.copy()
    items["strength"] = strengths
    for _ in range(2):
        reached = model.with_parameters(parameters._replace(items=items)).parameters.items["prior"]
        aimed = items["prior"] * np.clip(parameters.items["prior"] / np.maximum(reached, 1e-9), 0.5, 2)
        items["prior"] = aimed / aimed.sum(axis=1, keepdims=True)
    return parameters._replace(items=items)


def learn_strengths(
    descent: Descent, students: Sequence[Student], *, free: Floats, progress: Progress
) -> Floats:
    """A strength for each item and, last, the course's. `free` is a fit that ignored the network."""
    model = descent.model
    direct = direct_prerequisites(model.prerequisites)
    edges = np.array([(parent, item) for item, parents in enumerate(direct) for parent in parents])
    learnt = [
        item for item, parents in enumerate(direct) if parents and item not in model.structure.expert_tables
    ]
    if not learnt:
        return np.ones(len(model.items) + 1)

    sample = _affordable(model, students)
    links = [_links(model.trace(student.records), edges, items=len(model.items)) for student in sample]
    losses = np.zeros((len(model.items), len(TRIED)))
    for column, strength in enumerate(TRIED):
        tried = model.with_parameters(with_strengths(model, descent.coding.decode(free), strength))
        supported = []
        for student in sample:
            supported.append(student.under(tried))
            progress((column + len(supported) / len(sample)) / len(TRIED))
        # Ability and prerequisites explain some of the same things, so ability must be let give way.
        refit = descent.coding.decode(descent.run(supported, start=free, effort=0.2, shared_only=True))
        for student, (touch, family, share) in zip(supported, links, strict=True):
            loss, _ = touch_losses(*trace(model, refit, [student]), refit)
            losses[:, column] += np.bincount(family, loss[touch] * share, len(losses))

    course, posteriors = _pool(losses[learnt])
    strengths = np.full(len(model.items) + 1, _typical(course))
    strengths[learnt] = _typical(posteriors)
    return strengths


def _affordable(model: StudentModel, students: Sequence[Student]) -> Sequence[Student]:
    spent = 0
    for count, student in enumerate(students, 1):
        spent += model.propagation_cost * (
            propagation_points(model.trace(student.records), reuse=True)[-1] + 1
        )
        if spent > _BUDGET:
            return students[:count]
    return students


def _links(
    touches: Rows, edges: NDArray[np.int64], *, items: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
    """Share each touch among the edges through which the student's earlier evidence reached it.

    Gives a touch, the item whose table holds the edge, and a share, for each such edge.
    """
    first_met = np.full(items, np.iinfo(np.int32).max)
    np.minimum.at(first_met, touches["item"], touches["sitting"])
    here, there, family = np.concatenate([edges[:, [0, 1, 1]], edges[:, [1, 0, 1]]]).T
    order = np.argsort(here)
    starts, stops = (here[order].searchsorted(touches["item"], side) for side in ("left", "right"))
    touch = np.arange(len(touches)).repeat(stops - starts)
    edge = order[starts[touch] + np.arange(len(touch)) - touch.searchsorted(touch)]
    live = first_met[there[edge]] < touches["sitting"][touch]
    touch, edge = touch[live], edge[live]
    return touch, family[edge], 1 / np.bincount(touch)[touch]


def _pool(losses: Floats) -> tuple[Floats, Floats]:
    """The course's distribution over the strengths tried, and each item's posterior under it, by EM."""
    likelihoods = np.exp(losses.min(axis=1, keepdims=True) - losses)
    course = _PSEUDO_ITEMS
    for _ in range(300):
        posteriors = likelihoods * course
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        course = posteriors.sum(axis=0) + _PSEUDO_ITEMS
    return course / course.sum(), posteriors


def _typical(weights: Floats) -> Floats:
    """Averaged by rank, since the strengths tried grow geometrically."""
    ranks = np.arange(len(TRIED))
    return np.asarray(np.interp(weights @ ranks, ranks, TRIED))
