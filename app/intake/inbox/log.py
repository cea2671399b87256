"""Writing to a course's inbox, which stays within a fixed size. The course must be locked."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cachetools import cached
from sqlalchemy import Connection, Insert, bindparam, case, delete, insert, select, tuple_

from app.intake.inbox.schemas import Fate, Source
from app.intake.inbox.tables import rejections, tallies
from app.kit import times
from app.kit.db.database import upsert
from app.kit.fields import is_id
from app.students.directory import find_students

MAX_SUBJECTS = 200
MAX_REJECTIONS = 500
_MAX_CHARACTERS = 300

_KEY = tallies.c["source", "outcome", "reason", "subject"]
_BEYOND_LIMIT = (
    select(*_KEY, tallies.c["count"], tallies.c.last_at)
    .where(tallies.c.course_pk == bindparam("course"), tallies.c.subject != "")
    .order_by(tallies.c.last_at.desc(), tallies.c.subject)
    .offset(MAX_SUBJECTS)
)


class Kind(NamedTuple):
    """What arrivals are counted by. `reason` is one of a few fixed sentences, and never quotes the input."""

    outcome: Fate
    reason: str = ""
    subject: str = ""


class Rejected(NamedTuple):
    reason: str
    statement: str
    position: int
    subject: str
    student: str | None


def count_arrivals(
    connection: Connection, course_pk: int, *, source: Source, counts: Mapping[Kind, int]
) -> None:
    """Add to the counts. The oldest subjects are forgotten, but their counts stay under their reason."""
    kept: Counter[tuple[str, ...]] = Counter()
    for place, (kind, count) in enumerate((+Counter(counts)).items()):
        kept[source, kind.outcome, kind.reason, _shown(kind.subject) if place < MAX_SUBJECTS else ""] += count
    _add(connection, course_pk, kept, at=times.now())
    if any(kind.subject for kind in counts) and (
        old := connection.execute(_BEYOND_LIMIT, {"course": course_pk}).all()
    ):
        among = tuple_(*_KEY).in_([row[:4] for row in old])
        connection.execute(delete(tallies).where(tallies.c.course_pk == course_pk, among))
        folded: Counter[tuple[str, ...]] = Counter()
        for row in old:
            folded[*row[:3], ""] += row[4]
        _add(connection, course_pk, folded, at=old[0].last_at)


def list_rejected(connection: Connection, course_pk: int, rejected: Sequence[Rejected]) -> None:
    rejected = rejected[-MAX_REJECTIONS:]
    if not rejected:
        return
    known = find_students(
        connection, course_pk, {r.student for r in rejected if r.student and is_id(r.student)}
    )
    rows = [
        {
            "course_pk": course_pk,
            "at": times.now(),
            "reason": reason,
            "statement": statement,
            "position": position,
        }
        | {"subject": _shown(subject), "student_pk": known[student].pk if student in known else None}
        for reason, statement, position, subject, student in rejected
    ]
    connection.execute(insert(rejections), rows)
    own = rejections.c.course_pk == course_pk
    newest = select(rejections.c.id).where(own).order_by(rejections.c.id.desc()).limit(MAX_REJECTIONS)
    connection.execute(delete(rejections).where(own, rejections.c.id.not_in(newest)))


def _add(connection: Connection, course_pk: int, counts: Mapping[tuple[str, ...], int], *, at: int) -> None:
    if not counts:
        return
    rows = [
        {"course_pk": course_pk, **dict(zip(_KEY.keys(), key, strict=True)), "count": count, "last_at": at}
        for key, count in counts.items()
    ]
    connection.execute(_increment(connection), rows)


@cached({}, key=lambda connection: connection.dialect.name)
def _increment(connection: Connection) -> Insert:
    """Built once, since building it takes longer than running it."""
    statement = upsert(connection, tallies)
    later = statement.excluded.last_at
    news = {
        "count": tallies.c["count"] + statement.excluded["count"],
        "last_at": case((later > tallies.c.last_at, later), else_=tallies.c.last_at),
    }
    return statement.on_conflict_do_update(index_elements=tallies.primary_key, set_=news)


def _shown(subject: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", subject[:_MAX_CHARACTERS])
