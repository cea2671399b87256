import time
from datetime import UTC, datetime, timedelta

from tests.helpers import answer, post, refusal
from tests.server import ok


def token_for(client, course, student, **body):
    made = client.post(f"{course}/students/{student}/tokens", json=body or None)
    assert made.status_code == 201, made.text
    return made.json()


def test_a_token_reads_its_student_under_any_id_and_nobody_else(server, course, course_id):
    lms = server.client_as("lms", course_id)
    post(lms, course, answer("ada", "q1", 1), answer("bo", "q1", 0))
    made = token_for(lms, course, "ada")
    assert (
        timedelta(hours=11)
        < datetime.fromisoformat(made["expires"]) - datetime.now(UTC)
        <= timedelta(hours=12)
    )
    ada = server.client(made["key"])
    ok(server.admin.post(f"{course}/students/17/aliases", json={"aliases": ["ada"]}))
    for name in ("ada", "17"):
        assert ok(ada.get(f"{course}/students/{name}/mastery"))["items"]["parts"]["evidence"] == 1
    hidden, missing = (refusal(ada.post(f"{course}/students/{name}/next"), 404) for name in ("bo", "zo"))
    assert hidden.replace("bo", "zo") == missing
    assert refusal(ada.post(f"{course}/evidence", json={"evidence": [answer("ada", "q1", 1)]}), 403)
    ok(server.admin.delete(f"{course}/students/17/aliases/ada"))
    assert refusal(ada.get(f"{course}/students/17/mastery"), 404)


def test_a_new_student_can_be_placed_with_a_token(server, course):
    newcomer = server.client(token_for(server.admin, course, "cy")["key"])
    assert ok(newcomer.post(f"{course}/students/cy/next"))["question"]


def test_a_token_and_its_sign_in_end_with_its_time_its_maker_its_student_or_a_withdrawal(
    server, course, course_id
):
    def ends_with(ending, **body):
        key = ok(server.admin.post("/v1/keys", json={"name": "Quiz", "role": "lms", "courses": [course_id]}))
        secret = token_for(server.client(key["key"]), course, "ada", **body)["key"]
        api, browser = server.client(secret), server.client()
        if not body:
            assert api.get(f"{course}/students/ada/mastery").status_code == 200
            assert browser.get(f"/enter/{secret}").headers["location"] == "/me"
            assert browser.get("/account").status_code == 403
        ending(key["id"])
        assert refusal(api.get(f"{course}/students/ada/mastery"), 401)
        assert browser.get("/account").headers["location"].startswith("/login")
        assert browser.get(f"/enter/{secret}").status_code == 404

    ends_with(lambda key: time.sleep(0.01), hours=1e-6)
    ends_with(lambda key: ok(server.admin.delete(f"/v1/keys/{key}")))
    ends_with(lambda key: ok(server.admin.put(f"/v1/keys/{key}/courses", json=[])))
    ends_with(lambda key: ok(server.admin.delete(f"{course}/students/ada/tokens")))
    ends_with(lambda key: ok(server.admin.delete(f"{course}/students/ada")))
