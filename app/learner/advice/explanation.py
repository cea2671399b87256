"""Why a figure is what it is, and how it got there. Every number comes from running the model itself."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from app.learner.advice.graph import course_graph, rings
from app.learner.advice.standing import Indices, mastered
from app.learner.model import Overlay, StudentModel
from app.learner.records import Records

# Each related item costs a propagation. Beyond the nearest so many, they are weighed together.
MOST_INFLUENCES = 20


class Breakdown(NamedTuple):
    """E + F of one item, as one kind of evidence after another is let in."""

    prior: float
    with_own: float
    with_related: float
    final: float
    # How far the final figure is from what it would be without one related item's evidence,
    moved: dict[int, float]
    # and without that of all the items not in `moved`.
    moved_by_distant: float


def break_down(model: StudentModel, overlay: Overlay, item: int) -> Breakdown:
    others = set(overlay.cells["item"].tolist()) - {item}
    nearest_first = chain.from_iterable(rings(course_graph(model).neighbours, item))
    near = list(islice(filter(others.__contains__, nearest_first), MOST_INFLUENCES))
    variants = [
        overlay,
        overlay.without(others, ability=True),
        overlay.without(ability=True),
        overlay.without(others.difference(near)),
        *(overlay.without([other]) for other in near),
    ]
    final, own, related, near_only, *without = mastered(
        model.mastery(variants).probabilities[:, item]
    ).tolist()
    moved = {other: final - figure for other, figure in zip(near, without, strict=True)}
    return Breakdown(float(mastered(model.prior[item])), own, related, final, moved, final - near_only)


def pick_times(preferred: Indices, others: Indices, *, most: int) -> Indices:
    """At most so many distinct times in order, evenly spread, always with the very last."""
    every = np.union1d(preferred, others)
    if len(every) <= most:
        return every
    chosen = np.union1d(_spread(np.unique(preferred), most - 1), every[-1:])
    return np.union1d(chosen, _spread(np.setdiff1d(every, chosen), most - len(chosen)))


def overlays_at(model: StudentModel, records: Records, times: Indices) -> Iterator[Overlay]:
    """The overlay as of each time, in one pass. Records and times come in order."""
    overlay, start = None, 0
    for stop in records["at"].searchsorted(times, side="right"):
        overlay, start = model.overlay(records[start:stop], start=overlay), stop
        yield overlay


def _spread(times: Indices, count: int) -> Indices:
    if len(times) <= count:
        return times
    return times[np.linspace(0, len(times) - 1, count).round().astype(np.int64)]
