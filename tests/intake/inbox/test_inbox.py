import pytest
from sqlalchemy import MetaData, delete, select

from app.access.callers import COMMAND_LINE
from app.courses.documents import save_course
from app.courses.schemas import CourseDocument
from app.courses.versions import find_course
from app.formats.xapi import read_statements
from app.intake.inbox.log import MAX_REJECTIONS, MAX_SUBJECTS
from app.intake.inbox.reading import read_inbox
from app.intake.xapi.receiving import receive
from app.students.tables import students
from tests.conftest import COURSE
from tests.intake.xapi.statements import answered, sample, send
from tests.server import ok

VIEWED = "http://id.tincanapi.com/verb/viewed"


@pytest.fixture
def row(database):
    save_course(database, COMMAND_LINE, "c", CourseDocument.model_validate(COURSE))
    with database.read() as connection:
        return find_course(connection, "c").pk


def deliver(database, batch):
    database.write(lambda connection: receive(connection, COMMAND_LINE, [read_statements(batch)]))


def test_when_only_page_views_arrive_it_says_so(server, course, course_id):
    lms = server.client_as("lms", course_id)
    send(lms, [answered(verb={"id": VIEWED})] * 3)
    (arrivals,) = ok(server.admin.get(f"{course}/inbox"))["arrivals"]
    assert (arrivals["outcome"], arrivals["subject"], arrivals["count"]) == ("ignored", VIEWED, 3)
    assert "verb" in arrivals["reason"]
    assert lms.get(f"{course}/inbox").status_code == 403
    assert server.client_as("teacher").get(f"{course}/inbox").status_code == 404


def test_questions_wait_until_they_are_mapped_however_they_came(server, course, course_id):
    send(server.client_as("lms", course_id), sample("xapi-moodle-current.json"))
    ok(
        server.admin.post(
            f"{course}/evidence", json={"evidence": [{"student": "a", "question": "new", "score": 1}]}
        )
    )
    inbox = ok(server.admin.get(f"{course}/inbox"))
    waiting = [(entry["text"], entry["held"]) for entry in inbox["waiting"]]
    assert waiting == [("Larger fraction?", 2), ("Half of nine?", 1), (None, 1)]
    assert (inbox["held"], inbox["totals"]["held"], inbox["totals"]["ignored"]) == (4, 3, 4)

    mapping = {"id": inbox["waiting"][0]["question"], "items": ["compare"]}
    ok(server.admin.post(f"{course}/questions", json={"questions": [mapping]}))
    assert ok(server.admin.get(f"{course}/inbox"))["held"] == 2


def test_it_is_bounded_and_loses_no_count(database, row):
    for batch in range(4):
        deliver(database, [answered(question=f"q-{batch}-{index}", timestamp="soon") for index in range(300)])
    with database.read() as connection:
        inbox = read_inbox(connection, row)
    assert (len(inbox.arrivals), len(inbox.rejected)) == (MAX_SUBJECTS + 1, MAX_REJECTIONS)
    assert inbox.totals["rejected"] == 1200
    assert inbox.rejected[0].subject == "q-3-299"
    assert all(entry.subject.startswith("q-3-") for entry in inbox.arrivals if entry.subject)


def test_no_name_or_answer_is_kept_and_erasure_takes_a_students_entries(database, row):
    deliver(
        database, [answered("known"), answered("known", timestamp="x"), answered("stranger", timestamp="x")]
    )

    def everything():
        tables = MetaData()
        with database.read() as connection:
            tables.reflect(connection)
            return repr([connection.execute(select(table)).all() for table in tables.sorted_tables])

    assert "known@example.org" in everything()
    assert not any(text in everything() for text in ("Quill", "my own words", "stranger"))
    database.write(lambda connection: connection.execute(delete(students)))
    assert "known@" not in everything()
    with database.read() as connection:
        assert [entry.position for entry in read_inbox(connection, row).rejected] == [2]
