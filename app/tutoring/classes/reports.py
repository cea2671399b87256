"""Reports for parents: one student each, in words, with nothing about any other student."""

from collections import defaultdict

import numpy as np
from sqlalchemy import Connection

from app.kit.paging import Page
from app.learner.advice.classes import Cells
from app.learner.advice.standing import Standing
from app.tutoring.classes.schemas import Report, ReportChapter, ReportItem, Reports
from app.tutoring.classes.view import ClassView, Selection, read_class
from app.tutoring.views import page_of
from app.tutoring.words import counted

# The best first.
WORDS = (
    "Fully mastered",
    "Mostly mastered",
    "Learned earlier, due for review",
    "Not clear yet",
    "Needs practice",
)
# Items in one reply, over all its students.
_MOST_LINES = 20_000


def read_reports(
    connection: Connection, course_pk: int, selection: Selection, *, student: str | None = None, page: Page
) -> Reports:
    """In the order of sections and names. A page of a large course holds fewer than `page.limit`."""
    view = read_class(connection, course_pk, selection, only=student)
    order = view.register
    longest = np.bincount(view.rows).max(initial=1)
    page = Page(max(1, min(page.limit, _MOST_LINES // longest)), page.after)
    rows, cursor = page_of(order, page, cursor=lambda row: view.students[row].id)
    index = view.compiled.model.item_index
    position = np.argsort([index[item] for item in view.compiled.items])
    found = [_report(view, row, position) for row in rows]
    return Reports(
        **view.heading(f"Reports on {counted(len(order), 'student')}."), reports=found, next=cursor
    )


def _report(view: ClassView, row: int, position: np.ndarray) -> Report:
    cells = view.cells_of(row)
    cells = cells[view.scope[cells["item"]]]
    cells = cells[position[cells["item"]].argsort()]
    kinds, chapters = _kinds(cells), defaultdict(list)
    for place, kind, expected in zip(
        cells["item"].tolist(), kinds.tolist(), cells["expected"].tolist(), strict=True
    ):
        item = view.compiled.items[view.compiled.model.items[place]]
        entry = ReportItem(item=item.id, title=item.title or item.id, words=WORDS[kind], expected=expected)
        chapters[item.chapter or None].append(entry)
    summary = "Nothing has been assessed yet."
    if len(cells):
        fully, mostly, faded, unclear, weak = np.bincount(kinds, minlength=len(WORDS)).tolist()
        parts = {
            "mastered": fully + mostly,
            "due for review": faded,
            "not clear yet": unclear,
            "to practise": weak,
        }
        told = ", ".join(f"{count:,} {words}" for words, count in parts.items() if count)
        summary = f"{counted(len(cells), 'topic')} assessed: {told}."
    return Report(
        **dict(view.names[row]),
        section=view.students[row].section,
        chapters=[
            ReportChapter(
                chapter=name, expected=sum(item.expected for item in items) / len(items), items=items
            )
            for name, items in chapters.items()
        ],
        summary=summary,
    )


def _kinds(cells: Cells) -> np.ndarray:
    """Places in WORDS."""
    secure, states = cells["standing"] == Standing.SECURE, cells["probabilities"]
    tests = [
        secure & (states[:, 0] > states[:, 1]),
        secure,
        cells["due"],
        cells["standing"] == Standing.UNCLEAR,
    ]
    return np.select(tests, range(len(tests)), len(tests))
