"""Why a figure is what it is, and how it got there. Every number comes from running the model itself."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from app.learner.advice.graph import course_graph, rings
from app.learner.advice.standing import Indices, mastered
from app.learner.estimates import class_priors
from app.learner.model import History, Overlay, StudentModel

_EVEN_CHANCE = 0.5
# Each related item costs a propagation. Beyond the nearest so many, they are weighed together.
MOST_INFLUENCES = 20


class Breakdown(NamedTuple):
    """E + F of one item, as one kind of evidence after another is let in."""

    prior: float
    with_class: float
    with_ability: float
    with_own: float
    with_related: float
    final: float  # With ageing too.
    # How far the final figure is from what it would be without one related item's evidence,
    moved: dict[int, float]
    # and without that of all the items not in `moved`.
    moved_by_distant: float


def break_down(model: StudentModel, overlay: Overlay, item: int, *, at: int | None = None) -> Breakdown:
    others = set(overlay.cells["item"].tolist()) - {item}
    nearest_first = chain.from_iterable(rings(course_graph(model).neighbours, item))
    near = list(islice(filter(others.__contains__, nearest_first), MOST_INFLUENCES))
    variants = [
        overlay,
        overlay.without(others.difference(near)),
        *(overlay.without([other]) for other in near),
    ]
    mastery, estimates = model.read(variants, at=at)
    final, near_only, *without = mastered(mastery.probabilities[:, item]).tolist()
    prior = with_class = with_ability = float(mastered(estimates["prior"][0, item]))
    if model.parameters.items["pooled"][item]:
        classmate = class_priors(model.parameters, [item], estimates["centre"][0, [item]])[0]
        prior, with_class = _EVEN_CHANCE, float(mastered(classmate))
    steps = (
        prior,
        with_class,
        with_ability,
        float(mastery.own[0, item]),
        float(mastery.fresh[0, item]),
        final,
    )
    moved = {other: final - figure for other, figure in zip(near, without, strict=True)}
    return Breakdown(*steps, moved, final - near_only)


def pick_times(preferred: Indices, others: Indices, *, most: int) -> Indices:
    """At most so many distinct times in order, evenly spread, always with the very last."""
    every = np.union1d(preferred, others)
    if len(every) <= most:
        return every
    chosen = np.union1d(_spread(np.unique(preferred), most - 1), every[-1:])
    return np.union1d(chosen, _spread(np.setdiff1d(every, chosen), most - len(chosen)))


def overlays_at(model: StudentModel, history: History, times: Indices) -> Iterator[Overlay]:
    """The overlay as of each time, mostly in one pass. Records and times come in order."""
    records, section, moves = history
    overlay, start = model.overlay(records[:0], section), 0
    for stop in records["at"].searchsorted(times, side="right"):
        if overlay.can_take(records[start:stop]):
            overlay = model.overlay(records[start:stop], section, moves, start=overlay)
        else:
            overlay = model.overlay(records[:stop], section, moves)
        start = stop
        yield overlay


def _spread(times: Indices, count: int) -> Indices:
    if len(times) <= count:
        return times
    return times[np.linspace(0, len(times) - 1, count).round().astype(np.int64)]
