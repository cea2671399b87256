"""For a class: what to reteach, who shares a gap, and who is stuck."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.advice.graph import Graph
from app.learner.advice.marks import DAY, Marks, collect_marks, group_means
from app.learner.advice.standing import Flags, Indices, Standing, due_for_review, judge, mastered
from app.learner.conditional_tables import Floats
from app.learner.model import Mastery, StudentModel
from app.learner.records import Records

# Rankings add this many imaginary secure cells, so that 2 of 2 ranks below 20 of 25.
_BENEFIT_OF_DOUBT = 3
SMALLEST_GROUP = 2
# Stuck is weak after this much practice, with recent answers still mostly wrong.
STUCK_ANSWERS, STUCK_DAYS, RECENT_ANSWERS = 6, 3, 5
# Behind is weak on this many items, which are at least half of those assessed.
BEHIND_ITEMS = 3

# One student on one item on which they have records.
CELL = np.dtype(
    [
        ("probabilities", "f8", (4,)),
        ("expected", "f8"),
        ("last_seen", "i8"),
        ("item", "i4"),
        ("evidence", "i4"),
        ("standing", "i1"),
        ("all_right", "?"),  # The recent marks.
        ("stale", "?"),
        ("due", "?"),  # For review: secure when last seen, and no longer.
    ]
)
Cells = NDArray[np.void]


class SharedGap(NamedTuple):
    item: int
    students: Indices
    also: Indices  # Other items on which all of them are weak.


class Practice(NamedTuple):
    answers: int
    days: int
    recent_score: float


def assessed_cells(mastery: Mastery) -> list[tuple[Cells, NDArray[np.uint8]]]:
    """For each student: their cells, and each item's inferred figure in per cent, or else 0."""
    figures = judge(mastery)
    rows, items = where = np.nonzero(figures.evidence)
    cells = np.zeros(len(rows), CELL)
    cells["item"], cells["probabilities"], cells["due"] = (
        items,
        mastery.probabilities[where],
        due_for_review(mastery)[where],
    )
    cells["all_right"] = mastery.recent[where] > 0
    for field in ("expected", "last_seen", "evidence", "standing", "stale"):
        cells[field] = getattr(figures, field)[where]
    inferred = np.rint(100 * figures.mastered).clip(1, 99).astype(np.uint8) * figures.inferred
    parts = np.split(cells, rows.searchsorted(np.arange(1, len(inferred))))
    return [(own.copy(), row.copy()) for own, row in zip(parts, inferred, strict=True)]


def reteaching_need(cells: Cells, item_counts: Indices) -> Floats:
    """For each item, the expected share of those assessed who have not mastered it."""
    lacking = np.bincount(cells["item"], 1 - mastered(cells["probabilities"]), len(item_counts))
    return np.asarray(lacking / (item_counts[:, Standing.WEAK :].sum(axis=1) + _BENEFIT_OF_DOUBT))


def rank_for_reteaching(graph: Graph, cells: Cells, item_counts: Indices) -> Indices:
    """Items on which someone is weak, or the mean figure is under a half, by their need."""
    # A student whose recent marks are all right is no reason to reteach, however low the figure still is.
    figures = np.maximum(mastered(cells["probabilities"]), 0.5 * cells["all_right"])
    low = group_means(cells["item"], figures, len(item_counts)) < 0.5
    items = np.flatnonzero((item_counts[:, Standing.WEAK] > 0) | low)
    return items[np.lexsort((graph.depth[items], -reteaching_need(cells, item_counts)[items].round(9)))]


def weak_prerequisite(graph: Graph, standing: NDArray[np.int8], item: int) -> int | None:
    """One on which more of the class are weak than secure, as are most of those who are weak on `item`."""
    before, struggling = list(graph.before[item]), standing[:, item] == Standing.WEAK
    weak = standing[:, before] == Standing.WEAK
    shared = weak[struggling].sum(axis=0) * (
        weak.sum(axis=0) > (standing[:, before] == Standing.SECURE).sum(axis=0)
    )
    return before[shared.argmax()] if shared.max(initial=0) > struggling.sum() / 2 else None


