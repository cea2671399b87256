"""One student's evidence, boiled down to a filter for each item touched and a few ability tallies."""

import struct
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.learner.parameters import AVERAGE_ANSWERS, MEMORIES, Rows

# Raise this whenever the layout or the meaning of an overlay changes. Stored ones are then rebuilt.
MODEL_VERSION = 1

CELL = np.dtype(
    [
        ("filter", "<f8", (4,)),  # P(state | the student's records on this item alone).
        ("doubt", "<f8"),  # The recent share of misses that were put down to this item.
        ("item", "<i4"),
        ("evidence", "<i4"),
        ("scored", "?"),  # Whether there are answers since the last rating.
        ("rated", "?"),
    ]
)

# The model's version, the time of the last record, and a sum and a count for each memory.
_HEADER = struct.Struct(f"<qq{2 * len(MEMORIES)}d")
_STAMP = struct.Struct("<qq")


@dataclass(frozen=True, slots=True)
class Overlay:
    """Kept in its stored form, so that loading a class costs next to nothing."""

    data: bytes

    @classmethod
    def of(cls, *, last_at: int, tallies: NDArray[np.float64], cells: Rows) -> "Overlay":
        return cls(_STAMP.pack(MODEL_VERSION, last_at) + tallies.tobytes() + cells.tobytes())

    @property
    def is_current(self) -> bool:
        """Whether this version of the model made it."""
        return int.from_bytes(self.data[:8], "little") == MODEL_VERSION

    @property
    def last_at(self) -> int:
        return int(_STAMP.unpack_from(self.data)[1])

    @property
    def tallies(self) -> NDArray[np.float64]:
        return np.frombuffer(self.data, np.float64, 2 * len(MEMORIES), _STAMP.size)

    @property
    def cells(self) -> Rows:
        """A CELL for each item with evidence."""
        return np.frombuffer(self.data, CELL, -1, _HEADER.size)

    @property
    def ability(self) -> float:
        """How far the student's scores have run above the class's on the same questions, from -1 to 1."""
        return float(self.tallies[0] / (self.tallies[1] + AVERAGE_ANSWERS[0]))

    def without(self, items: Collection[int] = (), *, ability: bool = False) -> "Overlay":
        """The overlay less the filters of `items`, and if asked less what it says of general ability."""
        cells = self.cells
        return Overlay.of(
            last_at=self.last_at,
            tallies=np.zeros_like(self.tallies) if ability else self.tallies,
            cells=cells[~np.isin(cells["item"], list(items))],
        )


EMPTY = Overlay.of(last_at=-(2**63), tallies=np.zeros(2 * len(MEMORIES)), cells=np.zeros(0, CELL))


def stack(overlays: Collection[Overlay]) -> tuple[Rows, NDArray[np.int64], NDArray[np.float64]]:
    """All the cells, how many each student has, and the tallies (students, 2 * memories)."""
    parts = [overlay.data[_HEADER.size :] for overlay in overlays]
    tallies = b"".join([overlay.data[_STAMP.size : _HEADER.size] for overlay in overlays])
    return (
        np.frombuffer(b"".join(parts), CELL),
        np.array([len(part) // CELL.itemsize for part in parts], np.int64),
        np.frombuffer(tallies).reshape(-1, 2 * len(MEMORIES)),
    )
