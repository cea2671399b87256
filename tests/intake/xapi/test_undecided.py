"""A key with one course and no `external_ids`, on a site with several LMS courses."""

import pytest

from tests.conftest import COURSE
from tests.intake.xapi.statements import answered, send, stored, voiding
from tests.server import ADMIN_KEY, ok
from tests.web.browser import sign_in, submit


@pytest.fixture
def site(server, course, course_id):
    """Sends one answer for each (student, LMS course) pair, and gives the statements."""
    lms = server.client_as("lms", course_id)

    def post(*pairs, body=None):
        body = body or [answered(student, course=f"{course_id}/{name}") for student, name in pairs]
        send(lms, body)
        return body

    return post


def students(server, course):
    listed = {student["id"] for student in ok(server.admin.get(f"{course}/students"))["students"]}
    assert listed == {record["student"] for record in stored(server, course)}
    return {name.partition("@")[0] for name in listed}


def waiting(server, course_id):
    entries = ok(server.admin.get("/v1/lms-courses"))["lms_courses"]
    return {e["lms_course"].partition("/")[2]: e["answers"] for e in entries if e["course"] == course_id}


def test_a_second_lms_course_waits_unseen_until_it_is_tied(server, course, course_id, site):
    site(("ada", "maths"))
    _, mistake, _ = site(("bo", "art"), ("cy", "art"), ("di", "maths"))
    site(body=[voiding(mistake), answered("eve", course=f"{course_id}/art", result={"score": {"raw": "x"}})])
    assert students(server, course) == {"ada", "di"}
    assert "@example.org" not in server.client_as("teacher", course_id).get(f"{course}/inbox").text
    assert waiting(server, course_id) == {"maths": 0, "art": 1}

    ok(server.admin.put(f"{course}-art", json=COURSE | {"external_ids": [f"{course_id}/art"]}))
    assert (students(server, course), students(server, f"{course}-art")) == ({"ada", "di"}, {"bo"})
    assert waiting(server, course_id) == {}


def test_choosing_the_later_one_takes_the_first_out_and_loses_nothing(server, course, course_id, site):
    site(("ada", "art"))
    before = stored(server, course)
    site(("bo", "maths"))
    ok(server.admin.put(course, json=COURSE | {"external_ids": [f"{course_id}/maths"]}))
    assert (students(server, course), waiting(server, course_id)) == ({"bo"}, {"art": 1})
    ok(server.admin.post(f"{course}/lms-courses", json={"tie": [f"{course_id}/art"]}))
    assert students(server, course) == {"ada", "bo"}
    assert before[0] in stored(server, course)


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_waiting_answers_are_exported_and_erased(server, course_id, site, tmp_path):
    site(("ada", "art"), (f"zed-{course_id}", "maths"))
    student = f"zed-{course_id}@example.org"
    export = ok(server.admin.get(f"/v1/students/{student}/export"))
    assert (export["courses"], [one["lms_course"] for one in export["waiting"]]) == (
        [],
        [f"{course_id}/maths"],
    )
    assert server.command("students", "export", student, tmp_path / "zed.html").returncode == 0
    assert export["waiting"][0]["question"] in (tmp_path / "zed.html").read_text().replace("&amp;", "&")
    assert server.command("students", "erase", student, "--yes").returncode == 0
    assert server.admin.get(f"/v1/students/{student}/export").status_code == 404


def test_two_that_come_together_both_wait_and_the_page_decides(server, course, course_id, site):
    site(("ada", "art"), ("bo", "maths"), (f"zed-{course_id}", "maths"))
    assert students(server, course) == set()
    ok(server.admin.delete(f"/v1/students/zed-{course_id}@example.org"))
    admin = sign_in(server, ADMIN_KEY)
    assert f"{course_id}/art" in admin.get("/feeds").text
    assert 'href="/feeds"' in admin.get("/").text
    names = [f"{course_id}/art", f"{course_id}/maths"]
    assert submit(
        admin, f"/courses/{course_id}/feeds", lms_course=names, choice=["discard", "tie"]
    ).is_redirect
    site(("cy", "art"), ("di", "maths"))
    assert (students(server, course), waiting(server, course_id)) == ({"bo", "di"}, {})
