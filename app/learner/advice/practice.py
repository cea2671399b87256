"""What a student should practise or review next, and when they need a teacher."""

from typing import NamedTuple

import numpy as np

from app.learner.advice.graph import course_graph
from app.learner.advice.links import items_of_questions, on_items
from app.learner.advice.questions import NEVER_ASKED, RESTING_TIME, Choice, not_recent
from app.learner.advice.standing import SECURE_FROM, Figures, Flags, Indices, Standing
from app.learner.advice.tracing import to_steps, trace
from app.learner.conditional_tables import Floats
from app.learner.model import StudentModel
from app.learner.records import Records

# An item is confirmed by this chance of being learnt, with this many right answers given without hints.
CONFIRMED_FROM, RIGHT_ANSWERS = 0.85, 2
# Nothing waits on an item that has no dependents, so the last checks on it can come at the end.
_LEAF_CONFIRMED_FROM = 0.7
FINISHED_FROM = 0.95
# After so many tries the prerequisites are asked again, a teacher is called, and the item rests.
RECHECK_AFTER, TEACHER_AFTER, REST_AFTER = 8, 14, 40
REVIEW_BELOW = 0.85
_NOT_NOW = 5
# Practice aims at this chance of success: enough to keep going, with something left to learn.
PRACTICE_CHANCE = 0.7
_RIGHT = 0.6


class Progress(NamedTuple):
    """One student's practice so far. Each array is (items,)."""

    learnt: Floats
    confirmed: Flags
    recheck: Flags  # Prerequisites that have not been asked since the student got stuck on an item.
    needs_teacher: Flags
    resting: Flags  # Tried too often today to be asked again.
    slipped: Flags  # Done well before the latest sitting, in which the last answer was wrong.


def assess_progress(
    model: StudentModel, records: Records, figures: Figures, *, guesses: Floats, now: int
) -> Progress:
    """From records in time order. `guesses` has each question's stated chance of a guess, or NaN."""
    graph, size = course_graph(model), len(model.items)
    steps = to_steps(model, records, guesses=guesses)
    (learnt, tries), item = trace(model, steps), steps["item"]

    def count(weights: Floats | Flags) -> Floats:
        return np.asarray(np.bincount(item, weights, size), float)

    right, rated_well = steps["score"] >= _RIGHT, steps["mastered"] > 0.5
    rights = count((right & (steps["hints"] == 0)) * steps["weight"] + RIGHT_ANSWERS * rated_well)
    needed = np.where(graph.unlocks > 0, CONFIRMED_FROM, _LEAF_CONFIRMED_FROM)
    confirmed = (learnt >= needed) & (rights >= RIGHT_ANSWERS) & (figures.standing != Standing.WEAK)
    tries[learnt >= _LEAF_CONFIRMED_FROM] = 0

    last = _from_the_end(item, 1, size=size)
    missed_last = np.append(steps["score"] < _RIGHT, False)[last]
    # A prerequisite is asked again every few tries, and once more after each miss.
    overdue = last[graph.parents] < _from_the_end(item, RECHECK_AFTER, size=size)[graph.children]
    recheck = np.zeros(size, bool)
    recheck[
        graph.parents[(tries[graph.children] >= RECHECK_AFTER) & (overdue | missed_last[graph.parents])]
    ] = True

    earlier = steps["at"] <= steps["at"][last[item]] - RESTING_TIME
    return Progress(
        learnt=learnt,
        confirmed=confirmed,
        recheck=recheck,
        needs_teacher=tries >= TEACHER_AFTER,
        resting=np.minimum(tries, count(steps["at"] > now - RESTING_TIME)) >= REST_AFTER,
        slipped=(count((right | rated_well) & earlier) >= RIGHT_ANSWERS) & missed_last,
    )


def _from_the_end(items: Indices, count: int, *, size: int) -> Indices:
    """The place in `items` of each item's `count`-th last entry, or -1."""
    order, totals = np.argsort(items, kind="stable"), np.bincount(items, minlength=size)
    return np.append(order, -1)[np.where(totals >= count, totals.cumsum() - count, -1)]


