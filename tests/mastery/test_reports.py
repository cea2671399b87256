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


def test_one_answer_worked_out_on_paper_reads_the_same_in_json_and_csv(server, course):
    post(server.admin, course, {"student": "ada", "item": "time", "score": 1})
    # An even prior times the chances of a right answer in each state, which sum to 2.23.
    expected = pytest.approx([0.93 / 2.23, 0.75 / 2.23, 0.40 / 2.23, 0.15 / 2.23], abs=1e-12)
    cell = mastery(server.admin, course, "ada")["time"]
    assert [cell[state] for state in "EFAN"] == expected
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
