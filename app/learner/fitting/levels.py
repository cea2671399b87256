"""The class's level on each item, by section and day, from one mixed model of all the answers.

    logit = course + item + its track + section + the section's track + student + cell + question
            + growth x log(1 + sittings) + familiarity x log(1 + repeats) - forgetting x age

Every term but the first has a normal prior, so a small class stays near what is usual.
"""

from typing import NamedTuple

import numpy as np

from app.learner.fitting.regression import Term, regress
from app.learner.parameters import (
    DAY,
    DEFAULT_COURSE,
    DEFAULT_ITEM,
    TRACK_DAYS,
    Floats,
    Indices,
    Parameters,
    Rows,
    ages_of,
    knots_of,
)

_ROUNDS = 7
# Prior spreads in logits, with how many coefficients each is worth where it is learned.
_COURSE, _GROWTH, _FAMILIARITY, _FORGETTING = 1.5, 0.2, 0.4, 0.6
_ITEM, _STUDENT, _CELL, _QUESTION, _ITEM_GROWTH = (0.9, 4), (0.8, 6), (0.7, 20), (0.7, 6), (0.2, 6)
_SECTION, _SECTION_ITEM, _STEP, _SECTION_STEP = (0.4, 4), (0.5, 6), (0.6, 3), (0.15, 10)
# A level mostly stays put, apart from forgetting, and then jumps up when the item is taught again.
_TAILS, _STEP_TAILS = (4.0, 4.0), (3.0, 1.0)
# However alike a class has looked so far, a student's own answers must be able to set them apart.
_LEAST_CELL_SPREAD, _LEAST_ABILITY_SPREAD = 0.55, 0.3
_LEAST_FORGETTING = 0.08
# Student's t with five degrees of freedom has the standard deviation of a normal at this share of the scale.
_T_SCALE = 0.6**0.5
# A track keeps a knot only where it moves by this much.
_VISIBLE_STEP = 0.03


