"""The class as a grid: which columns, in which order of rows, and each row's cells."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from app.courses.schemas import ItemDocument
from app.learner.advice.standing import Indices, Standing, mastered
from app.tutoring.classes.schemas import NamedStudent
from app.tutoring.classes.view import ClassView
from app.tutoring.schemas.students import StandingCounts
from app.tutoring.views import find_item, to_counts
from app.tutoring.words import STANDINGS, natural_order
from app.web.outline import chapters
from app.web.windows import Window, window

# Past these, a page is slow to arrive and no easier to read, so the rest goes on further pages.
MOST_COLUMNS = 250
MOST_CELLS = 75_000
MOST_ROWS = 1000
# A course with more items than fit on a screen opens on those that have been assessed.
_FITS_A_SCREEN = 32
_INFERRED = np.array(["<td>", *(f"<td class=i>~{figure}" for figure in range(1, 100))], object)
# By standing, and then the same for stale cells.
_OPENINGS = [f"<td class={kind}" for kind in ("", "w", "u", "s", "", '"w o"', '"u o"', '"s o"')]


class Row(NamedTuple):
    student: NamedStudent
    section: str | None
    counts: StandingCounts
    cells: Markup


class HeatMap(NamedTuple):
    shows: str  # `all` items, or those `assessed`.
    columns: Window[ItemDocument]
    chapters: list[tuple[str, int]]  # each with its number of columns
    students: Window[int]
    rows: Iterator[Row]


def heat_map(view: ClassView, *, columns: str, sort: str, page: int, part: int) -> HeatMap:
    index = view.compiled.model.item_index
    items = [
        item for group in chapters(view.compiled).values() for item in group if view.scope[index[item.id]]
    ]
    shows = columns or ("all" if len(items) <= _FITS_A_SCREEN else "assessed")
    if shows == "assessed":
        assessed = view.item_counts[:, Standing.NOT_ASSESSED] < len(view.students)
        items = [item for item in items if assessed[index[item.id]]]
    shown = window(items, number=part, size=MOST_COLUMNS)
    students = window(
        _order(view, sort), number=page, size=min(MOST_ROWS, MOST_CELLS // max(1, len(shown.entries)))
    )
    places = np.array([index[item.id] for item in shown.entries], np.int64)
    counts = view.student_counts.copy()
    counts[:, Standing.NOT_ASSESSED] -= view.scope.sum() - len(items)
    rows = (
        Row(view.names[row], view.students[row].section, to_counts(counts[row]), Markup("".join(cells)))
        for row, cells in zip(students.entries, _cells(view, students.entries, places), strict=True)
    )
    spans = [(key, len(list(run))) for key, run in groupby(item.chapter or "" for item in shown.entries)]
    return HeatMap(shows, shown, spans, students, rows)


def _order(view: ClassView, sort: str) -> list[int]:
    order = sorted(range(len(view.students)), key=lambda row: natural_order(view.names[row].name))
    if sort in ("weak", "secure"):
        order.sort(key=(-view.student_counts[:, STANDINGS.index(sort)]).tolist().__getitem__)
    elif sort.startswith("item:"):
        on_item = view.cells["item"] == find_item(view.compiled, sort.removeprefix("item:"))
        # Not assessed is not low, so those students come last.
        figures = np.full(len(order), np.inf)
        figures[view.rows[on_item]] = mastered(view.cells["probabilities"][on_item])
        order.sort(key=figures.tolist().__getitem__)
    return order


def _cells(view: ClassView, rows: Sequence[int], places: Indices) -> list[list[str]]:
    """Each cell's HTML. A page has tens of thousands, so each distinct one is written once, tersely."""
    line_of, column_of = np.full(len(view.students), -1), np.full(len(view.scope), -1)
    line_of[list(rows)], column_of[places] = np.arange(len(rows)), np.arange(len(places))
    lines, columns = line_of[view.rows], column_of[view.cells["item"]]
    shown = np.flatnonzero((lines >= 0) & (columns >= 0))
    cells = view.cells.take(shown)
    chances = mastered(cells["probabilities"])
    # As in `words.percent`, only a certainty is shown as 0 or 100.
    figures = np.where(np.minimum(chances, 1 - chances) < 1e-9, 100 * chances, (100 * chances).clip(1, 99))
    kinds, sizes = cells["standing"] + len(Standing) * cells["stale"], (len(_OPENINGS), 2**31, 101, 101)
    parts = np.rint([kinds, cells["evidence"], 100 * cells["expected"], figures]).astype(np.int64)
    distinct, which = np.unique(np.ravel_multi_index(tuple(parts), sizes), return_inverse=True)
    written = [
        f"{_OPENINGS[kind]} data-n={count},{expected}>{figure}"
        for kind, count, expected, figure in np.column_stack(np.unravel_index(distinct, sizes)).tolist()
    ]
    html = _INFERRED[
        np.array([view.inferred[row][places] for row in rows], np.uint8).reshape(len(rows), len(places))
    ]
    html[lines[shown], columns[shown]] = np.array(written, object)[which]
    return list(html.tolist())
