"""Bringing a course's students into line with the class list of its LMS course."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select, update

from app.intake.lms.tables import lms_students
from app.kit.db.database import chunks, upsert
from app.kit.fields import as_id, is_id
from app.students import moves
from app.students.aliases import join_ids
from app.students.directory import Student, find_students, set_display_names, student_rows
from app.students.erased import erased_ids


class Enrolment(NamedTuple):
    user: str  # the LMS's lasting id for the student
    name: str = ""
    email: str | None = None
    username: str | None = None
    aliases: tuple[str, ...] = ()
    groups: tuple[str, ...] | None = None  # None if the LMS does not say


class ClassList(NamedTuple):
    pks: dict[str, int]  # by the LMS's id, without students who were erased
    joined: int
    left: int

    def counts(self) -> dict[str, Any]:
        return {"students": len(self.pks), "joined": self.joined, "left": self.left}


def student_id(site: str, user: str | int) -> str:
    """The same as the id that an xAPI feed gives the student."""
    return f"{site}|{user}"


def listed_users(connection: Connection, course_pk: int, site: str) -> dict[str, str]:
    """The LMS's own id for each student id that it now lists."""
    query = select(lms_students.c.name).where(lms_students.c.course_pk == course_pk, lms_students.c.listed)
    prefix = student_id(site, "")
    return {name: name.removeprefix(prefix) for name in connection.scalars(query) if name.startswith(prefix)}


def apply_class_list(
    connection: Connection, course_pk: int, site: str, enrolments: Sequence[Enrolment], *, whole: bool = True
) -> ClassList:
    """With `whole`, those whom the LMS no longer lists become inactive. The course must be locked."""
    query = select(lms_students).where(lms_students.c.course_pk == course_pk)
    before = {row.name: row for row in connection.execute(query)}
    listed = {student_id(site, one.user): one for one in enrolments if is_id(student_id(site, one.user))}
    aliases = _aliases(site, listed)
    erased = erased_ids(connection, course_pk, [*listed, *(a for some in aliases.values() for a in some)])
    for name in list(listed):
        if name in erased or (name not in before and not erased.isdisjoint(aliases[name])):
            del listed[name]
        aliases[name] = [alias for alias in aliases[name] if alias not in erased]

    told: dict[str, dict[str, Any]] = {name: before[name].told if name in before else {} for name in listed}
    new_aliases = {
        name: [alias for alias in aliases[name] if _digest(alias) not in told[name].get("aliases", ())]
        for name in listed
    }
    _join(connection, course_pk, listed, new_aliases, others=list(before))
    pks = student_rows(connection, course_pk, listed)
    students = find_students(connection, course_pk, [*listed, *(before if whole else ())])
    _describe(connection, listed, students, told)

    joined = [name for name in listed if name not in before or not before[name].listed]
    gone = [row for name, row in before.items() if whole and row.listed and name not in listed]
    moves.set_active(connection, [students[name].pk for name in joined if students[name].left_at], True)
    staying = {students[name].pk for name in listed}
    moves.set_active(connection, list({students[row.name].pk for row in gone} - staying), False)
    rows = [
        {"student_pk": pks[name], "course_pk": course_pk, "name": name, "listed": True, "told": now_told}
        for name, one in listed.items()
        if (now_told := _told(told[name], one, new_aliases[name])) != told[name] or name in joined
    ]
    _remember(connection, rows, gone)
    return ClassList({one.user: pks[name] for name, one in listed.items()}, len(joined), len(gone))


def _aliases(site: str, listed: Mapping[str, Enrolment]) -> dict[str, list[str]]:
    """Other ids, without any that two students share, as brothers and sisters may a parent's address."""
    found = {}
    for name, one in listed.items():
        address = (one.email or "").strip().lower()
        # A feed may send usernames. One that is a number could be taken for another student's user id.
        account = student_id(site, one.username) if one.username and not one.username.isdecimal() else ""
        found[name] = list(filter(is_id, [address if "@" in address else "", *one.aliases, account]))
    uses = Counter([*listed, *(alias for some in found.values() for alias in some)])
    return {name: [alias for alias in some if uses[alias] == 1] for name, some in found.items()}


def _join(
    connection: Connection,
    course_pk: int,
    listed: Mapping[str, Enrolment],
    aliases: Mapping[str, list[str]],
    *,
    others: list[str],
) -> None:
    """Never joins two of the LMS's users, whatever address one of them has typed into their profile."""
    if not (given := [alias for some in aliases.values() for alias in some]):
        return
    known = find_students(connection, course_pk, {*listed, *others, *given})
    taken = {known[name].pk for name in (*listed, *others) if name in known}
    joins = {}
    for name, one in listed.items():
        free = [
            alias
            for alias in aliases[name]
            if alias not in known or (known[alias].pk not in taken and _may_be(known[alias], alias, one))
        ]
        taken.update(known[alias].pk for alias in free if alias in known)
        # A student stays under the id that teachers know them by. A new one is shown by address.
        ids = sorted([*free, name], key=lambda one_id: (one_id not in known, "@" not in one_id))
        joins[ids[0]] = ids[1:]
    join_ids(connection, course_pk, joins)


def _may_be(student: Student, alias: str, enrolment: Enrolment) -> bool:
    """A bare number may be another child's place in a class list, which their names would show."""
    words = [
        set(re.findall(r"\w+", name.casefold())) for name in (student.display_name or "", enrolment.name)
    ]
    return not alias.isdecimal() or not all(words) or not words[0].isdisjoint(words[1])


def _describe(
    connection: Connection,
    listed: Mapping[str, Enrolment],
    students: Mapping[str, Student],
    told: Mapping[str, Mapping[str, Any]],
) -> None:
    names, sections = {}, {}
    for name, one in listed.items():
        student = students[name]
        if as_id(one.name) and _digest(one.name) != told[name].get("name"):
            names[student.pk] = as_id(one.name)
        if one.groups is not None and _digest(one.groups) != told[name].get("groups", _digest(())):
            groups = list(filter(None, map(as_id, one.groups)))
            # A student has one section, so of several groups they keep the one that they are in.
            if student.section not in groups:
                sections[student.pk] = groups[0] if groups else None
    set_display_names(connection, names)
    moves.move_students(connection, sections)


def _told(before: Mapping[str, Any], enrolment: Enrolment, new_aliases: list[str]) -> dict[str, Any]:
    told = {**before, "aliases": [*before.get("aliases", ()), *map(_digest, new_aliases)]}
    told |= {"name": _digest(enrolment.name)} if enrolment.name else {}
    return told | ({} if enrolment.groups is None else {"groups": _digest(enrolment.groups)})


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _remember(connection: Connection, rows: list[dict[str, Any]], gone: list[Row[Any]]) -> None:
    if rows:
        statement = upsert(connection, lms_students)
        news = {"listed": True, "told": statement.excluded.told}
        connection.execute(
            statement.on_conflict_do_update(index_elements=lms_students.primary_key, set_=news), rows
        )
    for some in chunks([row.student_pk for row in gone]):
        connection.execute(
            update(lms_students).where(lms_students.c.student_pk.in_(some)).values(listed=False)
        )