def form_groups(graph: Graph, weak: Flags, *, most: int) -> list[SharedGap]:
    """Groups that can be taught side by side, so no student is in two.

    Students are placed by a gap with no other gap under it, as that is where teaching can start.
    Whoever is then left over is placed by any gap.
    """
    rows, items = np.divmod(np.flatnonzero(weak), weak.shape[1])
    free, deepest = np.ones(len(weak), np.bool_), ~graph.is_above(rows, items)
    placed: dict[int, Flags] = {}
    precedence = np.argsort(-graph.unlocks, kind="stable")

    def place(item: int, gaps: Flags) -> None:
        joining = rows[gaps & (items == item) & free[rows]]
        placed.setdefault(item, np.zeros_like(free))[joining], free[joining] = True, False

    for gaps in (deepest, np.ones_like(deepest)):
        for item in placed:
            place(item, gaps)
        while len(placed) < most:
            sizes = np.bincount(items[gaps & free[rows]], minlength=len(precedence))
            item = int(precedence[sizes[precedence].argmax()])
            if sizes[item] < SMALLEST_GROUP:
                break
            place(item, gaps)
    groups = [
        SharedGap(
            item, np.flatnonzero(members), np.setdiff1d(np.flatnonzero(weak[members].all(axis=0)), [item])
        )
        for item, members in placed.items()
    ]
    return sorted(groups, key=lambda group: -len(group.students))


def maybe_stuck(cells: Cells, item_counts: Indices) -> Flags:
    """Weak cells with enough records, some of them recent.

    Where most of a class is weak, the item needs reteaching and no one student stands out.
    """
    _, weak, unclear, secure = item_counts.T
    common = weak > unclear + secure + _BENEFIT_OF_DOUBT
    enough = (cells["evidence"] >= STUCK_ANSWERS) & ~cells["stale"] & ~common[cells["item"]]
    return np.asarray(enough & (cells["standing"] == Standing.WEAK))


def fruitless_practice(model: StudentModel, records: Records) -> Indices:
    """The items on which a student is stuck if they are weak, the most practised first."""
    marks = collect_marks(model, [records])
    answers = np.bincount(marks.item)
    practised = np.argsort(-answers, kind="stable")[: (answers >= STUCK_ANSWERS).sum()]
    done = [_practice(marks, item) for item in practised]
    return practised[[days >= STUCK_DAYS and recent < 0.5 for _, days, recent in done]]


def practice_on(model: StudentModel, records: Records, item: int) -> Practice:
    return _practice(collect_marks(model, [records]), item)


def is_behind(counts: Indices) -> Flags:
    _, weak, unclear, secure = counts.T
    return np.asarray((weak >= BEHIND_ITEMS) & (weak >= unclear + secure))


def rank_for_help(counts: Indices, stuck: Indices) -> Indices:
    """Those who are stuck or far behind, by their share of weak items. A stuck item counts three times."""
    _, weak, unclear, secure = counts.T
    students = np.flatnonzero((stuck > 0) | is_behind(counts))
    need = (weak + 2 * stuck) / (weak + unclear + secure + _BENEFIT_OF_DOUBT)
    return students[np.lexsort((secure[students], -need[students]))]


def short_list_length(class_size: int) -> int:
    """A list that names much of a class tells a teacher nothing."""
    return max(5, class_size // 10)


def _practice(marks: Marks, item: int) -> Practice:
    scores, times = marks.score[marks.item == item], marks.at[marks.item == item]
    # Answers with one time count together, since they have no order.
    recent = scores[times >= times[-RECENT_ANSWERS:][0]]
    return Practice(len(scores), len(np.unique(times // DAY)), float(recent.mean()))
