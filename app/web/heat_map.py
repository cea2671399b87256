"""The class as a grid: which columns, in which order of rows, and each row's cells."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from app.courses.schemas import ItemDocument
from app.learner.advice.standing import Indices, Standing, count_standings
from app.students.directory import Student
from app.tutoring.schemas.students import StandingCounts
from app.tutoring.views import ClassView, find_item, to_counts
from app.tutoring.words import percent
from app.web.outline import chapter_items, chapters
from app.web.windows import Window, window
from app.web.wording import name, natural_order

# Past these, a page is slow to arrive and no easier to read, so the rest goes on further pages.
MOST_COLUMNS = 250
MOST_CELLS = 75_000
MOST_ROWS = 1000
_CLASSES = {Standing.WEAK: "w", Standing.UNCLEAR: "u", Standing.SECURE: "s"}


class Row(NamedTuple):
    student: Student
    counts: StandingCounts
    cells: Markup


class HeatMap(NamedTuple):
    columns: Window[ItemDocument]
    chapters: list[tuple[str, int]]  # each with its number of columns
    students: Window[int]
    rows: Iterator[Row]


def choose_items(view: ClassView, *, chapter: str, assessed_only: bool) -> list[ItemDocument]:
    compiled = view.compiled
    groups = [chapter_items(compiled, chapter)] if chapter else chapters(compiled).values()
    assessed = view.figures.evidence.sum(axis=0)
    items = [item for group in groups for item in group]
    return [item for item in items if not assessed_only or assessed[compiled.model.item_index[item.id]]]


def heat_map(view: ClassView, items: Sequence[ItemDocument], *, sort: str, page: int, part: int) -> HeatMap:
    index = view.compiled.model.item_index
    counts = [*map(to_counts, count_standings(view.figures.standing[:, [index[item.id] for item in items]]))]
    order = sorted(range(len(view.students)), key=lambda row: natural_order(name(view.students[row])))
    if sort in ("weak", "secure"):
        order.sort(key=lambda row: -getattr(counts[row], sort))
    elif sort.startswith("item:"):
        place = find_item(view.compiled, sort.removeprefix("item:"))
        # Not assessed is not low, so those students come last.
        order.sort(key=lambda row: (not view.figures.evidence[row, place], view.figures.mastered[row, place]))
    columns = window(items, number=part, size=MOST_COLUMNS)
    students = window(order, number=page, size=min(MOST_ROWS, MOST_CELLS // max(1, len(columns.entries))))
    places = np.array([index[item.id] for item in columns.entries], np.int64)
    rows = (Row(view.students[row], counts[row], _cells(view, row, places)) for row in students.entries)
    spans = [(key, len(list(run))) for key, run in groupby(item.chapter or "" for item in columns.entries)]
    return HeatMap(columns, spans, students, rows)


def _cells(view: ClassView, row: int, places: Indices) -> Markup:
    """Written here, tersely, because a page has tens of thousands. They hold only numbers."""
    figures = view.figures.of(row)
    arrays = (figures.standing, figures.mastered, figures.evidence, figures.inferred)
    cells = []
    for standing, mastered, evidence, inferred in zip(
        *(array[places].tolist() for array in arrays), strict=True
    ):
        if evidence:
            cells.append(f"<td class={_CLASSES[standing]} data-n={evidence}>{percent(mastered)[:-1]}")
        else:
            cells.append(f"<td class=i>~{percent(mastered)[:-1]}" if inferred else "<td>")
    return Markup("".join(cells))