def choose_to_practise(
    model: StudentModel,
    figures: Figures,
    progress: Progress,
    *,
    chances: Floats,
    allowed: Flags,
    asked: Indices,
    wanted: Flags,
) -> Choice:
    """A question of fitting difficulty on the first item that the student is ready for.

    Only the `wanted` items are practised, and only `allowed` questions are asked.
    """
    graph = course_graph(model)
    on_offer = np.bincount(items_of_questions(model, np.flatnonzero(allowed))[1], minlength=len(wanted)) > 0
    # Nobody is sent back to counting: what a confirmed item builds on is presumed known until it is asked.
    presumed = (figures.evidence == 0) & graph.below(progress.confirmed)
    # An item with no question on offer cannot be confirmed here, so it holds nothing up.
    holding = ~progress.confirmed & ~presumed & on_offer
    unfinished = (
        ~progress.confirmed | (progress.learnt < FINISHED_FROM) | (figures.standing != Standing.SECURE)
    )
    blocked = graph.above(holding) & ~progress.confirmed

    # In order: rechecks, ready items, last checks, presumed items, and those that wait for a teacher.
    stage = np.select(
        [
            progress.resting,
            progress.recheck & progress.confirmed,
            presumed,
            blocked,
            progress.needs_teacher,
            holding,
            unfinished,
        ],
        [_NOT_NOW, 0, 3, _NOT_NOW, 4, 1, 2],
        _NOT_NOW,
    )
    stage[progress.recheck & presumed] = 0
    stage[~wanted] = _NOT_NOW
    # Within a stage, an item that is begun comes first, and then the one on which most of the course builds.
    within = np.where(stage == 2, progress.learnt, (figures.evidence == 0) - graph.unlocks / len(stage))
    rank = np.lexsort((graph.depth, within.round(9), stage)).argsort()
    # A question on several items waits for the last of them that is still to be learnt.
    open_ = stage < _NOT_NOW
    waits = on_items(model, blocked | progress.resting, np.logical_or)
    usable = allowed & on_items(model, open_, np.logical_or)
    if not usable.any():
        return Choice(None, settled=bool(allowed.any() and not (wanted & holding).any()))
    ranks = on_items(model, np.where(open_, rank, len(rank)), np.minimum) + waits * len(rank)
    return _pick(usable & (ranks == ranks[usable].min()), chances=chances, asked=asked)


def most_at_risk(figures: Figures, progress: Progress, *, now: int) -> Indices:
    """Items that were learnt and are fading, or were just missed in review. The most at risk come first."""
    was_learnt = (figures.fresh >= SECURE_FROM) | progress.confirmed
    fading = (figures.mastered < REVIEW_BELOW) & (figures.last_seen <= now - RESTING_TIME)
    due = np.flatnonzero((figures.evidence > 0) & ((was_learnt & fading) | progress.slipped))
    return due[np.argsort(figures.mastered[due].round(9), kind="stable")]


def choose_to_review(
    model: StudentModel, due: Indices, *, chances: Floats, allowed: Flags, asked: Indices
) -> Choice:
    rank = np.full(len(model.items), len(due))
    rank[due] = np.arange(len(due))
    ranks = on_items(model, rank, np.minimum)
    if not (usable := allowed & (ranks < len(due))).any():
        return Choice(None, settled=bool(allowed.any()))
    return _pick(usable & (ranks == ranks[usable].min()), chances=chances, asked=asked)


def _pick(pool: Flags, *, chances: Floats, asked: Indices) -> Choice:
    """An unseen question, or else one not seen lately, with a chance of success near the aim."""
    places = np.flatnonzero(not_recent(pool, asked))
    misfit = np.abs(chances[places] - PRACTICE_CHANCE).round(9)
    return Choice(int(places[np.lexsort((asked[places], misfit, asked[places] != NEVER_ASKED))[0]]))
