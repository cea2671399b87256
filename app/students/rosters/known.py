"""A course's students and sections, as a sheet may refer to them."""

from collections import Counter
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from app.access.limits import limit_of
from app.formats.sheets.people import Known, KnownStudents
from app.students.directory import OWNER, list_sections
from app.students.limits import visible
from app.students.tables import students


def known_students(connection: Connection, course_pk: int) -> KnownStudents:
    primary = students.alias("primary_row")
    query = select(students.c.name, *primary.c["name", "display_name", "section"])
    query = query.join(primary, primary.c.id == OWNER).where(
        students.c.course_pk == course_pk, visible(connection)
    )
    return KnownStudents({row[0]: Known(*row[1:]) for row in connection.execute(query)})


def spell_sections(
    connection: Connection, course_pk: int, written: Iterable[str | None]
) -> dict[str | None, str | None]:
    """The section that each text means: "8a" is the course's "8A", and "8A, 8B" is the first of the two."""
    counts = Counter(filter(None, written))
    limit = limit_of(connection)
    own: Collection[str] = (limit and limit.sections) or ()
    settled = [*own, *list_sections(connection, course_pk, leavers=True)]
    spellings: dict[str, str] = {}
    for name in (*settled, *(name for name, _ in counts.most_common())):
        spellings.setdefault(_key(name), name)
    # Someone who has one section need not name it.
    found: dict[str | None, str | None] = {None: next(iter(own)) if len(own) == 1 else None}
    for name in counts:
        first, comma, _ = name.partition(",")
        found[name] = spellings[
            _key(first) if comma and name not in settled and _key(first) in spellings else _key(name)
        ]
    return found


def _key(section: str) -> str:
    return "".join(section.casefold().split())
