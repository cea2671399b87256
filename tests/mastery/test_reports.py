import csv
import io
from contextlib import closing

import pytest

from app.courses.versions import find_course
from app.kit.db.database import Database, upsert
from app.mastery.tables import overlays
from app.students.directory import find_student
from tests.conftest import COURSE
from tests.helpers import answer, assert_same_mastery, mastery, post
from tests.server import Server, ok


def test_a_likelihood_reads_the_same_in_json_and_csv(server, course):
    post(
        server.admin,
        course,
        {"student": "ada", "item": "time", "likelihood": dict(zip("EFAN", (9, 7, 3, 1), strict=True))},
    )
    expected = pytest.approx([0.45, 0.35, 0.15, 0.05], abs=1e-12)
    cell = mastery(server.admin, course, "ada")["time"]
    assert [cell[state] for state in "EFAN"] == expected
    assert cell["expected"] == pytest.approx(0.45 * 0.93 + 0.35 * 0.75 + 0.15 * 0.40 + 0.05 * 0.15)
    text = server.admin.get(f"{course}/mastery", headers={"Accept": "text/csv"}).text
    assert text.splitlines()[0] == "student,item,E,F,A,N,level,evidence"
    (row,) = (row for row in csv.DictReader(io.StringIO(text)) if row["item"] == "time")
    assert [float(row[state]) for state in "EFAN"] == expected
    assert row["evidence"] == "1"


def test_unknown_inferred_and_assessed_items_are_told_apart(server, course):
    post(server.admin, course, *[answer("ada", "q2", 1)] * 3)
    cells = mastery(server.admin, course, "ada")
    assert (cells["compare"]["level"], cells["compare"]["evidence"], cells["compare"]["inferred"]) == (
        "E",
        3,
        False,
    )
    assert (cells["parts"]["evidence"], cells["parts"]["inferred"]) == (0, True)
    assert (cells["time"]["level"], cells["time"]["inferred"]) == (None, False)


def test_the_csv_holds_the_whole_class_and_no_formula(server, course):
    post(server.admin, course, *(answer(f"s{n}", "q1", 1) for n in range(230)), answer('=1,"1"', "q1", 0))
    text = server.admin.get(f"{course}/mastery?limit=5", headers={"Accept": "text/csv"}).text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len({(row["student"], row["item"]) for row in rows}) == len(rows) == 231 * 5
    assert rows[0]["student"] == '\'=1,"1"'


def test_mastery_reads_the_same_after_a_restart(new_database_url):
    with Server(new_database_url()) as server:
        ok(server.admin.put("/v1/courses/c", json=COURSE))
        post(server.admin, "/v1/courses/c", *(answer("ada", f"q{n % 3 + 1}", n % 2) for n in range(20)))
        before = mastery(server.admin, "/v1/courses/c", "ada")
        server.kill()
        server.start()
        assert_same_mastery(mastery(server.admin, "/v1/courses/c", "ada"), before)


@pytest.mark.parametrize("data", [b"", b"\0" * 64, b"\xff" * 7])
def test_an_overlay_from_another_version_of_the_model_is_rebuilt(server, course, course_id, data):
    post(server.admin, course, answer("ada", "q1", 1))
    before = mastery(server.admin, course, "ada")

    def spoil(connection):
        found = find_course(connection, course_id)
        ada = find_student(connection, found.pk, "ada")
        row = {"student_pk": ada.pk, "version": found.version, "revision": 0, "last_row": 2**40, "data": data}
        statement = upsert(connection, overlays).values(row)
        connection.execute(
            statement.on_conflict_do_update(index_elements=overlays.primary_key, set_={"data": data})
        )

    with closing(Database(server.database_url)) as database:
        database.write(spoil)
    assert_same_mastery(mastery(server.admin, course, "ada"), before)


def test_figures_are_aged_to_the_courses_latest_evidence_or_to_the_date_asked_for(server, course):
    def read(**query):
        (ada,) = ok(server.admin.get(f"{course}/mastery", params=query | {"limit": 1}))["students"]
        assert ada == ok(server.admin.get(f"{course}/students/ada/mastery", params=query))
        return ada["items"]["time"]

    rating = {"student": "ada", "item": "time", "state": "E", "at": "2025-01-10T09:00:00.000001Z"}
    post(server.admin, course, rating)
    fresh = read()
    assert (fresh["E"], fresh["last_seen"], fresh["stale"]) == (1, rating["at"], False)
    assert read(at="2025-01-10") == fresh
    before = read(at="2025-01-10T09:00:00Z")
    assert (before["evidence"], before["last_seen"]) == (0, None)

    post(server.admin, course, answer("bo", "q1", 1, at="2025-06-01T08:00:00Z", id="late"))
    post(server.admin, course, answer("bo", "unmapped", 1, at="2025-09-01T08:00:00Z"))
    aged = read()
    assert aged == read(at="2025-06-01") and aged["stale"]
    assert read(at="2026-06-01")["E"] < aged["E"] < 0.8
    ok(server.admin.delete(f"{course}/evidence/late"))
    assert read() == fresh


def test_an_attempt_sent_answer_by_answer_is_one_sitting(server, course):
    marks = [("q1", 0), ("q3", 1), ("q1", 1), ("q2", 1)]
    for minute, (question, score) in enumerate(marks):
        post(server.admin, course, answer("by feed", question, score, minute, attempt="a"), mastery="true")
    post(server.admin, course, *(answer("by file", question, score, 5) for question, score in marks))
    assert_same_mastery(mastery(server.admin, course, "by feed"), mastery(server.admin, course, "by file"))
