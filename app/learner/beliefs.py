"""From filters to the network and back: what a student probably knows, and will probably score."""

from math import exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.inference.jit import helper, kernel
from app.learner.conditional_tables import Floats
from app.learner.filters import ability, right_chances, step
from app.learner.parameters import MEMORIES, Rows
from app.learner.vectors import Vector, affine, load, normalised, over, store, times, total

# The chance that an answered item goes its own way, whatever the network expects. Without it, old
# failures on many neighbours would outweigh any number of right answers.
DEPARTURE = 0.1

# A level is given after a rating or this many records, or once a state has risen this far, to this high.
ENOUGH_RECORDS = 3
ENOUGH_SHIFT, ENOUGH_CERTAINTY = 0.3, 0.8
# Other items count as having moved a figure once that would show in whole percentages.
VISIBLE_SHIFT = 0.005


@helper
def node_likelihood(state: Vector, prior: Vector, scored: bool) -> Vector:
    ratio = over(state, prior)
    return affine(ratio, 1 - DEPARTURE, DEPARTURE) if scored else ratio


@helper
def support(marginal: Vector, likelihood: Vector, prior: Vector, scored: bool) -> Vector:
    """What the other items say of this one: the factor that takes its filter to its belief."""
    cavity = over(marginal, likelihood)
    if total(cavity) == 0:
        return 1.0, 1.0, 1.0, 1.0
    return node_likelihood(normalised(cavity), prior, scored)


@helper
def supported(state: Vector, factor: Vector) -> Vector:
    product = times(state, factor)
    # A rating stands even where an expert's table rules it out.
    return normalised(product) if total(product) > 0 else state


@helper
def lean_per_level(general: float, evidence: int, weights: Any) -> float:
    return weights["lean"] * general / (1 + weights["fade"] * evidence)  # type: ignore[no-any-return]


@helper
def leaning(belief: Vector, lean: float) -> Vector:
    if lean == 0:
        return belief
    up = exp(lean)
    return normalised(times(belief, (up * up * up, up * up, up, 1.0)))


@helper
def ability_shift(abilities: Any, weights: Any) -> float:
    shift = 0.0
    for memory in range(len(MEMORIES)):
        shift += weights["shift"][memory] * abilities[memory]
    return shift


@helper
def next_answer(
    belief: Vector, evidence: int, item: Any, question: Any, shift: float
) -> tuple[Vector, Vector]:
    """The item's state at the next sitting, and the chance of a right answer in each state."""
    right = right_chances(item, question, shift * item["sensitivity"] * question["sensitivity"])
    return step(belief, item) if evidence else belief, right


@kernel
def enter_cells(cells: Rows, sizes: NDArray[np.int64], items: Rows, likelihoods: Floats) -> None:
    """Write each student's cells into `likelihoods` (students, nodes, 4), which holds ones."""
    start = 0
    for student in range(len(sizes)):
        for index in range(start, start + sizes[student]):
            cell = cells[index]
            likelihood = node_likelihood(
                load(cell["filter"]), load(items[cell["item"]]["prior"]), cell["scored"]
            )
            for state in range(4):
                likelihoods[student, cell["item"], state] = likelihood[state]
        start += sizes[student]


@kernel
def read_mastery(
    cells: Rows,
    sizes: NDArray[np.int64],
    tallies: Floats,
    items: Rows,
    weights: Rows,
    marginals: Floats,
    probabilities: Floats,
    levels: NDArray[np.int8],
    counts: NDArray[np.int64],
    inferred: NDArray[np.bool_],
) -> None:
    """Fill the last four arrays, each (students, items). `counts` holds zeros."""
    place = np.zeros(len(items), np.int64)
    start = 0
    for student in range(len(sizes)):
        for index in range(start, start + sizes[student]):
            place[cells[index]["item"]] = index
            counts[student, cells[index]["item"]] = cells[index]["evidence"]
        start += sizes[student]
        general = ability(tallies[student], 0)
        for item in range(len(items) - 1):
            prior, evidence = load(items[item]["prior"]), counts[student, item]
            belief = load(marginals[student, item])
            settled = evidence >= ENOUGH_RECORDS
            if evidence:
                cell = cells[place[item]]
                own = load(cell["filter"])
                likelihood = node_likelihood(own, prior, cell["scored"])
                belief = supported(own, support(belief, likelihood, prior, cell["scored"]))
                settled |= cell["rated"]
            # General ability alone never settles a level, so this is judged before leaning.
            for state in range(4):
                settled |= belief[state] >= max(ENOUGH_CERTAINTY, prior[state] + ENOUGH_SHIFT)
            belief = leaning(belief, lean_per_level(general, evidence, weights[0]))
            best, moved = 0, False
            for state in range(4):
                probabilities[student, item, state] = belief[state]
                moved |= abs(belief[state] - prior[state]) >= VISIBLE_SHIFT
                if belief[state] > belief[best] + 1e-12:
                    best = state
            levels[student, item] = best if settled else -1
            inferred[student, item] = moved and not evidence


@kernel
def look_ahead(
    beliefs: Floats,
    counts: NDArray[np.int64],
    tallies: Floats,
    items: Rows,
    questions: Rows,
    weights: Rows,
    starts: NDArray[np.int64],
    members: NDArray[np.int64],
    states: Floats,
    chances: Floats,
) -> None:
    """Fill `states` and `chances` with `next_answer` for each item of each question."""
    abilities = np.zeros(len(MEMORIES))
    for memory in range(len(MEMORIES)):
        abilities[memory] = ability(tallies, memory)
    shift = ability_shift(abilities, weights[0])
    for question in range(len(questions) - 1):
        for member in range(starts[question], starts[question + 1]):
            item = members[member]
            ahead, right = next_answer(
                load(beliefs[item]), counts[item], items[item], questions[question], shift
            )
            store(states[member], ahead)
            store(chances[member], right)


@kernel
def touch_chances(touches: Rows, supports: Floats, items: Rows, questions: Rows, weights: Rows) -> Floats:
    """The chance of a right answer at each touch, as far as its item goes, from before its sitting."""
    chances = np.zeros(len(touches))
    for index in range(len(touches)):
        touch = touches[index]
        lean = lean_per_level(touch["abilities"][0], touch["evidence"], weights[0])
        belief = leaning(supported(load(touch["before"]), load(supports[index])), lean)
        shift = ability_shift(touch["abilities"], weights[0])
        ahead, right = next_answer(
            belief, touch["evidence"], items[touch["item"]], questions[touch["question"]], shift
        )
        chances[index] = total(times(ahead, right))
    return chances


def joint_chance(chances: Floats, *, firsts: NDArray[np.int64]) -> Floats:
    """A question's chance from those of its items, which start at `firsts`: their geometric mean.

    The weakest item counts most, yet listing more items does not in itself make a question harder.
    """
    if len(firsts) == len(chances):
        return chances
    widths = np.diff(firsts, append=len(chances))
    return np.asarray(np.exp(np.add.reduceat(np.log(np.maximum(chances, 1e-300)), firsts) / widths))
