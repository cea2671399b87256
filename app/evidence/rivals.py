"""Noticing, as claims are stored, the students for whom one answer may have several.

Most answers have one claim. The test here is quick and errs towards yes. It spares all other students
the work of `identity`, on writing and on reading.
"""

import functools
import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter

from sqlalchemy import ColumnElement, Connection, Select, bindparam, false, func, literal_column, select

from app.courses.compiled import CompiledCourse
from app.evidence.attempts import CLOCK_SLACK
from app.evidence.claims import FEED, POST, SOURCES, SYNC, Claim
from app.evidence.history import claims_by_student, numbers
from app.evidence.identity import group_by_answer
from app.evidence.precedence import Effect, effects
from app.evidence.tables import contested_students, evidence
from app.kit import times
from app.kit.db.database import chunks, upsert
from app.students.directory import find_students, revise
from app.students.tables import students

# Claims that are not stored yet are numbered from here, after every row of the log.
UNSTORED = 2**62
_AT = attrgetter("record.at")


@functools.cache
def _rivalled(source: int, *, with_attempts: bool) -> Select[str]:
    """Those of the `ids` whose student has a claim that a new one from this source may meet."""
    named = students.alias("named")
    owner = func.coalesce(named.c.primary_id, named.c.id)
    family = (students.c.id == owner) | (students.c.primary_id == owner)
    ends = evidence.c.at + func.coalesce(evidence.c.span, times.SECOND)
    at_the_time = (evidence.c.at < bindparam("end")) & (ends > bindparam("start"))
    same_attempt = evidence.c.attempt.in_(bindparam("attempts", expanding=True)) if with_attempts else false()
    is_own = (evidence.c.source == source) & (evidence.c.student_pk == named.c.id)
    meets = at_the_time | same_attempt
    # A feed's or a sync's own claims on other attempts are on other answers.
    if source == FEED:
        meets = (~is_own & meets) | (at_the_time & same_attempt)
    elif source == SYNC:
        meets = (~is_own & meets) | same_attempt
    # Posts never meet one another: each of them counts, unless it repeats an id.
    sources = numbers([other for other in SOURCES if other != POST or source != POST])
    # Subqueries with a limit, and not EXISTS. PostgreSQL turns that into a join, and without statistics
    # it then compares every id with the whole log.
    claim = select(evidence.c.id).where(
        evidence.c.student_pk == students.c.id, evidence.c.source.in_(sources)
    )
    claim = claim.where(meets, func.coalesce(evidence.c.import_id, -1) != bindparam("import"))
    holder = select(students.c.id).where(family, _finds_any(claim.correlate(named, students)))
    chosen = named.c.id.in_(bindparam("ids", expanding=True))
    return select(named.c.name).where(chosen, _finds_any(holder.correlate(named)))


def _finds_any(query: Select[int]) -> ColumnElement[bool]:
    return query.limit(literal_column("1")).scalar_subquery().is_not(None)


def find_rivalled(
    connection: Connection, course_pk: int, claims: Sequence[Claim], id_pks: Mapping[str, int]
) -> set[str]:
    """The ids whose new claims, all from one source, may be on an answer that another claim is on."""
    comparable = [c for c in claims if (c.at_sent or c.record.attempt) and c.record.score is not None]
    if not comparable:
        return set()
    source, import_id = comparable[0].source, comparable[0].import_id
    rivalled: set[str] = set()
    for some in chunks(comparable):
        moments = list(map(_AT, some))
        attempts = list({claim.record.attempt for claim in some} - {None})
        parameters = {
            "ids": [id_pks[name] for name in {claim.record.student for claim in some}],
            "import": import_id or 0,
            "start": min(moments) - times.SECOND - CLOCK_SLACK,
            "end": max(moments) + (some[0].span or times.SECOND) + CLOCK_SLACK,
            "attempts": attempts,
        }
        rivalled.update(connection.scalars(_rivalled(source, with_attempts=bool(attempts)), parameters))
    if source != POST and len(id_pks) > 1:
        known = find_students(connection, course_pk, id_pks)
        ids = Counter(student.pk for student in known.values())
        rivalled.update(name for name, student in known.items() if ids[student.pk] > 1)
    if source == FEED:
        asked = Counter((c.record.student, c.record.attempt, c.record.question, c.at) for c in comparable)
        rivalled.update(name for (name, attempt, *_), count in asked.items() if attempt and count > 1)
    return rivalled


def mark_contested(connection: Connection, id_pks: Collection[int]) -> None:
    """Note that what counts for these ids must be worked out again."""
    if id_pks:
        statement = upsert(connection, contested_students)
        connection.execute(
            statement.on_conflict_do_update(
                index_elements=contested_students.primary_key, set_={"stamp": statement.excluded.stamp}
            ),
            [{"student_pk": pk, "stamp": secrets.randbits(62)} for pk in sorted(id_pks)],
        )
        revise(connection, id_pks)


def foresee(connection: Connection, compiled: CompiledCourse, claims: Sequence[Claim]) -> Iterator[Effect]:
    """The effect of each claim that meets an earlier one. It only reads.

    The `row` of an effect's claim is UNSTORED plus its place in `claims`.
    """
    known = find_students(connection, compiled.course.pk, {claim.record.student for claim in claims})
    places: defaultdict[int | str, list[int]] = defaultdict(list)
    for place, claim in enumerate(claims):
        name = claim.record.student
        places[known[name].pk if name in known else name].append(place)

    def meet(stored: list[Claim], own: list[int]) -> Iterator[Effect]:
        new = [claims[place] for place in own]
        if stored or new[0].source == FEED or len({claim.record.student for claim in new}) > 1:
            numbered = (Claim(*claim[:-1], UNSTORED + place) for place, claim in zip(own, new, strict=True))
            for answer in group_by_answer([*stored, *numbered], compiled.questions):
                if len(answer) > 1:
                    yield from effects(answer, UNSTORED, compiled.questions)

    for student_pk, stored in claims_by_student(connection, {student.pk for student in known.values()}):
        yield from meet(stored, places[student_pk])
