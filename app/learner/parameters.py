"""What calibration learns, as the arrays that kernels read, and the defaults. Levels are in logits."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.inference.jit import bare_helper

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Rows = NDArray[np.void]

# What the states mean: the chance of a right answer to an item's typical question. Nothing fits these.
ANCHORS = (0.93, 0.75, 0.40, 0.15)

DAY = 86_400_000_000
# Forgetting is nearly steady for this many days, and then slows.
_FORGETTING_DAYS = 120
# A knot's key is its track times this, plus its day and half of this.
TRACK_DAYS = 2**20
LAST_DAY = TRACK_DAYS // 2 - 1

# A prediction looks back on this many sittings one by one.
LAST_SITTINGS = 6
# The columns of `prediction.features`, and those for which an item and a question have slopes of their own.
FEATURES = 8 + LAST_SITTINGS
ITEM_FEATURES, QUESTION_FEATURES = slice(LAST_SITTINGS, None), slice(LAST_SITTINGS + 3)

COURSE = np.dtype(
    [
        ("ability_spread", "f8"),  # Of students around their class. 0 turns general ability off.
        ("cell_spread", "f8"),  # Of one student's items around what class and ability suggest.
        ("forgetting", "f8"),  # The fall in level for each unit of `age`.
        ("familiarity", "f8"),  # The rise on a question for each unit of log(1 + times answered before).
        ("textbook", "?"),  # Whether every table is an expert's, and nothing is calibrated.
    ],
    align=True,
)
ITEM = np.dtype(
    [
        ("level", "f8"),  # Of a typical student on a typical question, before the tracks are added.
        ("growth", "f8"),  # The rise for each unit of log(1 + sittings).
        ("variance", "f8"),  # Of the estimate of `level`.
        ("strength", "f8"),  # Of the item's prerequisites: 0 for none, 1 by default.
        ("slopes", "f8", (FEATURES,)),
        ("prior", "f8", (4,)),  # The network's marginal.
        ("pooled", "?"),  # Whether class and ability give the prior, and not the network alone.
        ("linked", "?"),  # Whether the item has a parent or a child.
    ],
    align=True,
)
# A link is one question's bearing on one of its items.
LINK = np.dtype(
    [
        ("ease", "f8"),  # Fitted. An item's links average 0, which keeps the class's level in the item.
        ("slopes", "f8", (QUESTION_FEATURES.stop,)),
        ("all_or_nothing", "f8"),  # How surely the question gives no part marks, however many it is worth.
        ("stated_ease", "f8"),
        ("luck", "f8"),  # The chance of a lucky guess, beyond what the anchors already allow for.
        ("item", "i8"),
    ]
)

# With this spread the four states are about equally likely.
DEFAULT_COURSE = np.array([(0, 1.5, 0.7, 0, False)], COURSE)
DEFAULT_ITEM = np.array([(0.35, 0, 0, 1, 0, 0.25, False, False)], ITEM)


class Parameters(NamedTuple):
    """A track is the course of an item's level over the days, in the whole course or in one section.

    Section 0 is the whole course, and the track of `item` in `section` is `section * items + item`.
    """

    course: Rows  # One row.
    items: Rows  # With one more row at the end, for items that the calibration has not met.
    links: Rows
    section_levels: Floats
    knots: Indices  # Sorted. One for each day on which a track changes.
    offsets: Floats  # What each knot adds to the level.


def default_parameters(*, items: int, links: Rows) -> Parameters:
    """Of `links`, only what the course document states is kept."""
    links = links.copy()
    links["ease"], links["slopes"], links["all_or_nothing"] = 0, 0, 0
    rows = DEFAULT_ITEM.repeat(items + 1)
    return Parameters(DEFAULT_COURSE.copy(), rows, links, np.zeros(1), np.zeros(0, np.int64), np.zeros(0))


def knots_of(tracks: Any, days: Any) -> Any:
    return tracks * TRACK_DAYS + days + TRACK_DAYS // 2


_knot = bare_helper(knots_of)


def ages_of(days: Any) -> Any:
    """A gap in days, on the scale on which forgetting is steady."""
    return np.log1p(np.maximum(days, 0) / _FORGETTING_DAYS)


age = bare_helper(ages_of)


def days_of(age: float) -> float:
    return float(_FORGETTING_DAYS * np.expm1(age))


@bare_helper
def class_level(parameters: Parameters, item: int, section: int, day: int) -> float:
    level = parameters.items[item]["level"] + _offset(parameters, item, day)
    if section:
        track = section * (len(parameters.items) - 1) + item
        level += parameters.section_levels[section] + _offset(parameters, track, day)
    return level  # type: ignore[no-any-return]


@bare_helper
def _offset(parameters: Parameters, track: int, day: int) -> float:
    """That of the track's last knot up to `day`, or else of its first."""
    knots = parameters.knots
    after = np.searchsorted(knots, _knot(track, min(max(day, -LAST_DAY), LAST_DAY)), side="right")
    for place in (after - 1, after):
        if 0 <= place < len(knots) and knots[place] // TRACK_DAYS == track:
            return parameters.offsets[place]  # type: ignore[no-any-return]
    return 0.0
