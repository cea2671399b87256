"""A cell before related items are heard: a prior from the class and the student, times its own answers.

The student's skill on the item is a logit, and its distribution is held on a grid. Each point of the grid
is shared between the two states whose anchors lie around it, so the states keep its expected score.
"""

from math import exp, log
from typing import Any

import numpy as np

from app.inference.jit import bare_helper, bare_kernel, inlined
from app.learner.filters import ability_share, class_logit
from app.learner.overlay import INFORMATION, MARKS, USUAL, WEIGHT
from app.learner.parameters import ANCHORS, DAY, Floats, Parameters, Rows, age, days_of
from app.learner.vectors import Vector, affine, load, normalised, over, plus, store, times, total

ESTIMATE = np.dtype(
    [
        ("prior", "f8", (4,)),
        ("own", "f8", (4,)),  # The prior times the likelihood of the item's own records.
        ("centre", "f8"),  # The logit of a typical classmate.
        ("ability", "f8"),  # What the student's other items add to that.
        ("logit", "f8"),  # The posterior mean.
        ("kept", "f8"),  # The share of the belief that time has left as it was.
    ]
)

# What each state drifts toward with time: about one state lower, and far from sure. No row is secure.
FADED = np.array(
    [(0.27, 0.38, 0.25, 0.10), (0.04, 0.12, 0.54, 0.30), (0.03, 0.10, 0.37, 0.50), (0.03, 0.10, 0.27, 0.60)]
)
# Drifting a tenth of the way there costs a typical class as much mastery as a fitted fall of 0.09 logits.
_LOGITS_TO_FADED = 0.7

_STEP = 0.65
_GRID = -4.2 + _STEP * np.arange(16)
_SHARES = np.column_stack(
    [np.interp(1 / (1 + np.exp(-_GRID)), ANCHORS[::-1], state[::-1]) for state in np.eye(4)]
)
# Discounting leaves a tally about half of its weight. Ability lasts, so for ability that is undone.
_UNDISCOUNTED = 2.0
_ALMOST_NOTHING = (1e-6, 5e-7, 5e-7, 2.5e-7)


@inlined
def _logit(chance: float) -> float:
    return log(chance / (1 - chance))


@inlined
def _as_binomial(tally: Vector) -> tuple[float, float]:
    """The classmate's chance on the tally's answers, and a slope that is under 1 if they vary in ease."""
    usual = tally[USUAL] / tally[WEIGHT]
    return usual, tally[INFORMATION] / (tally[WEIGHT] * usual * (1 - usual))


@inlined
def _ability(tally: Vector, spread: float) -> tuple[float, float]:
    """The posterior mean and variance of the student's logit above the class."""
    if spread == 0 or tally[WEIGHT] < 1e-6:
        return 0.0, spread**2
    tally = plus(affine(tally, _UNDISCOUNTED, 0.0), _ALMOST_NOTHING)
    usual, slope = _as_binomial(tally)
    prior_weight = 1 / (spread**2 * usual * (1 - usual) * slope)
    chance = (tally[MARKS] + prior_weight * usual) / (tally[WEIGHT] + prior_weight)
    return (_logit(chance) - _logit(usual)) / slope, 1 / (tally[INFORMATION] + 1 / spread**2)


@inlined
def _density(distance: float, variance: float) -> float:
    """Student's t with five degrees of freedom, so that a few answers can overrule any class."""
    root = 1 / (5 * variance + distance * distance)
    return root * root * root


@inlined
def _prior(mean: float, variance: float) -> Vector:
    states = (0.0, 0.0, 0.0, 0.0)
    for point in range(len(_GRID)):
        density = _density(_GRID[point] - mean, variance)
        states = plus(states, affine(load(_SHARES[point]), density, 0.0))
    return normalised(states)


@inlined
def _posterior(tally: Vector, centre: float, mean: float, variance: float) -> tuple[Vector, float]:
    """The states' chances and the mean logit. At `centre` the student would get the usual marks."""
    usual, slope = _as_binomial(tally)
    # However long one sitting is, it speaks only of one day.
    weight, share = min(tally[WEIGHT] / slope, 60.0), tally[MARKS] / tally[WEIGHT]
    logit = _logit(usual) + slope * (_GRID[0] - centre)
    odds, ratio = exp(logit), exp(slope * _STEP)
    states, moment = (0.0, 0.0, 0.0, 0.0), 0.0
    for point in range(len(_GRID)):
        likelihood = exp(max(weight * (share * logit - log(1 + odds)), -600.0))
        density = likelihood * _density(_GRID[point] - mean, variance)
        states, moment = (
            plus(states, affine(load(_SHARES[point]), density, 0.0)),
            moment + density * _GRID[point],
        )
        logit, odds = logit + slope * _STEP, odds * ratio
    return normalised(states), moment / total(states)


@bare_helper
def estimate(head: Any, cell: Any, parameters: Parameters, day: int, out: Any) -> None:
    """Fill `out`, an ESTIMATE, as of `day`."""
    course, item, tally = parameters.course[0], parameters.items[cell["item"]], load(cell["tally"])
    elsewhere = plus(load(head["tally"]), affine(ability_share(cell), -1.0, 0.0))
    ability, variance = _ability(elsewhere, course["ability_spread"])
    variance += course["cell_spread"] ** 2 + item["variance"]
    centre = class_logit(cell, parameters, cell["sittings"])
    logit, likelihood = centre + ability, load(cell["observed"])
    prior = _prior(logit, variance) if item["pooled"] or tally[WEIGHT] > 0 else likelihood
    if tally[WEIGHT] > 0:
        posterior, logit = _posterior(tally, centre, logit, variance)
        likelihood = times(likelihood, over(posterior, prior))
    if not item["pooled"]:
        prior = load(item["prior"])
    own = times(prior, likelihood)
    store(out["prior"], prior)
    # A rating stands even where an expert's table rules it out.
    store(out["own"], normalised(own if total(own) > 0 else load(cell["observed"])))
    out["centre"], out["ability"], out["logit"], out["kept"] = centre, ability, logit, 1.0
    if cell["evidence"] and (cell["sittings"] or not course["textbook"]):
        out["kept"] = exp(-course["forgetting"] * age(day - cell["last_seen"] // DAY) / _LOGITS_TO_FADED)


@bare_helper
def aged(belief: Vector, kept: float) -> Vector:
    result = affine(belief, kept, 0.0)
    for state in range(4):
        result = plus(result, affine(load(FADED[state]), (1 - kept) * belief[state], 0.0))
    return result


@bare_kernel
def estimate_touches(touches: Rows, parameters: Parameters, estimates: Rows) -> None:
    """Each touch's cell just before its sitting."""
    for place in range(len(touches)):
        touch = touches[place]
        estimate(touch["head"], touch["cell"], parameters, touch["day"], estimates[place])


@bare_kernel
def _fill_priors(means: Floats, variances: Floats, priors: Floats) -> None:
    for place in range(len(means)):
        store(priors[place], _prior(means[place], variances[place]))


def half_life(parameters: Parameters) -> float:
    """The days after which a figure has drifted half way to FADED."""
    return days_of(log(2) * _LOGITS_TO_FADED / parameters.course[0]["forgetting"])


def class_priors(parameters: Parameters, items: Any, centres: Floats) -> Floats:
    """(items, 4): the states of a student of whom nothing is known but the class's logit."""
    course, priors = parameters.course[0], np.empty((len(centres), 4))
    variances = (
        course["cell_spread"] ** 2 + course["ability_spread"] ** 2 + parameters.items["variance"][items]
    )
    _fill_priors(np.ascontiguousarray(centres), variances, priors)
    return priors
