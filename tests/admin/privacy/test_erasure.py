import sqlite3
import subprocess
from contextlib import closing

from app.admin.schema import whole_schema
from tests.conftest import COURSE
from tests.durability.traffic import all_evidence
from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.intake.xapi.statements import answered, send
from tests.server import ok


def everything_stored(server, request):
    """SQLite's files byte for byte, or PostgreSQL's rows."""
    if server.database_url.startswith("sqlite"):
        return b"".join(path.read_bytes() for path in server.folder.glob("test.db*"))
    return subprocess.check_output(
        [request.getfixturevalue("postgres").programs / "pg_dump", server.database_url]
    )


def test_a_student_is_exported_and_erased_under_all_their_ids(server, course, course_id, request):
    name, alias, shown = (f"{kind}-of-{course_id}" for kind in ("id", "alias", "name"))
    ok(server.admin.put(f"{course}/students/{name}", json={"display_name": shown}))
    ok(server.admin.post(f"{course}/students/{name}/aliases", json={"aliases": [alias]}))
    post(
        server.admin,
        course,
        *(answer(f"s{n}", "q1", 1) for n in range(2000)),
        answer("bo", "q2", 0, id="moved"),
    )
    post(
        server.admin,
        course,
        answer(name, "q1", 0, id="a"),
        answer(alias, "q1", 0, id="b"),
        answer("bo", "q1", 1),
    )
    ok(server.admin.put(f"{course}/evidence/a", json=answer(name, "q1", 1)))
    ok(server.admin.put(f"{course}/evidence/moved", json=answer(alias, "q2", 0)))
    ok(server.admin.delete(f"{course}/evidence/b"))
    sheet = f"student,question,score,maximum,time\n{alias},q3,1,1,2026-03-02T09:00:00Z\n"
    server.result(server.admin.post(f"{course}/imports", files={"file": ("marks.csv", sheet)}))
    untouched = mastery(server.admin, course, "bo")

    export = ok(server.admin.get(f"{course}/students/{alias}/export"))
    assert export["student"] == ok(server.admin.get(f"{course}/students/{name}"))
    assert (export["student"]["display_name"], export["student"]["aliases"]) == (shown, [alias])
    assert [entry["status"] for entry in export["evidence"]] == ["corrected", "voided", *["in force"] * 3]
    assert len(export["other"]["amendments"]) == 2
    assert_same_mastery(export["mastery"]["items"], mastery(server.admin, course, name))

    assert alias.encode() in everything_stored(server, request)
    assert server.admin.delete(f"{course}/students/{alias}").status_code == 204
    assert f"-of-{course_id}".encode() not in everything_stored(server, request)
    assert refusal(server.admin.get(f"{course}/students/{name}/mastery"), 404)
    assert len(list(all_evidence(server.admin, course))) == 2001
    assert_same_mastery(mastery(server.admin, course, "bo"), untouched)


def test_an_admin_erases_in_every_course_and_is_told_of_namesakes(server, course, course_id):
    name, alias = f"id-{course_id}", f"alias-{course_id}"
    for suffix, student in (("", name), ("-2", name), ("-3", alias)):
        ok(server.admin.put(course + suffix, json=COURSE))
        post(server.admin, course + suffix, answer(student, "q1", 1))
    ok(server.admin.post(f"{course}/students/{name}/aliases", json={"aliases": [alias]}))
    assert len(ok(server.admin.get(f"/v1/students/{name}/export"))["courses"]) == 2
    assert ok(server.admin.delete(f"/v1/students/{name}")) == {
        "courses": [course_id, f"{course_id}-2"],
        "elsewhere": [{"course": f"{course_id}-3", "id": alias}],
    }
    assert refusal(server.admin.get(f"/v1/students/{name}/export"), 404)


def test_a_deleted_course_leaves_nothing_of_its_students(server, course, course_id, request):
    post(server.admin, course, answer(f"pupil-of-{course_id}", f"question-of-{course_id}", 1), mastery=True)
    ok(server.admin.delete(course))
    assert f"-of-{course_id}".encode() not in everything_stored(server, request)


def test_nothing_brings_an_erased_student_back_until_a_teacher_admits_them(
    server, course, course_id, request
):
    name, alias = f"zelda-{course_id}@example.org", f"z-{course_id}"
    sheet = f"student,question,score,time\n{alias},q1,1,2026-03-02T09:00:00Z\nbo,q1,1,2026-03-02T09:00:00Z\n"
    lms, statement = server.client_as("lms", course_id), answered(f"zelda-{course_id}")

    def upload(file_name):
        return server.result(server.admin.post(f"{course}/imports", files={"file": (file_name, sheet)}))

    def students():
        return [student["id"] for student in ok(server.admin.get(f"{course}/students"))["students"]]

    upload(f"zelda-{course_id}-resit.csv")
    resit = {"files": {"file": f"student,Q1\n{alias},1\n"}, "data": {"quiz": f"zelda-{course_id}"}}
    server.result(server.admin.post(f"{course}/imports", **resit))
    ok(server.admin.post(f"{course}/students/{name}/aliases", json={"aliases": [alias]}))
    ok(server.admin.delete(f"{course}/students/{name}"))

    receipt = post(lms, course, answer(name, "q1", 1), answer("cy", "q1", 1), mastery=True)
    assert (receipt["accepted"], receipt["duplicates"], receipt["erased"], list(receipt["mastery"])) == (
        1,
        1,
        1,
        ["cy"],
    )
    send(lms, statement)
    assert upload("again.csv")["skipped_by_reason"] == {"the student was erased from this course": 1}
    assert "erased" in refusal(
        server.admin.post(f"{course}/students/bo/aliases", json={"aliases": [alias]}), 409
    )
    roster = f"student,name\n{alias},Zelda\ndee,Dee\n"
    assert (
        len(ok(server.admin.post(f"{course}/roster", files={"file": ("class.csv", roster)}))["skipped"]) == 1
    )
    assert students() == ["bo", "cy", "dee"]
    stored = everything_stored(server, request)
    assert f"zelda-{course_id}".encode() not in stored

    ok(server.admin.put(f"{course}/students/{name}", json={}))
    assert post(lms, course, answer(name, "q1", 1), answer(alias, "q2", 1))["accepted"] == 2


def test_an_erasure_beside_a_long_read_holds_up_no_write_and_ends_when_the_read_does(
    sqlite_server, course_id, request
):
    server, course, name = sqlite_server, f"/v1/courses/{course_id}", f"pupil-of-{course_id}"
    ok(server.admin.put(course, json=COURSE))
    post(server.admin, course, answer(name, "q1", 1))
    with closing(sqlite3.connect(server.folder / "test.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM evidence").fetchall()
        erasure = server.admin.delete(f"{course}/students/{name}")
        assert erasure.status_code == 202
        assert post(server.admin, course, answer("bo", "q1", 1))["accepted"] == 1
        assert refusal(server.admin.get(f"{course}/students/{name}"), 404)
        assert ok(server.admin.get(f"/v1/jobs/{erasure.json()['job']}"))["status"] in ("queued", "running")
    server.result(erasure)
    assert name.encode() not in everything_stored(server, request)


def test_every_table_that_refers_to_students_follows_an_erasure():
    keys = [key for table in whole_schema().sorted_tables for key in table.foreign_keys]
    assert {key.ondelete for key in keys if key.column.table.name == "students"} == {"CASCADE"}
