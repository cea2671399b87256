import pytest

from app.access.callers import COMMAND_LINE
from app.admin.demo import load_demo
from app.courses.compiled import load_compiled
from app.courses.documents import read_course, save_course
from app.courses.schemas import CourseDocument
from app.courses.versions import find_course
from app.mastery.overlays import load_overlays
from app.students.directory import list_students


def read_class(database):
    with database.read() as connection:
        content = load_compiled(connection, find_course(connection, "cpp").pk)
        students, _ = list_students(connection, content.course.pk)
        overlays = load_overlays(database, connection, content, [student.pk for student in students])
    return content, students, content.model.mastery(overlays)


# The browser tests load the demo on SQLite.
@pytest.mark.parametrize("new_database_url", ["postgresql"], indirect=True)
def test_the_demo_has_a_varied_class_and_loads_once(database):
    assert load_demo(database) == ["demo-maths", "demo-maths-last-year", "cpp"]
    content, students, mastery = read_class(database)
    assert len(students) == 30
    assert {student.section for student in students} == {"Section A", "Section B"}
    assert all("Simulated" in student.display_name for student in students)
    unassessed = {
        item for item, count in zip(content.model.items, mastery.evidence.sum(0), strict=True) if not count
    }
    assert unassessed == {"break-continue", "nested-loops", "arrays", "functions"}
    assert set(mastery.level.ravel()) >= {0, 1, 2, 3}

    load_demo(database)
    again, _, mastery_again = read_class(database)
    assert again.course == content.course
    assert (mastery_again.evidence == mastery.evidence).all()


@pytest.mark.parametrize("new_database_url", ["sqlite"], indirect=True)
def test_a_real_course_of_the_same_id_is_left_alone(database):
    save_course(database, COMMAND_LINE, "cpp", CourseDocument(items=[{"id": "templates"}]))
    assert "cpp" not in load_demo(database), "the demo's link and key would reach it"
    with database.read() as connection:
        course_id = find_course(connection, "cpp").pk
        assert [item.id for item in read_course(connection, course_id).items] == ["templates"]
        assert list_students(connection, course_id)[0] == []
