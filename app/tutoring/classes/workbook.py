"""A class as an Excel workbook, with a row for each student."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from fastapi import Response
from sqlalchemy import Connection

from app.kit import times
from app.learner.advice.marks import collect_marks, group_means
from app.learner.advice.standing import Standing
from app.learner.conditional_tables import Floats
from app.tutoring.classes.view import ClassView

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_LEADING = ("Student", "Name", "Section")
_ABOUT = (
    "Expected scores: what each student would probably score on a typical question on the item.",
    "Marks so far: the plain mean of their marks on the item.",
    "Overall and each chapter are means over the items on which the student was assessed.",
    "A blank means not assessed. Items that nobody has been assessed on are left out.",
)


def download(connection: Connection, view: ClassView) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{view.compiled.course.id}.xlsx"'}
    return Response(_write(connection, view), media_type=MEDIA_TYPE, headers=headers)


def _write(connection: Connection, view: ClassView) -> bytes:
    from xlsxwriter import Workbook

    size, order = len(view.scope), view.register

    def expected() -> Iterator[Floats]:
        for cells in map(view.cells_of, order):
            yield group_means(cells["item"], cells["expected"], size)

    def marks() -> Iterator[Floats]:
        for records in view.records(connection, order):
            own = collect_marks(view.compiled.model, [records])
            yield group_means(own.item, own.score, size)

    with Workbook(file := io.BytesIO(), {"constant_memory": True}) as book:
        _add_scores(book, "Expected scores", view, order, expected())
        _add_scores(book, "Marks so far", view, order, marks())
        about, as_of = book.add_worksheet("About"), times.to_datetime(view.aged_to)
        title = view.compiled.title or view.compiled.course.id
        for row, line in enumerate([title, f"As of {as_of:%Y-%m-%d} (UTC)", *_ABOUT]):
            about.write_string(row, 0, line)
    return file.getvalue()


def _add_scores(book: Any, name: str, view: ClassView, order: list[int], scores: Iterator[Floats]) -> None:
    """Text is written with `write_string`, so that a name can never become a formula or a link."""
    index = view.compiled.model.item_index
    assessed = view.scope & (view.item_counts[:, Standing.NOT_ASSESSED] < len(view.students))
    items = [item for item in view.compiled.items.values() if assessed[index[item.id]]]
    chapters = {
        name: n for n, name in enumerate(dict.fromkeys(item.chapter for item in items if item.chapter))
    }
    places = np.array([index[item.id] for item in items], np.int64)
    chapter_of = np.array([chapters.get(item.chapter or "", len(chapters)) for item in items], np.int64)
    headings = [
        *_LEADING,
        "Overall",
        *(f"Chapter: {name}" for name in chapters),
        *(i.title or i.id for i in items),
    ]
    sheet = book.add_worksheet(name)
    sheet.set_column(0, len(_LEADING) - 1, 22)
    sheet.set_column(len(_LEADING), len(headings) - 1, 14, book.add_format({"num_format": "0%"}))
    sheet.freeze_panes(1, len(_LEADING))
    sheet.autofilter(0, 0, len(order), len(headings) - 1)
    sheet.set_row(0, 60)
    bold = book.add_format({"bold": True, "text_wrap": True, "valign": "top"})
    for column, heading in enumerate(headings):
        sheet.write_string(0, column, heading, bold)
    for line, (row, own) in enumerate(zip(order, scores, strict=True), 1):
        for column, text in enumerate(
            (view.students[row].id, view.names[row].name, view.students[row].section)
        ):
            sheet.write_string(line, column, text or "")
        own = own[places]
        known = ~np.isnan(own)
        by_chapter = group_means(chapter_of[known], own[known], len(chapters) + 1)[:-1]
        values = np.concatenate([[own[known].mean() if known.any() else np.nan], by_chapter, own]).round(4)
        columns = np.flatnonzero(~np.isnan(values))
        for column, value in zip(columns.tolist(), values[columns].tolist(), strict=True):
            sheet.write_number(line, len(_LEADING) + column, value)
