"""Evidence as the model takes it: one row of a structured array for each record."""

import numpy as np
from numpy.typing import NDArray

# `at` is in microseconds since 1970 UTC. `question` and `item` index the model's lists, or are -1;
# where both are given the item wins, and a row with neither is held, and ignored.
# An absent score or likelihood is NaN, and an absent state is -1.
# `attempt` is a hash of the attempt's id, or 0 without one. `points` is 1 and `hints` 0 unless given.
RECORD = np.dtype(
    [
        ("at", "i8"),
        ("question", "i4"),
        ("item", "i4"),
        ("score", "f8"),
        ("state", "i1"),
        ("likelihood", "f8", (4,)),
        ("attempt", "i8"),
        ("points", "f8"),
        ("hints", "i4"),
    ]
)

Records = NDArray[np.void]

_BLANK = np.array([(0, -1, -1, np.nan, -1, (np.nan,) * 4, 0, 1, 0)], dtype=RECORD)


def blank_records(count: int) -> Records:
    """Rows with every field absent, to be filled in."""
    return np.repeat(_BLANK, count)
