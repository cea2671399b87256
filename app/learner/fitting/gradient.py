"""The loss of predicting each next answer, and its gradient, taken backwards through the model's trace."""

from typing import Any

import numpy as np

from app.inference.jit import helper, kernel
from app.learner.beliefs import (
    ability_shift,
    joint_chance,
    lean_per_level,
    leaning,
    next_answer,
    supported,
    touch_chances,
)
from app.learner.conditional_tables import Floats
from app.learner.filters import answer_logs, right_chances, step
from app.learner.fitting.accuracy import SUREST, log_losses
from app.learner.parameters import MEMORIES, Parameters, Rows
from app.learner.vectors import Vector, affine, load, over, plus, store, times, total

_NOTHING = (0.0, 0.0, 0.0, 0.0)


def touch_losses(touches: Rows, supports: Floats, parameters: Parameters) -> tuple[Floats, Floats]:
    """Each touch's share of its record's loss, and the slope of that loss in the touch's chance."""
    chances = touch_chances(touches, supports, *parameters)
    firsts = np.flatnonzero(touches["leads"])
    widths = np.diff(firsts, append=len(touches))
    scores = touches["score"][firsts]
    expected = np.clip(joint_chance(chances, firsts=firsts), 1 - SUREST, SUREST)
    slopes = np.where(scores >= 0, (expected - scores) / (1 - expected), 0) / widths
    losses = log_losses(scores, expected) / widths
    return losses.repeat(widths), slopes.repeat(widths) / np.maximum(chances, 1 - SUREST)


def gradient(touches: Rows, supports: Floats, parameters: Parameters) -> Parameters:
    """Of the summed loss, for the touches of any number of students, with the network's `supports` held."""
    _, slopes = touch_losses(touches, supports, parameters)
    result = Parameters(*(np.zeros(len(rows), rows.dtype) for rows in parameters))
    _backward(touches, supports, slopes, *parameters, *result)
    return result


@helper
def _through_step(state: Vector, slope: Vector, item: Any, d_item: Any) -> Vector:
    """Take `slope` back through `filters.step`, one move at a time."""
    up, down = item["learning"], item["forgetting"]
    e, f, a, n = state
    a_rising = a + n * up[2]
    f_rising = f + a_rising * up[1]
    e_falling = e + f_rising * up[0]
    f_falling = f_rising * (1 - up[0]) + e_falling * down[0]
    a_falling = a_rising * (1 - up[1]) + f_falling * down[1]
    d_e, d_f, d_a, d_n = slope
    d_item["forgetting"][2] += a_falling * (d_n - d_a)
    d_a += down[2] * (d_n - d_a)
    d_item["forgetting"][1] += f_falling * (d_a - d_f)
    d_f += down[1] * (d_a - d_f)
    d_item["forgetting"][0] += e_falling * (d_f - d_e)
    d_e += down[0] * (d_f - d_e)
    d_item["learning"][0] += f_rising * (d_e - d_f)
    d_f += up[0] * (d_e - d_f)
    d_item["learning"][1] += a_rising * (d_f - d_a)
    d_a += up[1] * (d_f - d_a)
    d_item["learning"][2] += n * (d_a - d_n)
    d_n += up[2] * (d_a - d_n)
    return d_e, d_f, d_a, d_n


@helper
def _through_normalising(result: Vector, slope: Vector) -> Vector:
    """The slope in the logarithm of any factor of a normalised product."""
    return times(result, affine(slope, 1.0, -total(times(result, slope))))


@helper
def _into_logits(slope: Vector, item: Any, question: Any, d_item: Any, d_question: Any) -> None:
    store(d_item["logits"], plus(load(d_item["logits"]), affine(slope, question["discrimination"], 0.0)))
    d_question["discrimination"] += total(times(slope, load(item["logits"])))
    d_item["difficulty"] -= total(slope)
    d_question["difficulty"] -= total(slope)


@kernel
def _backward(
    touches: Rows,
    supports: Floats,
    slopes: Floats,
    items: Rows,
    questions: Rows,
    abilities: Rows,
    d_items: Rows,
    d_questions: Rows,
    d_abilities: Rows,
) -> None:
    weights, d_weights = abilities[0], d_abilities[0]
    # Slopes in each item's filter, after and before the sitting in hand. A student's first touch of an
    # item clears them, so the next student needs no fresh start.
    d_after, d_before = np.zeros((len(items), 4)), np.zeros((len(items), 4))
    for index in range(len(touches) - 1, -1, -1):
        touch = touches[index]
        place, evidence, before = touch["item"], touch["evidence"], load(touch["before"])
        item, question = items[place], questions[touch["question"]]
        d_item, d_question = d_items[place], d_questions[touch["question"]]

        # The prediction of this answer.
        lean = lean_per_level(touch["abilities"][0], evidence, weights)
        belief = leaning(supported(before, load(supports[index])), lean)
        shift = ability_shift(touch["abilities"], weights)
        ahead, right = next_answer(belief, evidence, item, question, shift)
        d_logits = affine(times(ahead, times(right, affine(right, -1.0, 1.0))), slopes[index], 0.0)
        _into_logits(d_logits, item, question, d_item, d_question)
        d_item["sensitivity"] += total(d_logits) * shift * question["sensitivity"]
        d_question["sensitivity"] += total(d_logits) * shift * item["sensitivity"]
        d_shift = total(d_logits) * item["sensitivity"] * question["sensitivity"]
        for memory in range(len(MEMORIES)):
            d_weights["shift"][memory] += d_shift * touch["abilities"][memory]
        d_belief = affine(right, slopes[index], 0.0)
        if evidence:
            d_belief = _through_step(belief, d_belief, item, d_item)
        d_logs = _through_normalising(belief, d_belief)
        d_lean = (3 * d_logs[0] + 2 * d_logs[1] + d_logs[2]) / (1 + weights["fade"] * evidence)
        d_weights["lean"] += d_lean * touch["abilities"][0]
        d_weights["fade"] -= d_lean * lean * evidence
        d_filter = plus(load(d_before[place]), over(d_logs, before))

        # What this answer did to the filter, and so to later predictions.
        if not touch["overwritten"]:
            d_logs = _through_normalising(load(touch["after"]), load(d_after[place]))
            credit, blame = touch["credit"], touch["blame"]
            right = right_chances(item, question, 0.0)
            d_logits = times(d_logs, affine(right, -credit - blame, credit))
            _into_logits(d_logits, item, question, d_item, d_question)
            d_question["weight"] += (
                total(times(d_logs, answer_logs(right, credit, blame))) / question["weight"]
            )
            if touch["opens"] and evidence:
                d_filter = plus(
                    d_filter, _through_step(before, over(d_logs, step(before, item)), item, d_item)
                )
            elif touch["opens"]:
                d_filter = plus(d_filter, over(d_logs, before))

        store(d_before[place], _NOTHING if touch["opens"] else d_filter)
        if touch["opens"]:
            store(d_after[place], d_filter if evidence else _NOTHING)
            if not evidence:
                store(d_item["prior"], plus(load(d_item["prior"]), d_filter))
