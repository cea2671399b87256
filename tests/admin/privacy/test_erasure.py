import subprocess

from tests.conftest import COURSE
from tests.durability.traffic import all_evidence
from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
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
