"""Students change sections, and leave. Both have dates, so that a past view shows the class of then."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, insert, select, update

from app.errors import Invalid
from app.kit import times
from app.kit.db.database import chunks
from app.students.limits import require_section, visible
from app.students.tables import past_sections, students

# As `since`, it says that the earlier section was a mistake.
ALWAYS = 0


class Period(NamedTuple):
    """A section that a student was in until a time, and since the period before."""

    section: str | None
    until: int


def section_at(at: int | None) -> ColumnElement[str | None]:
    """The section of a primary row of `students` at a time, or with None now."""
    if at is None:
        return students.c.section
    then = (past_sections.c.student_pk == students.c.id) & (past_sections.c.until > at)
    first = select(past_sections.c.section).where(then).correlate(students).order_by(past_sections.c.until)
    return case((first.order_by(None).exists(), first.limit(1).scalar_subquery()), else_=students.c.section)


def active_at(at: int | None) -> ColumnElement[bool]:
    stayed = students.c.left_at.is_(None)
    return stayed if at is None else stayed | (students.c.left_at > at)


def move_students(
    connection: Connection, sections: Mapping[int, str | None], *, since: int | None = None
) -> None:
    """Put each student, by `pk`, in a section from `since` on, or from now.

    That replaces any later move. A student's first section, if it has no date, has always been theirs.
    The course must be locked.
    """
    for section in set(sections.values()):
        require_section(connection, section)
    start = _past_or_now(since)
    for some in chunks(list(sections)):
        query = select(students.c.id, section_at(start - 1)).where(
            students.c.id.in_(some), visible(connection)
        )
        before: dict[int, str | None] = dict(connection.execute(query).all())
        later = past_sections.c.student_pk.in_(before) & (past_sections.c.until >= start)
        connection.execute(delete(past_sections).where(later))
        has_past = periods(connection, before)
        if ended := [
            {"student_pk": pk, "section": section, "until": start}
            for pk, section in before.items()
            if section != sections[pk] and start != ALWAYS and (section or since or pk in has_past)
        ]:
            connection.execute(insert(past_sections), ended)
        if moved := [{"row": pk, "section": sections[pk]} for pk in before]:
            # Classmates inform a student's figures, so a move outdates their overlay.
            revised = update(students).values(revision=students.c.revision + 1)
            connection.execute(revised.where(students.c.id == bindparam("row")), moved)


def set_active(
    connection: Connection, student_pks: Collection[int], active: bool, *, since: int | None = None
) -> None:
    """Let students leave, keeping their evidence, or come back. Leaving again keeps the first date."""
    change = update(students).values(left_at=None if active else _past_or_now(since))
    if not active and since is None:
        change = change.where(students.c.left_at.is_(None))
    for some in chunks(list(student_pks)):
        connection.execute(change.where(students.c.id.in_(some), visible(connection)))


def periods(connection: Connection, student_pks: Collection[int]) -> dict[int, list[Period]]:
    """The earlier sections of those students who have any, oldest first."""
    found = defaultdict(list)
    for some in chunks(list(student_pks)):
        query = select(past_sections).where(past_sections.c.student_pk.in_(some))
        for row in connection.execute(query.order_by(past_sections.c.until)):
            found[row.student_pk].append(Period(row.section, row.until))
    return dict(found)


def _past_or_now(since: int | None) -> int:
    now = times.now()
    # A date that has begun at the school may not have begun in UTC.
    if since is not None and since > now + times.DAY:
        raise Invalid("`since` lies in the future. Record a move when it has happened.")
    return now if since is None else min(max(since, ALWAYS), now)
