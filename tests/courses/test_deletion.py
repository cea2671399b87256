import time
from contextlib import closing

from sqlalchemy import func, select

from app.access.callers import COMMAND_LINE
from app.admin.schema import whole_schema
from app.courses.deletion import delete_course
from app.courses.tables import courses
from app.courses.versions import find_course
from app.evidence.tables import evidence
from app.kit.db.database import Database
from tests.conftest import COURSE
from tests.helpers import answer, post, refusal
from tests.server import ok


def test_a_deletion_that_was_cut_short_stays_hidden_and_is_finished_by_a_server(server, course, course_id):
    whole_schema()
    post(server.admin, course, *(answer(f"s{n % 300}", "q1", 1) for n in range(1500)))
    ok(server.admin.put(f"{course}-2", json=COURSE))
    post(server.admin, f"{course}-2", answer("ada", "q1", 1))
    teacher = server.client_as("teacher", course_id)
    with closing(Database(server.database_url)) as database:

        def rows(column):
            with database.read() as connection:
                return connection.scalar(select(func.count()).where(column == course_pk))

        with database.read() as connection:
            course_pk = find_course(connection, course_id).pk
        delete_course(database, COMMAND_LINE, course_pk, wait=0)
        assert refusal(server.admin.get(course), 404)
        assert not [c for c in ok(server.admin.get("/v1/courses"))["courses"] if c["id"].startswith("~")]
        assert server.admin.put(course, json=COURSE).status_code == 201
        assert ok(server.admin.get(f"{course}/students"))["students"] == []
        assert refusal(teacher.get(course), 404)
        deadline = time.monotonic() + 60
        while rows(courses.c.id) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert (rows(courses.c.id), rows(evidence.c.course_pk)) == (0, 0)
    assert len(ok(server.admin.get(f"{course}-2/evidence"))["evidence"]) == 1
