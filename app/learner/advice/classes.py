"""For a class: what to reteach, who shares a gap, and who is stuck."""

from typing import NamedTuple

import numpy as np

from app.learner.advice.graph import Graph
from app.learner.advice.standing import Figures, Flags, Indices, Standing
from app.learner.conditional_tables import Floats
from app.learner.records import Records

# Ranking adds this many imaginary secure students to each item, so that 2 of 2 ranks below 20 of 25.
_BENEFIT_OF_DOUBT = 3
SMALLEST_GROUP = 2
# Stuck is weak after this much practice, with recent answers still mostly wrong.
STUCK_ANSWERS, STUCK_SITTINGS, RECENT_ANSWERS = 6, 3, 5
# Behind is weak on this many items, which are at least half of those assessed.
BEHIND_ITEMS = 3


class SharedGap(NamedTuple):
    item: int
    students: Indices
    also: Indices  # Other items on which all of them are weak.


class Practice(NamedTuple):
    answers: int
    sittings: int
    recent_score: float

    @property
    def stuck(self) -> bool:
        """Given that the item is weak."""
        return self.answers >= STUCK_ANSWERS and self.sittings >= STUCK_SITTINGS and self.recent_score < 0.5


def rank_for_reteaching(graph: Graph, own: Floats, standing: np.ndarray) -> Indices:
    """Items on which someone is weak, by the expected share of those assessed who have not mastered them.

    It uses each item's `own` records, because good results on related items would hide a badly taught one.
    """
    assessed = standing != Standing.NOT_ASSESSED
    need = (1 - own).sum(axis=0, where=assessed) / (assessed.sum(axis=0) + _BENEFIT_OF_DOUBT)
    items = np.flatnonzero((standing == Standing.WEAK).any(axis=0))
    return items[np.lexsort((graph.depth[items], -need[items].round(9)))]


def shared_prerequisite(graph: Graph, standing: np.ndarray, item: int) -> int | None:
    """The prerequisite of `item` on which most of these students are weak, if that is over half of them."""
    if not (before := list(graph.before[item])):
        return None
    shares = (standing[:, before] == Standing.WEAK).mean(axis=0)
    return before[shares.argmax()] if shares.max() > 0.5 else None


def form_groups(graph: Graph, figures: Figures, *, most: int) -> list[SharedGap]:
    """Groups that can be taught side by side, so no student is in two.

    Students are placed by a gap with no other gap under it, as that is where teaching can start.
    Whoever is then left over is placed by any gap.
    """
    weak = figures.standing == Standing.WEAK
    free = np.ones(len(weak), np.bool_)
    placed: dict[int, Flags] = {}
    precedence = np.argsort(-graph.unlocks, kind="stable")
    for gaps in (weak & ~graph.above(weak), weak):
        for item, members in placed.items():
            members |= free & gaps[:, item]
            free &= ~members
        while len(placed) < most:
            sizes = gaps[free].sum(axis=0)
            item = int(precedence[sizes[precedence].argmax()])
            if sizes[item] < SMALLEST_GROUP:
                break
            placed[item] = free & gaps[:, item]
            free &= ~placed[item]
    groups = [
        SharedGap(
            item, np.flatnonzero(members), np.setdiff1d(np.flatnonzero(weak[members].all(axis=0)), [item])
        )
        for item, members in placed.items()
    ]
    return sorted(groups, key=lambda group: -len(group.students))


def maybe_stuck(figures: Figures) -> Flags:
    """Weak cells with enough records that the student could be stuck."""
    return np.asarray((figures.standing == Standing.WEAK) & (figures.evidence >= STUCK_ANSWERS))


def practice_in(records: Records) -> Practice:
    """Of one student's records on one item, in time order."""
    scores, times = records["score"], records["at"]
    scores, times = scores[scores >= 0], times[scores >= 0]
    if not len(scores):
        return Practice(0, 0, np.nan)
    # A sitting counts whole, since its answers have no order.
    recent = scores[times >= times[-RECENT_ANSWERS:][0]]
    return Practice(len(scores), 1 + int((times[1:] != times[:-1]).sum()), float(recent.mean()))


def is_behind(counts: Indices) -> Flags:
    """From each student's `count_standings`."""
    weak = counts[:, Standing.WEAK]
    return np.asarray(
        (weak >= BEHIND_ITEMS) & (weak >= counts[:, Standing.UNCLEAR] + counts[:, Standing.SECURE])
    )
