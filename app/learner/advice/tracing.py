"""Knowledge tracing that knows the prerequisites. It decides when practice on an item may stop.

The mastery figure says how a student has been doing. A tutor needs to know sooner that they have just
got it, and must not be fooled by a lucky guess. So each item has a skill, on a ladder from 0 to 6, which
every answer reveals a little and may raise. It rises more slowly while a prerequisite is not learnt, so
getting nowhere on an item casts doubt on its prerequisites, and learning it confirms them.

Students differ in how they guess, slip and learn. The filter runs once for each of a few such habits,
and weighs them by how well they explain the student's answers.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from app.inference.jit import bare_kernel, inlined
from app.learner.advice.graph import course_graph
from app.learner.advice.links import items_of_records
from app.learner.advice.standing import Indices, mastered
from app.learner.conditional_tables import Floats
from app.learner.model import StudentModel
from app.learner.parameters import DAY
from app.learner.records import Records

# How far each rung lies from guessing toward a sure answer.
_RUNGS = (0.0, 0.25, 0.45, 0.6, 0.72, 0.82, 1.0)
_LEARNT = len(_RUNGS) - 1
_READY, _BLOCKED = 0, 1
# The chance of losing a learnt skill, at each answer and for each day since the last one.
_LOSS, _DAILY_LOSS, _MOST_LOSS = 0.001, 0.002, 0.4
_RATING_DOUBT = 0.01
_LOOKS_LEARNT = 0.95
_NEGLIGIBLE = 0.01

# Item i is linked to `others[starts[i] : starts[i + 1]]`.
Links = tuple[Indices, Indices]

# `pace` is the chance of moving up at an answer: by one rung if `gradual`, and otherwise to the top.
# `behind` is the power of the class's figure that gives the chance of knowing an item before any answer.
# `enough` is the chance of being learnt at which such a student does best to move on. One who seldom guesses
# right shows at once that it was too soon, one who often slips would never look sure, and one who learns
# gradually looks sure before they are.
# `unprepared` is the share of the pace that is left while a prerequisite is not learnt.
_GUESSES = ((0.15, 0.7), (0.3, 0.82), (0.5, 0.87))
_SUDDEN = [
    (guess, slip, pace, False, behind, enough - allowance, unprepared, log_prior)
    for (guess, enough), (slip, allowance) in product(_GUESSES, ((0.06, 0), (0.2, 0.1)))
    for pace, behind, log_prior in ((0.12, 3.5, 0), (0.28, 3.5, 0), (0.28, 0.6, -1.5))
    for unprepared in (0.02, 0.4)
]
_GRADUAL = [
    (guess, slip, pace, True, 3.5, 0.88, unprepared, log_prior)
    for (guess, _), slip, pace in product(_GUESSES, (0.06, 0.11), (0.55, 0.9))
    for unprepared, log_prior in ((0.02, -3), (0.4, -1.2))
]
_FIELDS = ("guess", "slip", "pace", "gradual", "behind", "enough", "unprepared", "log_prior")
_HABITS = np.array(_SUDDEN + _GRADUAL, [(name, "f8") for name in _FIELDS])
# One record on one item. A rating has no `score`, and `mastered` is then the chance that it gives.
STEP = np.dtype(
    [
        ("item", "i8"), ("at", "i8"), ("score", "f8"), ("weight", "f8"), ("guess", "f8"), ("hints", "i8"),
        ("mastered", "f8"),
    ]
)  # fmt: skip


class Traced(NamedTuple):
    learnt: Floats  # (items,): the chance that each is learnt.
    tries: Floats  # (items,): the answers since it last looked learnt.
    enough: float  # The chance at which this student may move on.


def to_steps(model: StudentModel, records: Records, *, guesses: Floats) -> Records:
    """`guesses` has each question's stated chance of a guess, or NaN."""
    places, items = items_of_records(model, records)
    own, steps = records[places], np.empty(len(places), STEP)
    steps["item"], steps["at"], steps["score"], steps["hints"] = items, own["at"], own["score"], own["hints"]
    # Several marks say more than one, and the blame for a miss is shared among the question's items.
    sharers = np.where(own["score"] < 0.5, np.bincount(places, minlength=1)[places], 1)
    steps["weight"] = np.clip(np.sqrt(own["points"]), 1, 3) / sharers
    steps["guess"] = np.append(guesses, np.nan)[np.where(own["item"] < 0, own["question"], -1)]
    by_likelihood = mastered(own["likelihood"]) / own["likelihood"].sum(axis=1)
    steps["mastered"] = np.where(own["state"] >= 0, own["state"] <= 1, by_likelihood)
    return steps


