from app.access.callers import COMMAND_LINE
from app.courses.compiled import load_compiled
from app.courses.documents import save_course
from app.courses.schemas import CourseDocument
from app.courses.versions import find_course
from app.evidence.log import Submission, add_evidence
from app.evidence.reading import read_trails, to_array
from app.evidence.records import Record
from app.students.directory import find_student


def test_attempt_points_and_hints_reach_the_model(database):
    save_course(database, COMMAND_LINE, "c", CourseDocument(items=[{"id": "a"}]))
    plain = Record("ada", item="a", score=1)
    records = [
        plain._replace(at=1, attempt="first", points=4, hints=2),
        plain._replace(at=2, attempt="first"),
        plain._replace(at=3, attempt="second"),
        plain._replace(at=4),
    ]

    def store_and_read(connection):
        compiled = load_compiled(connection, find_course(connection, "c").pk)
        add_evidence(connection, Submission(COMMAND_LINE, compiled.course.pk, records))
        (trail,) = read_trails(connection, compiled, [find_student(connection, compiled.course.pk, "ada").pk])
        return trail.records, to_array(compiled, records)

    stored, unstored = database.write(store_and_read)
    assert stored.tobytes() == unstored.tobytes()
    assert (stored["points"].tolist(), stored["hints"].tolist()) == ([4, 1, 1, 1], [2, 0, 0, 0])
    first, again, second, none = stored["attempt"]
    assert none == 0 < first == again != second
