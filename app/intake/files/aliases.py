"""Answers that an earlier file brought under another of the student's ids."""

from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Connection, exists, select

from app.courses.versions import Course
from app.evidence.history import read_history
from app.evidence.tables import evidence
from app.formats.results import Answer
from app.intake.files.records import record_ids
from app.kit.db.database import chunks
from app.students.directory import OWNER, Student
from app.students.tables import students


def use_earlier_ids(
    connection: Connection, course: Course, answers: list[Answer], known: Mapping[str, Student]
) -> None:
    """Put each answer under the id that it first came with, so that it is known and not stored twice.

    `known` has the student of each id in the file.
    """
    others = _other_ids(connection, course.pk, known)
    identify = record_ids(course.id)
    places = [place for place, answer in enumerate(answers) if answer.student in others]
    for some in chunks(places):
        candidates = {
            identify(name, answer.question, answer.item, answer.attempt): (place, name)
            for place in some
            for answer in [answers[place]]
            # The file's own id comes last, so that it wins where the answer is stored under it.
            for name in (*others[answer.student], answer.student)
        }
        stored = read_history(connection, course.pk, candidates)
        for record_id, (place, name) in candidates.items():
            if record_id in stored:
                answers[place] = answers[place]._replace(student=name)


def _other_ids(connection: Connection, course_pk: int, known: Mapping[str, Student]) -> dict[str, list[str]]:
    """For ids in the file, the same student's ids that only earlier files use."""
    imported = exists().where(evidence.c.student_pk == students.c.id, evidence.c.import_id.is_not(None))
    by_owner = defaultdict(list)
    aliases = students.alias()
    has_several = OWNER.in_(select(aliases.c.primary_id).where(aliases.c.course_pk == course_pk))
    query = select(students.c.name, OWNER).where(students.c.course_pk == course_pk, has_several, imported)
    for name, owner in connection.execute(query.order_by(students.c.id)):
        if name not in known:
            by_owner[owner].append(name)
    return {name: by_owner[student.pk] for name, student in known.items() if student.pk in by_owner}