def trace(model: StudentModel, steps: Records) -> Traced:
    """`steps` are in time order."""
    graph, size = course_graph(model), len(model.items)
    by_parent = np.argsort(graph.parents, kind="stable")
    parents = np.searchsorted(graph.children, np.arange(size + 1)), graph.parents
    children = np.searchsorted(graph.parents[by_parent], np.arange(size + 1)), graph.children[by_parent]
    learnt = np.clip(mastered(model.prior), 0.1, 0.9) ** _HABITS["behind"][:, None]
    tries = np.zeros_like(learnt)
    # P(rung | the prerequisites are all learnt), and P(rung | they are not).
    skill, last_at = np.empty((size, 2, _LEARNT + 1)), np.empty(size, np.int64)
    log_weights = _HABITS["log_prior"] + [
        _follow(steps, _HABITS[n : n + 1], parents, children, skill, last_at, learnt[n], tries[n])
        for n in range(len(_HABITS))
    ]
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return Traced(weights @ learnt, (weights @ tries).round(), float(weights @ _HABITS["enough"]))


@bare_kernel
def _follow(
    steps: Records, habits: Records, parents: Links, children: Links, skill: Floats, last_at: Indices,
    learnt: Floats, tries: Floats,
) -> float:  # fmt: skip
    """Bring `learnt` and `tries` up to date under one habit. Gives the log-likelihood of the answers."""
    habit, log_likelihood = habits[0], 0.0
    for item in range(len(learnt)):
        last_at[item] = 0
        _reset(skill[item], learnt[item], learnt[item] / 4)
    for step in steps:
        item, rating = step["item"], math.isnan(step["score"])
        if rating:
            learnt[item] = min(max(step["mastered"], _RATING_DOUBT), 1 - _RATING_DOUBT)
            _reset(skill[item], learnt[item], learnt[item])
        else:
            days = (step["at"] - last_at[item]) / DAY if last_at[item] else 0.0
            _forget(skill[item], min(_LOSS + _DAILY_LOSS * days, _MOST_LOSS))
            chance, ready = _observe(step, habit, skill, learnt, parents)
            log_likelihood += math.log(chance)
            _learn(item, habit, skill, learnt, ready, children[1][children[0][item] : children[0][item + 1]])
        last_at[item] = step["at"]
        tries[item] = 0 if rating or learnt[item] >= _LOOKS_LEARNT else tries[item] + 1
    return log_likelihood


@inlined
def _reset(skill: Floats, if_ready: float, if_blocked: float) -> None:
    for case, chance in ((_READY, if_ready), (_BLOCKED, if_blocked)):
        for rung in range(1, _LEARNT):
            skill[case, rung] = 0
        skill[case, 0], skill[case, _LEARNT] = 1 - chance, chance


@inlined
def _forget(skill: Floats, loss: float) -> None:
    for case in (_READY, _BLOCKED):
        skill[case, 0] += loss * skill[case, _LEARNT]
        skill[case, _LEARNT] *= 1 - loss


@inlined
def _normalise(rungs: Floats) -> float:
    total = 0.0
    for rung in range(_LEARNT + 1):
        total += rungs[rung]
    for rung in range(len(rungs)):
        rungs[rung] /= total
    return total


