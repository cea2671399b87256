"""For one student: what to learn next, and what lies behind a failure."""

from itertools import islice

import numpy as np

from app.learner.advice.graph import Graph, rings
from app.learner.advice.standing import Figures, Flags, Indices, Standing

# A prerequisite is suspected if its figure is below _SUSPECT_BELOW and it is at most _FURTHEST steps
# back. Each step multiplies the suspicion by _FADING.
_SUSPECT_BELOW, _FURTHEST, _FADING = 0.5, 4, 0.8
# The weight of a suspect that is not weak by its own records.
_UNASKED = 0.6
_URGENCY = np.argsort([Standing.WEAK, Standing.UNCLEAR, Standing.SECURE, Standing.NOT_ASSESSED])


def known(graph: Graph, figures: Figures, confirmed: Flags) -> Flags:
    """Secure items, and unassessed ones that a secure item builds on: nobody is sent back to counting.

    Secure prerequisites raise an item's figure too, but give no ground for skipping it. Nor does what may
    have been a lucky guess: a lone answer with nothing secure above it, or a few under a weak item.
    """
    secure = (figures.standing == Standing.SECURE) | (confirmed & (figures.standing == Standing.UNCLEAR))
    supported = graph.below(secure)
    under_weak = (
        np.bincount(graph.parents, figures.standing[graph.children] == Standing.WEAK, len(secure)) > 0
    )
    doubted = ~confirmed & (under_weak | ((figures.evidence == 1) & ~supported))
    return np.asarray((secure & ~doubted) | ((figures.standing == Standing.NOT_ASSESSED) & supported))


def blockers(graph: Graph, learnt: Flags) -> Indices:
    """How many of each item's prerequisites are not among the `learnt`."""
    return np.bincount(graph.children[~learnt[graph.parents]], minlength=len(learnt))


def ready_items(graph: Graph, figures: Figures, learnt: Flags) -> Indices:
    """Items not yet known whose prerequisites all are.

    Those already begun come first, then those that continue from something known, and within each kind
    those on which most of the course builds.
    """
    ready = np.flatnonzero(~learnt & (blockers(graph, learnt) == 0))
    standing = figures.standing[ready]
    fresh_start = (graph.depth[ready] == 0) & (standing == Standing.NOT_ASSESSED)
    return ready[np.lexsort((-graph.unlocks[ready], fresh_start, _URGENCY[standing]))]


def weak_items(graph: Graph, figures: Figures) -> Indices:
    """Foundations first."""
    weak = np.flatnonzero(figures.standing == Standing.WEAK)
    return weak[np.lexsort((-graph.unlocks[weak], graph.depth[weak]))]


def suspects(graph: Graph, figures: Figures, item: int) -> list[int]:
    """The prerequisites that may be behind a failure on `item`, the likeliest first.

    The search stops at a secure item, since whatever that builds on is evidently no obstacle.
    """
    blame: dict[int, float] = {}
    back = rings(graph.before, item, through=lambda other: figures.standing[other] != Standing.SECURE)
    for distance, ring in enumerate(islice(back, _FURTHEST)):
        for other in ring:
            asked = figures.evidence[other] > 0
            if figures.mastered[other] < _SUSPECT_BELOW and (asked or figures.inferred[other]):
                weight = 1 if figures.standing[other] == Standing.WEAK else _UNASKED
                blame[other] = round((1 - figures.mastered[other]) * weight * _FADING**distance, 9)
    return sorted(blame, key=lambda other: (-blame[other], other))
