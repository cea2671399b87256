import re

import pytest
from sqlalchemy import select

from app.access.tables import keys
from app.kit.db.database import Database
from tests.conftest import COURSE
from tests.helpers import answer, post, refusal
from tests.server import Server, ok


def test_no_key_or_a_wrong_one_is_401_before_the_body_is_read(server, course):
    for client in (server.anonymous, server.client("wrong")):
        response = client.post(f"{course}/evidence", content=b"{not json")
        assert "key" in refusal(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"


def test_the_course_list_is_checked_before_the_role(server, course, course_id):
    assert refusal(server.client_as("lms", course_id).get(f"{course}/mastery"), 403)
    outsider = server.client_as("lms", "another")
    hidden = refusal(outsider.get(f"{course}/mastery"), 404)
    missing = refusal(outsider.get("/v1/courses/absent/mastery"), 404)
    assert hidden.replace(course_id, "absent") == missing


def test_a_teacher_creates_a_course_and_cannot_take_anothers(server, course, course_id):
    teacher = server.client_as("teacher")
    assert teacher.put(f"{course}-new", json=COURSE).status_code == 201
    assert teacher.put(f"{course}-new", json=COURSE).status_code == 200
    assert refusal(teacher.put(course, json=COURSE), 404)
    assert [listed["id"] for listed in ok(teacher.get("/v1/courses"))["courses"]] == [f"{course_id}-new"]


def test_an_lms_key_posts_and_reads_one_student_but_does_not_edit(server, course, course_id):
    lms = server.client_as("lms", course_id)
    post(lms, course, answer("ada", "q1", 1))
    assert lms.get(f"{course}/students/ada/mastery").status_code == 200
    assert lms.get(course).status_code == 200
    assert refusal(lms.put(course, json=COURSE), 403)
    assert refusal(lms.put(f"{course}-new", json=COURSE), 404)
    assert refusal(lms.get(f"{course}/evidence"), 403)


@pytest.mark.parametrize("role", ["teacher", "lms"])
def test_only_an_admin_manages_keys(server, role):
    assert refusal(server.client_as(role).post("/v1/keys", json={"name": "mine", "role": "admin"}), 403)


def test_a_key_is_stored_hashed_and_ends_when_revoked(server, course, course_id):
    created = server.admin.post("/v1/keys", json={"name": "Moodle", "role": "lms", "courses": [course_id]})
    assert created.status_code == 201
    key = created.json()
    database = Database(server.database_url)
    with database.read() as connection:
        assert key["key"] not in repr(connection.execute(select(keys)).all())
    database.close()
    client = server.client(key["key"])
    assert client.get(course).status_code == 200
    ok(server.admin.put(f"/v1/keys/{key['id']}/courses", json=[]))
    assert refusal(client.get(course), 404)
    assert server.admin.delete(f"/v1/keys/{key['id']}").status_code == 204
    assert refusal(client.get(course), 401)
    assert refusal(server.admin.delete(f"/v1/keys/{key['id']}"), 404)


def test_deleting_a_course_ends_every_right_to_its_id(server, course, course_id):
    former = server.client_as("teacher", course_id)
    ok(former.delete(course))
    ok(server.client_as("teacher").put(course, json=COURSE))
    assert refusal(former.get(course), 404)


def test_the_audit_log_names_the_key_and_never_the_student(server, course, course_id):
    lms = server.client_as("lms", course_id)
    post(lms, course, answer("ada", "q1", 1, id="a"))
    ok(lms.delete(f"{course}/evidence/a"))
    entries = ok(server.admin.get("/v1/audit", params={"course": course_id}))["entries"]
    assert [(entry["key_name"], entry["action"]) for entry in entries] == [
        ("lms", "evidence.void"),
        ("lms", "evidence.add"),
        ("Admin", "course.create"),
    ]
    assert "ada" not in repr([entry["detail"] for entry in entries])


def test_the_first_start_prints_an_admin_key_once_and_a_configured_one_can_be_changed():
    with Server(environment={"MASTERYMAP_ADMIN_KEY": ""}) as server:
        (printed,) = re.findall(r"mm_\S+", server.log.read_text())
        assert server.client(printed).get("/v1/keys").status_code == 200
        for configured in ("first-admin-key", "second-admin-key"):
            server.stop()
            server.environment["MASTERYMAP_ADMIN_KEY"] = configured
            server.start()
            assert server.client(configured).get("/v1/keys").status_code == 200
        assert server.client("first-admin-key").get("/v1/keys").status_code == 401
        assert re.findall(r"mm_\S+", server.log.read_text()) == [printed]


def test_the_command_makes_a_key_that_works(sqlite_server, course_id):
    made = sqlite_server.command("keys", "create", "Ms Day", "--role", "teacher", "--course", course_id)
    assert (
        sqlite_server.client(made.stdout.strip()).put(f"/v1/courses/{course_id}", json=COURSE).status_code
        == 201
    )
    refused = sqlite_server.command("keys", "create", "Ms Day", "--role", "teacher", "--course", "no spaces")
    assert refused.returncode == 1
    assert refused.stderr.startswith("error: courses[0]")


def test_a_listed_id_holds_only_if_an_admin_or_one_of_its_keys_creates_the_course(server, course_id):
    for maker, holds in (("admin", True), ("listed", True), ("stranger", False)):
        path = f"/v1/courses/{course_id}-{maker}"
        lms = server.client_as("lms", f"{course_id}-{maker}")
        teacher = server.client_as("teacher", *[f"{course_id}-{maker}"] * (maker == "listed"))
        assert (server.admin if maker == "admin" else teacher).put(path, json=COURSE).status_code == 201
        assert lms.get(path).status_code == (200 if holds else 404)


def test_a_feed_learns_nothing_from_its_own_post(server, course, course_id):
    feed, body = server.client_as("feed", course_id), {"evidence": [answer("ada", "q1", 1)]}
    assert refusal(feed.post(f"{course}/evidence?mastery=true", json=body), 403)
    assert ok(feed.post(f"{course}/evidence", json=body)) == {"accepted": 1, "duplicates": 0, "held": 0}
    assert server.client().post("/login", data={"key": server.new_key("feed")}).status_code == 403


@pytest.mark.parametrize(("role", "sections"), [("lms", ["9A"]), ("admin", ["9A"]), ("teacher", [])])
def test_a_list_of_sections_that_would_mislead_is_refused(sqlite_server, role, sections):
    wanted = {"name": "Kim", "role": role, "sections": sections}
    assert "sections" in refusal(sqlite_server.admin.post("/v1/keys", json=wanted), 422)
