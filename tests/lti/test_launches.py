"""Launches from a platform that the `lti1p3platform` library runs."""

import base64
import time

import jwt
import pytest

from tests.conftest import COURSE
from tests.helpers import answer, post, refusal
from tests.lms.platform import CLAIM, ROLE, Lms, key_pair
from tests.lms.site import Reply, Site
from tests.lms.steps import alert, fetch_roster, link, students
from tests.server import ok
from tests.web.browser import sign_in, submit

ADA, JOSE, TESS = 4, 5, 3
on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


def page_of(course):
    return course.removeprefix("/v1")


def is_signed_in(browser):
    return "masterymap" in browser.cookies


def test_teachers_reach_their_class_and_students_only_themselves(server, course, lms):
    lms.register()
    assert "not set up" in alert(lms.launch(ADA)[1])
    post(server.admin, course, answer("s01@example.invalid", "q1", 1), answer(f"{lms.url}|{ADA}", "q2", 0))
    link(server, lms, course)
    known = students(server, course)
    assert len({student["id"] for student in known.values()}) == 20
    assert known["s01@example.invalid"] is known[f"{lms.url}|{ADA}"] is known[f"{lms.url}|s01"]

    for teacher, page in (lms.launch(TESS), lms.launch(99, f"{ROLE}Instructor")):
        assert (page.status_code, page.url.path) == (200, page_of(course))
        assert "Ada Lovelace" in page.text
        assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
        assert teacher.get("/platforms").status_code == 403

    student, page = lms.launch(ADA)
    assert (page.status_code, page.url.path) == (200, "/me")
    assert "Ada" in page.text
    assert "Núñez" not in page.text
    for path in ("", "/lms", "/students/jose.nunez@example.invalid"):
        assert student.get(page_of(course) + path).status_code in (403, 404)


@on_sqlite
def test_roles_hold_for_their_own_course_only(server, course, lms):
    link(server, lms.register(), course)
    other = f"{course}-other"
    ok(server.admin.put(other, json=COURSE))
    lms.context = "7"
    link(server, lms, other, teacher=98)
    browser, page = lms.launch(TESS, f"{ROLE}Learner")
    assert page.url.path == "/me"
    assert browser.get(page_of(other)).status_code == 403
    lms.context = "2"
    assert lms.launch(TESS)[0].get(page_of(other)).status_code == 404
    for role in ("http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor", f"{ROLE}Mentor"):
        browser, page = lms.launch(97, role)
        assert (page.status_code, is_signed_in(browser)) == (403, False)


def test_a_first_launch_takes_only_a_free_course_of_the_teachers_own(server, course, course_id, lms):
    teacher, page = lms.register().launch(TESS)
    assert course_id not in page.text
    assert submit(teacher, page.url.path, course=course_id).status_code == 404
    # Someone who is sent the page's address cannot be made to give away their course.
    key = server.new_key("teacher", course_id)
    assert submit(sign_in(server, key), page.url.path, course=course_id).status_code == 404

    assert teacher.post("/login", data={"key": key}).status_code == 303
    assert course_id in teacher.get(page.url.path).text
    assert submit(teacher, page.url.path, course=course_id).status_code == 303
    assert ok(server.admin.get(course))["external_ids"] == [lms.course_url]

    lms.context = "7"
    teacher, page = lms.launch(TESS)
    assert "cannot share" in alert(submit(teacher, page.url.path, course=course_id))