class Answers(NamedTuple):
    """One entry for each item of each answer."""

    student: Indices
    link: Indices
    section: Indices
    day: Indices
    sittings: Indices
    repeats: Indices
    age: Floats
    score: Floats
    weight: Floats

    @classmethod
    def of(cls, touches: Rows, student: int) -> "Answers":
        link, section, day, repeats, score, weight = (
            touches[field].copy() for field in ("link", "section", "day", "repeats", "score", "weight")
        )
        cells, students = touches["cell"], np.full(len(touches), student)
        ages = cells["age"] + (cells["evidence"] > 0) * ages_of(day - cells["last_seen"] // DAY)
        return cls(students, link, section, day, cells["sittings"].copy(), repeats, ages, score, weight)


def fit_levels(defaults: Parameters, answers: Answers, *, widths: Indices, sections: int) -> Parameters:
    """`widths` has the number of items of each link's question, and `sections` is how many there are."""
    links, count = defaults.links, len(defaults.items) - 1
    item, everyone = links["item"][answers.link], np.zeros(len(answers.link), np.int64)
    practice = np.log1p(answers.sittings)
    cells, cell = np.unique(answers.student * count + item, return_inverse=True)
    terms = {
        "course": Term(everyone, 1, _COURSE, mean=DEFAULT_ITEM["level"][0]),
        "item": _learned(item, count, _ITEM, tails=_TAILS),
        "student": _learned(answers.student, answers.student.max() + 1, _STUDENT),
        "cell": _learned(cell, len(cells), _CELL),
        "question": _learned(answers.link, len(links), _QUESTION),
        "growth": Term(everyone, 1, _GROWTH, practice),
        "item growth": _learned(item, count, _ITEM_GROWTH, covariate=practice),
        "familiarity": Term(everyone, 1, _FAMILIARITY, np.log1p(answers.repeats)),
        "forgetting": Term(everyone, 1, _FORGETTING, -answers.age, mean=DEFAULT_COURSE["forgetting"][0]),
    }
    knots, terms["track"] = _random_walks(item, answers.day, _STEP)
    if sections:
        track = answers.section * count + item
        tracks, pair = np.unique(track, return_inverse=True)
        terms["section"] = _learned(answers.section, sections + 1, _SECTION)
        terms["section item"] = _learned(pair, len(tracks), _SECTION_ITEM, tails=_TAILS)
        section_knots, terms["section track"] = _random_walks(track, answers.day, _SECTION_STEP)
    # The share of a right answer that may be a guess is left out.
    marks = answers.score * (1 - links["luck"][answers.link]) / (1 + links["luck"][answers.link])
    kept = marks + 1 - answers.score
    stated = links["stated_ease"][answers.link]
    regress(
        list(terms.values()),
        marks / kept,
        answers.weight * kept,
        offsets=stated,
        rounds=_ROUNDS,
        integrated=terms["cell"],
    )

    offsets, section_levels = terms["track"].effects, np.zeros(1)
    if sections:
        starts = terms["section item"].effects[tracks.searchsorted(section_knots // TRACK_DAYS)]
        knots, offsets = (
            np.append(knots, section_knots),
            np.append(offsets, starts + terms["section track"].effects),
        )
        section_levels = terms["section"].effects
    links, typical_ease = _centre_questions(links, terms["question"], widths=widths, items=count)
    items = defaults.items.copy()
    items["level"] = terms["course"].effects + np.append(terms["item"].effects + typical_ease, 0)
    items["growth"] = terms["growth"].effects + np.append(terms["item growth"].effects, 0)
    items["variance"] = 1 / (np.append(terms["item"].information, 0) + terms["item"].spread ** -2)
    course = defaults.course.copy()
    course["ability_spread"] = max(terms["student"].spread, _LEAST_ABILITY_SPREAD)
    course["cell_spread"] = max(_T_SCALE * terms["cell"].spread, _LEAST_CELL_SPREAD)
    course["forgetting"] = max(terms["forgetting"].effects[0], _LEAST_FORGETTING)
    course["familiarity"] = terms["familiarity"].effects[0]
    return Parameters(course, items, links, section_levels, *_thin(knots, offsets))


def _learned(
    index: Indices,
    size: int,
    prior: tuple[float, int],
    *,
    covariate: Floats | float = 1,
    tails: tuple[float, float] | None = None,
) -> Term:
    return Term(index, size, prior[0], covariate, confidence=prior[1], tails=tails)


def _random_walks(tracks: Indices, days: Indices, prior: tuple[float, int]) -> tuple[Indices, Term]:
    """A walk from 0 for each track, with a step on each later day that has answers, and the steps' knots."""
    knots, index = np.unique(knots_of(tracks, days), return_inverse=True)
    term = _learned(index, len(knots), prior, tails=_STEP_TAILS)
    term.opens = np.diff(knots // TRACK_DAYS, prepend=-1) != 0
    weeks = np.diff(knots, prepend=0) / 7
    term.scales = np.where(term.opens, 1e-4, np.sqrt(np.log1p(weeks)))
    return knots, term


def _centre_questions(links: Rows, term: Term, *, widths: Indices, items: int) -> tuple[Rows, Floats]:
    """The links with each item's mean ease taken out, and those means. This is what anchors the scale.

    Answers cannot tell a class that knows an item from easy questions. The item's typical question is by
    definition the mean of those that were answered, and those on the item alone count most.
    """
    shares = (np.bincount(term.index, minlength=len(links)) > 0) / widths**2
    totals = np.bincount(links["item"], shares, items)
    means = np.bincount(links["item"], shares * term.effects, items) / np.maximum(totals, 1e-9)
    links = links.copy()
    links["ease"] = np.where(shares > 0, term.effects - means[links["item"]], 0)
    return links, means


def _thin(knots: Indices, offsets: Floats) -> tuple[Indices, Floats]:
    moved = np.diff((offsets / _VISIBLE_STEP).round(), prepend=np.inf) != 0
    kept = moved | (np.diff(knots // TRACK_DAYS, prepend=-1) != 0)
    return knots[kept], offsets[kept]
