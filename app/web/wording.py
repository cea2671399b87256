"""How the pages put names, levels, figures and times."""

import re
from collections.abc import Callable
from datetime import datetime

from markupsafe import Markup

from app.courses.schemas import ItemDocument
from app.kit import times
from app.students.directory import Student
from app.tutoring import words
from app.tutoring.words import natural_order as natural_order

LEVELS = {"E": "Fully mastered", "F": "Mostly mastered", "A": "Beginner", "N": "Not yet learned"}
# By code, so that a link cannot put words of its own on a page.
NOTICES = {
    "created": "The course is ready.",
    "repeated": "You made this course a moment ago, so no second one was made.",
    "renamed": "The item is renamed, and its results went with it.",
    "moved": "The results are moved, and count again.",
    "saved": "The course is saved.",
    "copied": "This is the copy. It has the items, the question map and the calibration, and no students.",
    "deleted": "It has been deleted.",
    "mapped": "The question map is saved. Answers to mapped questions count from now on.",
    "undone": "The import has been undone.",
    "rated": "Your rating is recorded, and the figures include it.",
    "corrected": "The record is corrected, and the figures follow it.",
    "voided": "The record is voided, and no longer counts.",
    "calibrated": "The calibration has finished. What it changed is below.",
    "activated": "That version is now in use.",
    "revoked": "The key is revoked, and whoever used it is signed out.",
    "changed": "The change is saved.",
    "removed": "They have been removed.",
    "withdrawn": "The link no longer works.",
    "password": "Your password is changed, and you are signed out everywhere else.",
    "connected": "Your school account is connected.",
    "erasing": "The student has been erased. The disk is cleared once a backup or other long read ends.",
    "erased": "The student has been erased.",
    "retaught": "It is marked as retaught. Ask two or more new questions on it to see whether it worked.",
    "left-out": "The question is left out. Its answers are kept, and no longer count.",
    "counts": "The question's answers count again.",
    "signed-out": "You are signed out.",
}
_LONGEST_LABEL = 60


def label(item: ItemDocument) -> str:
    """An item's short name. A standard's title can be a paragraph, and then its code tells it apart."""
    title = (item.title or "").strip() or item.id
    if " " not in title:
        title = title.replace("_", " ").strip() or title
    if len(title) <= _LONGEST_LABEL:
        return title
    return _cut(f"{item.id} {title}" if len(item.id) <= 16 else title)


def brief(sentence: str) -> str:
    """A sentence of advice, with the titles that it quotes cut to the length of a label."""
    return re.sub(f"“([^“”]{{{_LONGEST_LABEL + 1},}})”", lambda quoted: f"“{_cut(quoted[1])}”", sentence)


def _cut(text: str) -> str:
    start = text[:_LONGEST_LABEL]
    space = start.rfind(" ")
    return start[: space if space > _LONGEST_LABEL // 2 else -1].rstrip(" ,;") + "…"


def name(student: Student) -> str:
    return (student.display_name or "").strip() or student.id


def when(moment: datetime | str | int) -> Markup:
    """In UTC, which static/page.js turns into the reader's own zone."""
    if not isinstance(moment, datetime):
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else times.to_datetime(moment)
    text = f"{moment.day} {moment:%b %Y, %H:%M} UTC"
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(timespec="seconds"), text)


def day(moment: datetime | int) -> str:
    """A date that was chosen as one, or that stands in a file. It is the day in UTC."""
    moment = moment if isinstance(moment, datetime) else times.to_datetime(moment)
    return f"{moment.day} {moment:%b %Y}"


def prose(message: str) -> Markup:
    """A message of the API's, with its `options` set as code."""
    parts = message.split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if place % 2 else part for place, part in enumerate(parts)
    )


FILTERS: dict[str, Callable[..., object]] = {
    "label": label,
    "brief": brief,
    "name": name,
    "percent": words.percent,
    "share": "{:.1%}".format,
    "counted": words.counted,
    "when": when,
    "day": day,
    "prose": prose,
    "number": "{:,}".format,
    "mark": "{:g}".format,
}