@inlined
def _observe(
    step: np.void, habit: np.void, skill: Floats, learnt: Floats, parents: Links
) -> tuple[float, float]:
    """Condition an item and two levels of prerequisites on an answer.

    Gives the answer's chance, and P(ready | answer).
    """
    item, score, top = step["item"], step["score"], 1 - habit["slip"]
    guess = min(habit["guess"] if math.isnan(step["guess"]) else max(step["guess"], 0.05), top)
    if step["hints"]:  # Each hint takes a guess half way to a sure answer.
        guess = top - (top - guess) * 0.5 ** step["hints"]
    for rung in range(_LEARNT + 1):
        right = guess + (top - guess) * _RUNGS[rung]
        chance = (
            right if score == 1 else 1 - right if score == 0 else right**score * (1 - right) ** (1 - score)
        )
        if step["weight"] != 1:
            chance **= step["weight"]
        skill[item, _READY, rung] *= chance
        skill[item, _BLOCKED, rung] *= chance
    if_ready, if_blocked = _normalise(skill[item, _READY]), _normalise(skill[item, _BLOCKED])
    starts, others = parents
    before = others[starts[item] : starts[item + 1]]
    ready = _all_learnt(learnt, before)
    for parent in before:
        odds = _revise(parent, skill, learnt, ready, if_ready / if_blocked)
        if abs(odds - 1) > _NEGLIGIBLE:
            further = others[starts[parent] : starts[parent + 1]]
            parent_ready = _all_learnt(learnt, further)
            for grandparent in further:
                _revise(grandparent, skill, learnt, parent_ready, odds)
    chance = ready * if_ready + (1 - ready) * if_blocked
    return chance, ready * if_ready / chance


@inlined
def _all_learnt(learnt: Floats, items: Indices) -> float:
    chance = 1.0
    for item in items:
        chance *= learnt[item]
    return chance


@inlined
def _revise(parent: int, skill: Floats, learnt: Floats, ready: float, odds: float) -> float:
    """Condition a prerequisite on news that is `odds` times likelier if a child of it was ready.

    Gives the same odds for the prerequisite itself being ready.
    """
    others = min(ready / learnt[parent], 1.0)
    ratio = others * odds + 1 - others
    learnt[parent] = _clipped(learnt[parent] * ratio / (learnt[parent] * ratio + 1 - learnt[parent]))
    skill[parent, _READY, _LEARNT] *= ratio
    skill[parent, _BLOCKED, _LEARNT] *= ratio
    return _normalise(skill[parent, _READY]) / _normalise(skill[parent, _BLOCKED])


@inlined
def _learn(item: int, habit: np.void, skill: Floats, learnt: Floats, ready: float, children: Indices) -> None:
    """Let the practice teach."""
    before = ready * skill[item, _READY, _LEARNT] + (1 - ready) * skill[item, _BLOCKED, _LEARNT]
    for case, pace in ((_READY, habit["pace"]), (_BLOCKED, habit["pace"] * habit["unprepared"])):
        for rung in range(_LEARNT - 1, -1, -1):
            moved = pace * skill[item, case, rung]
            skill[item, case, rung] -= moved
            skill[item, case, rung + 1 if habit["gradual"] else _LEARNT] += moved
    learnt[item] = _clipped(
        ready * skill[item, _READY, _LEARNT] + (1 - ready) * skill[item, _BLOCKED, _LEARNT]
    )
    # If the item has been learnt only now, those that build on it were blocked until now.
    newly = max(0.0, 1 - before / learnt[item])
    for child in children:
        for rung in range(_LEARNT + 1):
            skill[child, _READY, rung] += newly * (skill[child, _BLOCKED, rung] - skill[child, _READY, rung])


@inlined
def _clipped(chance: float) -> float:
    return min(max(chance, 1e-6), 1 - 1e-6)
