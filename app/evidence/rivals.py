"""Noticing, as claims are stored, the students for whom one answer may have several.

Most answers have one claim. The test here is quick and errs towards yes. It spares all other students
the work of `identity`, on writing and on reading.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from sqlalchemy import Connection, bindparam, func, select

from app.courses.compiled import CompiledCourse
from app.evidence.attempts import CLOCK_SLACK
from app.evidence.claims import FEED, POST, SOURCES, Claim
from app.evidence.history import OF_OWNERS, claims_by_student
from app.evidence.identity import group_by_answer
from app.evidence.precedence import Effect, effects
from app.evidence.tables import contested_students, evidence
from app.kit import times
from app.kit.db.database import chunks, upsert
from app.students.directory import OWNER, find_students, revise
from app.students.tables import students

# Claims that are not stored yet are numbered from here, after every row of the log.
UNSTORED = 2**62

_OTHER_IMPORT = func.coalesce(evidence.c.import_id, -1) != bindparam("import")
_OTHER_SENDER = (
    (evidence.c.source != bindparam("source"))
    | evidence.c.student_pk.not_in(bindparam("senders", expanding=True))
    | evidence.c.import_id.is_not(None)
)
_AT_THE_TIME = (evidence.c.at < bindparam("end")) & (
    evidence.c.at + func.coalesce(evidence.c.span, times.SECOND) > bindparam("start")
)
# A feed's own claims on an attempt are other answers, unless they have the same time.
_SAME_ATTEMPT = evidence.c.attempt.in_(bindparam("attempts", expanding=True)) & (
    (evidence.c.source != bindparam("source")) | (evidence.c.source != FEED) | _AT_THE_TIME
)
_RIVALLED = (
    select(OWNER)
    .select_from(students.join(evidence))
    .where(OF_OWNERS, evidence.c.source.in_(bindparam("sources", expanding=True)), _OTHER_IMPORT)
    .where((_OTHER_SENDER & _AT_THE_TIME) | _SAME_ATTEMPT)
    .distinct()
)


def find_rivalled(
    connection: Connection, course_pk: int, claims: Sequence[Claim], id_pks: Mapping[str, int]
) -> set[str]:
    """The ids whose new claims, all from one source, may be on an answer that another claim is on."""
    comparable = [c for c in claims if c.record.score is not None and (c.at_sent or c.record.attempt)]
    if not comparable:
        return set()
    source, import_id = comparable[0].source, comparable[0].import_id
    known = find_students(connection, course_pk, {claim.record.student for claim in comparable})
    rivalled: set[int] = set()
    for some in chunks(comparable):
        names, moments = {claim.record.student for claim in some}, [claim.at for claim in some]
        parameters = {
            "owners": list({known[name].pk for name in names}),
            # Posts never meet one another: each of them counts, unless it repeats an id.
            "sources": [other for other in SOURCES if other != POST or source != POST],
            "senders": [] if source == POST else [id_pks[name] for name in names],
            "source": source,
            "import": import_id or 0,
            "start": min(moments) - times.SECOND - CLOCK_SLACK,
            "end": max(moments) + (some[0].span or times.SECOND) + CLOCK_SLACK,
            "attempts": list({claim.record.attempt for claim in some if claim.record.attempt}),
        }
        rivalled.update(connection.scalars(_RIVALLED, parameters))
    if source != POST:
        ids = Counter(student.pk for student in known.values())
        rivalled.update(student_pk for student_pk, count in ids.items() if count > 1)
    if source == FEED:
        asked = Counter((c.record.student, c.record.attempt, c.record.question, c.at) for c in comparable)
        rivalled.update(
            known[name].pk for (name, attempt, *_), count in asked.items() if attempt and count > 1
        )
    return {name for name, student in known.items() if student.pk in rivalled}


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
