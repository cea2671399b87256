"""One student's evidence, boiled down to a few sums for each item that they have met."""

import struct
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from app.learner.parameters import LAST_SITTINGS, Indices, Rows
from app.learner.records import Records

# Raise this whenever the layout or the meaning of an overlay changes. Stored ones are then rebuilt.
MODEL_VERSION = 3

NEVER = -(2**63)

# A tally is four sums over answers, in which older answers count for less: their weight, the marks that
# the student got, the marks that a typical classmate would get, and the Fisher information.
WEIGHT, MARKS, USUAL, INFORMATION = range(4)

CELL = np.dtype(
    [
        ("tally", "<f8", (4,)),
        ("observed", "<f8", (4,)),  # The likelihood of the last sitting's ratings and `likelihood` records.
        ("level", "<f8"),  # The class's, on the day of the last sitting.
        ("age", "<f8"),  # Summed over the gaps between sittings.
        ("misses", "<f8"),  # The share of recent marks that were missed, before the last sitting.
        ("surprise", "<f8"),  # The last sitting's mean score, less a typical classmate's.
        (
            "lasting",
            "<f8",
            (2,),
        ),  # Sums of surprise and of information, with a longer memory than the tally's.
        ("last_seen", "<i8"),
        ("run_after", "<i8"),  # The time of the last record that is not part of `run`.
        ("run", "<i4"),  # How many of the latest answers were all right, or if negative all wrong.
        ("item", "<i4"),
        ("evidence", "<i4"),
        ("sittings", "<i4"),  # Those with answers.
        ("answers", "<i4"),  # In the last sitting.
        ("ratings", "<i2"),  # 1 if the last sitting had a rating.
        ("rated", "<i2"),  # 1 if any had.
    ]
)
HEAD = np.dtype(
    [
        ("version", "<i8"),
        ("last_at", "<i8"),
        ("section", "<i8"),
        ("cells", "<i8"),
        ("asked", "<i8"),
        ("tally", "<f8", (4,)),  # Over all the cells, for general ability.
        ("surprises", "<f8", (LAST_SITTINGS,)),  # The mean of each of the last sittings, the latest first.
        ("form", "<f8"),  # The mean surprise of about the last twenty answers.
    ]
)
ASKED = np.dtype([("question", "<i4"), ("times", "<i4")])
_COUNTS = struct.Struct("<5q")  # The first fields of HEAD.


@dataclass(frozen=True, slots=True)
class Overlay:
    """Kept in its stored form, so that loading a class costs next to nothing.

    That is a HEAD, the CELL and ASKED rows that it counts, and the ids of the student's attempts.
    """

    data: bytes

    @classmethod
    def of(cls, head: Rows, cells: Rows, asked: Rows, attempts: Indices, *, section: int) -> "Overlay":
        counts = _COUNTS.pack(MODEL_VERSION, head["last_at"][0], section, len(cells), len(asked))
        return cls(
            b"".join(
                (counts, head.tobytes()[_COUNTS.size :], cells.tobytes(), asked.tobytes(), attempts.tobytes())
            )
        )

    @property
    def is_current(self) -> bool:
        """Whether this version of the model made it."""
        return int.from_bytes(self.data[:8], "little") == MODEL_VERSION

    @property
    def last_at(self) -> int:
        return int(_COUNTS.unpack_from(self.data)[1])

    @property
    def section(self) -> int:
        return int(_COUNTS.unpack_from(self.data)[2])

    @property
    def cells(self) -> Rows:
        """A CELL for each item with evidence."""
        return np.frombuffer(self.data, CELL, _COUNTS.unpack_from(self.data)[3], HEAD.itemsize)

    def parts(self) -> tuple[Rows, Rows, Rows, Indices]:
        """The arguments of `Overlay.of`. Only the head may be changed."""
        cells = self.cells
        start = HEAD.itemsize + cells.nbytes
        asked = np.frombuffer(self.data, ASKED, _COUNTS.unpack_from(self.data)[4], start)
        attempts = np.frombuffer(self.data, np.int64, -1, start + asked.nbytes)
        return np.frombuffer(bytearray(self.data[: HEAD.itemsize]), HEAD), cells, asked, attempts

    def can_take(self, records: Records) -> bool:
        """Whether these records can be folded in: none came late, and none continues an earlier attempt."""
        if np.count_nonzero(records["at"] <= self.last_at):
            return False
        attempts = records["attempt"]
        return not np.count_nonzero(attempts) or set(attempts.tolist()).isdisjoint(self.parts()[3].tolist())

    def without(self, items: Collection[int]) -> "Overlay":
        """The overlay less the cells of `items`. What they said of general ability stays."""
        head, cells, asked, attempts = self.parts()
        return Overlay.of(
            head, cells[~np.isin(cells["item"], list(items))], asked, attempts, section=self.section
        )


EMPTY = Overlay.of(
    np.array([(0, NEVER, 0, 0, 0, 0, 0, 0)], HEAD),
    np.zeros(0, CELL),
    np.zeros(0, ASKED),
    np.zeros(0, np.int64),
    section=0,
)


def stack(overlays: Collection[Overlay]) -> tuple[Rows, Rows]:
    """The heads, and all the cells."""
    heads = np.frombuffer(b"".join([overlay.data[: HEAD.itemsize] for overlay in overlays]), HEAD)
    ends = (HEAD.itemsize + CELL.itemsize * heads["cells"]).tolist()
    cells = [
        memoryview(overlay.data)[HEAD.itemsize : end] for overlay, end in zip(overlays, ends, strict=True)
    ]
    return heads, np.frombuffer(b"".join(cells), CELL)