def test_bad_tokens_are_refused(server, course, lms):
    link(server, lms.register(), course)
    now = int(time.time())
    for changes, cause in [
        ({"iat": now - 400, "exp": now - 100}, "expired"),
        ({"iat": now - 4000, "exp": now + 100}, "expired"),
        ({"iat": now + 400, "exp": now + 500}, "future"),
        ({"aud": "another tool", "azp": "another tool"}, "another tool"),
        ({"aud": ["another tool", lms.details()["client_id"]], "azp": "another tool"}, "another tool"),
        ({"iss": "https://elsewhere.example"}, "another LMS"),
        ({f"{CLAIM}deployment_id": "4"}, "deployment"),
        ({f"{CLAIM}target_link_uri": "https://elsewhere.example/"}, "another address"),
        ({f"{CLAIM}message_type": "LtiDeepLinkingRequest"}, "message_type"),
        ({"sub": ""}, "sub"),
    ]:
        lms.changes = changes
        browser, page = lms.launch(TESS)
        assert (page.is_client_error, is_signed_in(browser)) == (True, False)
        assert cause in alert(page)
    lms.changes = {}

    browser = server.client()
    form, earlier = lms.signed_form(browser, TESS), lms.signed_form(browser, TESS)
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    header = {"kid": lms.registration.get_kid()}
    for token, cause in [
        (jwt.encode(claims, key_pair(1)[0], "RS256", header), "not signed"),
        (jwt.encode(claims, None, "none", header), "not signed"),
        (jwt.encode(claims, base64.b64encode(key_pair(0)[1].encode()), "HS256", header), "not signed"),
        ("not.a.token", "not signed"),
        (earlier["id_token"], "another login"),
    ]:
        assert cause in alert(browser.post("/lti/launch", data=form | {"id_token": token}))
    assert "another browser" in alert(server.client().post("/lti/launch", data=form))
    assert not is_signed_in(browser)

    cookies = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    assert browser.post("/lti/launch", data=form).status_code == 303
    assert "used already" in alert(
        server.client().post("/lti/launch", data=form, headers={"Cookie": cookies})
    )


@on_sqlite
def test_the_platforms_keys_may_rotate(server, course, lms):
    link(server, lms.register(), course)
    browser = server.client()
    signed_with_the_old_key = lms.signed_form(browser, TESS)
    lms.use_key(1)
    assert lms.launch(TESS)[1].url.path == page_of(course)
    assert "not signed" in alert(browser.post("/lti/launch", data=signed_with_the_old_key))


def test_only_an_admins_link_registers_a_platform_and_only_once(server, lms):
    browser = server.client()
    assert "not registered" in alert(browser.get(lms.login_address(TESS)))
    assert browser.get(lms.registration_address("/lti/register/guess")).status_code == 403
    address = ok(server.admin.post("/v1/registration-links", json={"sites": [lms.url]}))["url"]
    with Lms(server) as stranger:
        assert browser.get(stranger.registration_address(address)).status_code == 403
        assert lms.calls == stranger.calls == []
        for field in ("issuer", "registration_endpoint", "jwks_uri"):
            lie = lms.recorded("openid-configuration") | {field: stranger.url}
            lms.interfere = lambda call, lie=lie: Reply(lie)
            assert "not registered" in alert(browser.get(lms.registration_address(address)))
        assert stranger.calls == []
    lms.interfere = lambda call: None

    assert "is registered" in browser.get(lms.registration_address(address)).text
    assert lms.registered["redirect_uris"] == [f"{server.url}/lti/launch"]
    assert "used already" in alert(browser.get(lms.registration_address(address)))
    assert "Set up Year 6 Maths" in lms.launch(TESS)[1].text
    assert [set(key) for key in ok(browser.get("/lti/jwks"))["keys"]] == [
        {"kty", "n", "e", "kid", "alg", "use"}
    ]
    assert b'"dq"' not in b"".join(path.read_bytes() for path in server.folder.glob("test.db*"))


def test_removing_a_platform_ends_its_launches_and_keeps_the_course(server, course, lms):
    lms.members.append({"user_id": "99", "roles": ["Instructor"]})
    link(server, lms.register(), course)
    owner, colleague = lms.launch(TESS)[0], lms.launch(99, f"{ROLE}Instructor")[0]
    refusal(server.admin.post("/v1/platforms", json=lms.details()), 409)
    assert server.admin.delete(f"/v1/platforms/{lms.id}").status_code == 204
    assert server.client().get(lms.login_address(TESS)).status_code == 403
    refusal(server.admin.get(f"{course}/lti"), 404)
    assert [browser.get(page_of(course)).status_code for browser in (owner, colleague)] == [200, 404]
    assert len(students(server, course)) == 60


