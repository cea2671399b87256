"""Which question would tell most about a student."""

from typing import NamedTuple

import numpy as np

from app.learner.advice.graph import Graph, course_graph
from app.learner.advice.links import on_items
from app.learner.advice.standing import FEW_RECORDS, Figures, Flags, Indices, mastered
from app.learner.conditional_tables import Floats
from app.learner.model import Overlay, StudentModel
from app.learner.records import Records, blank_records

# Asking stops once an item has a few records and its figure is this near to 0 or 1.
SETTLED_WITHIN = 0.15
RECENT_ANSWERS = 20
RESTING_TIME = 12 * 3600 * 1_000_000

# A student may remember a question, so a repeat is worth less than the model supposes.
_REPEAT_WORTH = 0.5
# Roughly how much of the doubt about an item a neighbour's state explains. It only draws up the shortlist.
_COUPLING = 0.35
# The shortlist is cut to keep its trial propagations near this many nodes in all.
_SHORTLIST, _TRIAL_NODES = (3, 16), 8000
_ROUNDING = 0.1
NEVER_ASKED = np.iinfo(np.int64).min


class Choice(NamedTuple):
    """`question` is None when there is nothing to ask: all is `settled`, or no question is left."""

    question: int | None
    settled: bool = False


def last_asked(model: StudentModel, records: Records) -> Indices:
    asked = records[records["question"] >= 0]
    times = np.full(len(model.questions), NEVER_ASKED)
    np.maximum.at(times, asked["question"], asked["at"])
    return times


def choose_to_assess(
    model: StudentModel,
    overlay: Overlay,
    figures: Figures,
    *,
    allowed: Flags,
    asked: Indices,
    wanted: Flags,
    now: int,
) -> Choice:
    """The question whose answer is expected to remove most doubt, summed over every item of the course."""
    doubt = np.minimum(figures.mastered, 1 - figures.mastered)
    useful = allowed & on_items(model, wanted & ~_settled(figures, doubt), np.logical_or)
    # Asking again at once would count one answer twice.
    pool = not_recent(useful & (asked < now - RESTING_TIME), asked)
    if not pool.any():
        return Choice(None, settled=bool(allowed.any() and not useful.any()))
    worth = np.where(asked == NEVER_ASKED, 1, _REPEAT_WORTH)
    shortlist = _shortlist(model, _rough_gains(model, overlay, figures) * worth, pool=pool, asked=asked)
    gains = expected_gains(model, overlay, shortlist) * worth[shortlist]
    return Choice(int(shortlist[np.argmax(gains.round(9))]))


def expected_gains(model: StudentModel, overlay: Overlay, questions: Indices) -> Floats:
    """How far each question is expected to raise `_clarity`. The model is run for both outcomes."""
    trials = blank_records(2 * len(questions))
    trials["at"] = overlay.last_at + 1
    trials["question"], trials["score"] = questions.repeat(2), np.tile([1, 0], len(questions))
    outcomes = [model.overlay(trials[row : row + 1], start=overlay) for row in range(len(trials))]
    after = mastered(model.mastery(outcomes).probabilities)
    right = model.expected_scores(overlay)[questions, None]
    if_right, if_wrong = after[0::2], after[1::2]
    # Measuring from the mean outcome leaves out what merely having practised would change.
    expected = right * _clarity(if_right) + (1 - right) * _clarity(if_wrong)
    return np.asarray((expected - _clarity(right * if_right + (1 - right) * if_wrong)).sum(axis=1))


def _clarity(figures: Floats) -> Floats:
    """The distance from a toss-up, its corner rounded so that confirming a leaning is worth something too."""
    return np.hypot(figures - 0.5, _ROUNDING)


def _settled(figures: Figures, distance: Floats) -> Flags:
    # Only a rating leaves no doubt at all, and one is enough.
    enough = (figures.evidence >= FEW_RECORDS) | ((figures.evidence > 0) & (distance < 1e-9))
    return np.asarray(enough & (distance <= SETTLED_WITHIN))


def not_recent(pool: Flags, asked: Indices) -> Flags:
    """The pool less the student's latest questions. If that is all of it, its older half."""
    latest = np.sort(asked[asked != NEVER_ASKED])[-RECENT_ANSWERS:]
    if not len(latest) or not pool.any():
        return pool
    if (older := pool & (asked < latest[0])).any():
        return np.asarray(older)
    times = np.sort(asked[pool])
    return np.asarray(pool & (asked <= times[(len(times) - 1) // 2]))


def _rough_gains(model: StudentModel, overlay: Overlay, figures: Figures) -> Floats:
    """What each question tells of its own items, scaled up by the doubt around them."""
    states, chances = model.outlook(overlay)
    rights = states * chances
    right, known = rights.sum(axis=1), mastered(states)
    covariance = mastered(rights) - known * right
    explained = covariance**2 / np.maximum(right * (1 - right) * known * (1 - known), 1e-12)
    reach = _reach(course_graph(model), figures)[model.members[: len(states)]]
    starts = model.starts[: len(model.questions) + 1]
    return np.asarray(np.add.reduceat(explained * reach, starts[:-1]) / np.diff(starts))


def _reach(graph: Graph, figures: Figures) -> Floats:
    """The doubt about each item, and a share of that about the items within two steps."""
    doubt = figures.mastered * (1 - figures.mastered)
    coupling = _COUPLING / np.bincount(graph.children, minlength=len(doubt))[graph.children]
    reach = doubt
    for _ in range(2):
        around = np.bincount(graph.parents, coupling * reach[graph.children], len(doubt))
        around = around + np.bincount(graph.children, coupling * reach[graph.parents], len(doubt))
        reach = doubt * (1 + 4 * around)
    return reach


def _shortlist(model: StudentModel, gains: Floats, *, pool: Flags, asked: Indices) -> Indices:
    """The most promising questions, no two on the very same items."""
    room = np.clip(_TRIAL_NODES // (len(model.node_names) * (2 if model.exact else 6)), *_SHORTLIST)
    candidates = np.flatnonzero(pool)
    best: dict[bytes, int] = {}
    for question in candidates[np.lexsort((asked[candidates], -gains[candidates].round(9)))]:
        best.setdefault(model.question_items(question).tobytes(), question)
        if len(best) == room:
            break
    return np.array(list(best.values()))
