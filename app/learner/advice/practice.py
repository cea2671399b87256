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
from app.learner.parameters import DAY
from app.learner.records import Records

# An item is confirmed once it is probably learnt, and has this many right answers given without hints.
RIGHT_ANSWERS = 2
_PROMISING, FINISHED_FROM = 0.7, 0.95
# After so many tries the prerequisites are asked again, a teacher is called, and the item rests.
RECHECK_AFTER, TEACHER_AFTER, REST_AFTER = 7, 15, 40
_FIRST_INTERVAL, _GROWTH, _INTERVALS = 7.0, 1.5, (2, 120)
_DAYS = 1 << 20
# The order in which items are practised.
_RECHECK, _READY, _STUCK, _LAST_CHECK, _PRESUMED, _NOT_NOW = range(6)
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
    slipped: Flags  # Done well on an earlier day, and the last answer was wrong.
    interval: Floats  # The days that it may go unseen. Each day on which it goes well adds to them.


def assess_progress(
    model: StudentModel, records: Records, figures: Figures, *, guesses: Floats, now: int
) -> Progress:
    """From records in time order. `guesses` has each question's stated chance of a guess, or NaN."""
    graph, size = course_graph(model), len(model.items)
    steps = to_steps(model, records, guesses=guesses)
    (learnt, tries, enough), item = trace(model, steps), steps["item"]

    def count(weights: Floats | Flags) -> Floats:
        return np.asarray(np.bincount(item, weights, size), float)

    right, rated_well = steps["score"] >= _RIGHT, steps["mastered"] > 0.5
    rights = count((right & (steps["hints"] == 0)) * steps["weight"] + RIGHT_ANSWERS * rated_well)
    # Nothing waits on an item that has no dependents, so the last checks on it can come at the end.
    needed = np.where(graph.unlocks > 0, enough, enough**2)
    confirmed = (learnt >= needed) & (rights >= RIGHT_ANSWERS) & (figures.standing != Standing.WEAK)
    tries[learnt >= _PROMISING] = 0

    last = _from_the_end(item, 1, size=size)
    missed_last = np.append(steps["score"] < _RIGHT, False)[last]
    # A prerequisite is asked again every few tries, and once more after each miss.
    overdue = last[graph.parents] < _from_the_end(item, RECHECK_AFTER, size=size)[graph.children]
    recheck = np.zeros(size, bool)
    recheck[
        graph.parents[(tries[graph.children] >= RECHECK_AFTER) & (overdue | missed_last[graph.parents])]
    ] = True

    # Each day's result on an item, the days of one item together.
    days, of_day = np.unique(item * _DAYS + steps["at"] // DAY % _DAYS, return_inverse=True)
    well = np.bincount(of_day, right | rated_well, len(days)) >= np.bincount(of_day, minlength=len(days)) / 2
    good_days, poor_days = (np.bincount(days // _DAYS, kind, size) for kind in (well, ~well))
    return Progress(
        learnt=learnt,
        confirmed=confirmed,
        recheck=recheck,
        needs_teacher=tries >= TEACHER_AFTER,
        resting=np.minimum(tries, count(steps["at"] > now - RESTING_TIME)) >= REST_AFTER,
        slipped=(rights >= RIGHT_ANSWERS) & (good_days > 0) & (good_days + poor_days > 1) & missed_last,
        interval=np.clip(_FIRST_INTERVAL * _GROWTH ** (good_days - 1 - poor_days), *_INTERVALS),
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

    # Each item is at the first of these stages that fits it.
    stages = [
        (~wanted | progress.resting, _NOT_NOW),
        (progress.recheck & ~holding, _RECHECK),
        (presumed, _PRESUMED),
        (blocked, _NOT_NOW),
        (progress.needs_teacher, _STUCK),
        (holding, _READY),
        (unfinished, _LAST_CHECK),
    ]
    stage = np.select([fits for fits, _ in stages], [name for _, name in stages], _NOT_NOW)
    # Within a stage, an item that is begun comes first, and then the one on which most of the course builds.
    within = np.where(
        stage == _LAST_CHECK, progress.learnt, (figures.evidence == 0) - graph.unlocks / len(stage)
    )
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
    """Items that were learnt and are due for review. The most overdue, and the least sure, come first."""
    was_learnt = (figures.fresh >= SECURE_FROM) | progress.confirmed | progress.slipped
    seen = np.flatnonzero((figures.evidence > 0) & was_learnt)
    days = (now - figures.last_seen[seen]) / DAY
    overdue = days / (progress.interval[seen] * np.maximum(figures.fresh[seen], 0.5))
    faded = (figures.mastered[seen] < SECURE_FROM) & (figures.fresh[seen] >= SECURE_FROM)
    due = (overdue >= 1) | faded
    return seen[due][np.argsort(-overdue[due].round(9), kind="stable")]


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