def test_after_a_course_is_deleted_the_next_launch_chooses_again(server, course, lms):
    link(server, lms.register(), course)
    assert server.admin.delete(course).is_success
    assert "not set up" in alert(lms.launch(ADA)[1])
    assert "Set up Year 6 Maths" in lms.launch(TESS)[1].text


@on_sqlite
def test_leavers_keep_their_evidence_and_teachers_lose_their_role(server, course, lms):
    lms.members += [{"user_id": "99", "roles": ["Instructor"]}, {"user_id": "98", "roles": ["Learner"]}]
    link(server, lms.register(), course)
    # Moodle lists a non-editing teacher as a learner, and launches them as an instructor.
    colleague, helper = lms.launch(99)[0], lms.launch(98, f"{ROLE}Instructor")[0]
    post(server.admin, course, answer(f"{lms.url}|{JOSE}", "q1", 1))
    lms.members = [member for member in lms.members if member["user_id"] not in ("99", str(JOSE))]
    next(member for member in lms.members if member["user_id"] == str(ADA))["status"] = "Inactive"
    assert fetch_roster(server, course)["students"] == 18
    left = {s["id"] for s in students(server, course, leavers=True).values() if not s["active"]}
    assert left == {"jose.nunez@example.invalid", "s01@example.invalid", f"{lms.url}|98"}
    assert len(ok(server.admin.get(f"{course}/evidence"))["evidence"]) == 1
    assert [browser.get(page_of(course)).status_code for browser in (colleague, helper)] == [404, 200]


@on_sqlite
def test_a_class_list_that_leads_elsewhere_changes_nothing(server, course, lms):
    link(server, lms.register(), course)
    with Site(lambda call: Reply()) as elsewhere:
        lms.next_page_at = elsewhere.url
        assert "not registered" in server.finish(server.admin.post(f"{course}/lti/roster"))["error"]
        assert elsewhere.calls == []
    assert len(students(server, course)) == 60


@on_sqlite
def test_an_erased_student_comes_back_by_neither_launch_nor_roster(server, course, lms):
    link(server, lms.register(), course)
    assert server.admin.delete(f"{course}/students/s01@example.invalid").is_success
    assert "no record of you" in alert(lms.launch(ADA)[1])
    assert fetch_roster(server, course)["students"] == 19


@on_sqlite
def test_canvas_gives_its_own_ids_and_sections_and_limits_a_teacher(server, course, lms):
    def custom(user, sections, limited=False):
        values = {"canvas_user_id": user, "canvas_sections": sections, "canvas_own_sections_only": limited}
        return {f"{CLAIM}custom": values}

    post(server.admin, course, answer("4101", "q1", 1))  # as Canvas's quiz report names her
    for member in lms.members:
        is_ada = member["user_id"] == str(ADA)
        member["message"] = [custom("4101", '["6A"]') if is_ada else custom("$Canvas.user.id", "$com.x")]
    lms.changes = custom(4100, '["6A"]')
    link(server, lms.register(), course)
    assert next(call.query for call in lms.calls if call.path.endswith("memberships")) == {"rlid": "3"}
    known = students(server, course)
    assert (known[f"{lms.url}|{ADA}"]["id"], known["4101"]["section"]) == ("4101", "6A")
    assert "$Canvas.user.id" not in known

    lms.changes = custom(4199, '["6A"]', limited=True)
    page = lms.launch(99, f"{ROLE}Instructor")[1]
    assert ("Ada Lovelace" in page.text, "Núñez" in page.text) == (True, False)


@on_sqlite
def test_a_teacher_connects_only_a_moodle_course_that_they_teach(server, course, course_id, lms):
    link(server, lms.register(), course)
    lms.quizzes = []
    form = {"url": lms.course_url, "token": lms.token}
    by_key = server.client_as("teacher", course_id).put(f"{course}/moodle", json=form)
    assert "does not list you" in refusal(by_key, 403)
    stranger = lms.launch(99, f"{ROLE}Instructor")[0]
    assert "does not list you" in alert(submit(stranger, f"{page_of(course)}/lms/moodle", **form))
    assert submit(lms.launch(TESS)[0], f"{page_of(course)}/lms/moodle", **form).status_code == 303
    assert server.result(server.admin.post(f"{course}/moodle/sync"))["students"] == 20
