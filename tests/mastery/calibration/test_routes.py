from contextlib import closing
from io import BytesIO

import numpy as np
import pytest

from app.access.callers import COMMAND_LINE
from app.courses.versions import find_course
from app.jobs.work import Job
from app.kit.db.database import Database
from app.mastery.calibration.refit import run_asked
from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.server import ok


def a_class(size=30):
    """q1 is easy and q2 hard, which the defaults cannot know."""
    rng = np.random.default_rng(0)
    return [
        answer(f"s{student}", question, float(rng.random() < chance))
        for student in range(size)
        for question, chance in [("q1", 0.9), ("q2", 0.15), ("q3", 0.5)] * 3
    ]


def standings(client, course):
    paths = (
        f"{course}/students/s{n}/items/{item}" for n in range(30) for item in ("parts", "compare", "add")
    )
    return [ok(client.get(f"{path}/explanation"))["standing"] for path in paths]


def replay(client, course, *records):
    return ok(client.post(f"{course}/replay", json={"evidence": records}))["predictions"]


def test_only_teachers_of_the_course_get_in(server, course, course_id):
    lms, stranger = server.client_as("lms", course_id), server.client_as("teacher", "another")
    for method, path in [
        ("POST", "calibration"),
        ("GET", "calibration"),
        ("GET", "calibration/0"),
        ("POST", "calibration/0/activation"),
        ("POST", "replay"),
    ]:
        refusal(server.anonymous.request(method, f"{course}/{path}"), 401)
        refusal(lms.request(method, f"{course}/{path}"), 403)
        refusal(stranger.request(method, f"{course}/{path}"), 404)


def test_calibrate_list_and_roll_back(server, course, course_id):
    teacher = server.client_as("teacher", course_id)
    post(teacher, course, *a_class())
    uncalibrated = mastery(teacher, course, "s0")

    result = server.result(teacher.post(f"{course}/calibration"))
    assert (result["version"], result["active"], result["automatic"]) == (1, True, False)
    assert (result["students"], result["answers"], result["effect"]["anchored"]) == (30, 270, True)
    assert mastery(teacher, course, "s0") != uncalibrated
    easy, hard = replay(teacher, course, answer("x", "q1", 1), answer("y", "q2", 1))
    assert hard < 0.3 < 0.75 < easy

    listed = ok(teacher.get(f"{course}/calibration"))
    assert (listed["calibration"], listed["active"], listed["next"]) == ("auto", 1, None)
    assert [version["effect"] for version in listed["versions"]] == [result["effect"]]
    figures = ok(teacher.get(f"{course}/calibration/1"))
    assert figures["items"]["parts"]["prior"]["E"] > 0.5 > 0.1 > figures["items"]["compare"]["prior"]["E"]
    assert figures["items"]["parts"]["prerequisite_strength"] is None
    assert figures["items"]["add"]["prerequisite_strength"] >= 0

    calibrated = standings(teacher, course)
    assert ok(teacher.post(f"{course}/calibration/0/activation")) == {"active": 0}
    assert_same_mastery(mastery(teacher, course, "s0"), uncalibrated)
    assert ok(teacher.get(course))["calibration"] == "manual"
    moved = sum(map(str.__ne__, calibrated, standings(teacher, course)))
    assert result["effect"]["moved"] == moved > 0
    refusal(teacher.post(f"{course}/calibration/7/activation"), 404)
    refusal(teacher.get(f"{course}/calibration/7"), 404)
    refusal(teacher.get(f"{course}/calibration/{10**30}"), 422)


def test_a_large_course_is_fitted_in_a_job_and_gives_the_same_figures_as_a_replay(server, course):
    post(server.admin, course, *a_class(120))
    assert server.result(server.admin.post(f"{course}/calibration"))["students"] == 120
    own = [record for record in a_class(120) if record["student"] == "s7"]
    predictions = ok(server.admin.get(f"{course}/students/s7/predictions"))["predictions"]
    (chance,) = (each["p_correct"] for each in predictions if each["question"] == "q2")
    assert replay(server.admin, course, *own, answer("s7", "q2", 1))[-1] == pytest.approx(chance)


def test_a_roll_back_during_the_job_is_respected(server, course, course_id):
    post(server.admin, course, *a_class()[::4])
    assert server.result(server.admin.post(f"{course}/calibration"))["active"]
    post(server.admin, course, *a_class())

    def roll_back(_):
        ok(server.admin.post(f"{course}/calibration/0/activation"))

    with closing(Database(server.database_url)) as database:
        with database.read() as connection:
            row = find_course(connection, course_id).pk
        result = database.write(run_asked(Job(database, COMMAND_LINE, row, {}, BytesIO(), roll_back)))
    assert (result["version"], result["active"]) == (2, False)
    assert ok(server.admin.get(f"{course}/calibration"))["active"] == 0


def test_too_little_evidence_changes_nothing(server, course):
    result = server.result(server.admin.post(f"{course}/calibration"))
    assert (result["version"], result["active"]) == (None, False)
    assert "too few" in result["summary"]


def test_replay_stores_nothing_and_treats_students_as_new(server, course):
    post(server.admin, course, *[answer("ada", "q1", 1)] * 5)
    first, second, rating, unmapped, on_item = replay(
        server.admin,
        course,
        answer("ada", "q1", 0),
        answer("ada", "q1", 0),
        {"student": "bo", "item": "time", "state": "E"},
        answer("bo", "unmapped", 1),
        {"student": "bo", "item": "time", "score": 1},
    )
    assert first == pytest.approx((0.93 + 0.75 + 0.40 + 0.15) / 4)
    assert second < first < on_item
    assert rating is unmapped is None
    assert len(ok(server.admin.get(f"{course}/evidence"))["evidence"]) == 5
    assert replay(server.admin, course) == []


def test_replay_goes_by_time_and_a_sitting_does_not_see_itself(server, course):
    late, early, beside = replay(
        server.admin, course, answer("ada", "q1", 0, 5), answer("ada", "q1", 1, 1), answer("ada", "q1", 1, 1)
    )
    assert late > early == beside


def test_replay_counts_a_resend_once_and_refuses_what_posting_refuses(server, course):
    sent = answer("ada", "q1", 1, id="a")
    first, resent, following = replay(server.admin, course, sent, sent, answer("ada", "q1", 1))
    assert [resent, following] == replay(server.admin, course, sent, answer("ada", "q1", 1))
    assert first == resent
    refusal(server.admin.post(f"{course}/replay", json={"evidence": [sent, sent | {"score": 0}]}), 409)
    unknown = {"student": "ada", "item": "nowhere", "score": 1}
    assert "'nowhere'" in refusal(server.admin.post(f"{course}/replay", json={"evidence": [unknown]}), 422)


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_commands(server, course, course_id):
    post(server.admin, course, *a_class())
    done = server.command("calibrate", course_id)
    assert "Version 1 is now in use" in done.stdout, done.stderr
    assert server.command("calibrations", "activate", course_id, 0).returncode == 0
    _, fitted, defaults = server.command("calibrations", "list", course_id).stdout.splitlines()
    assert "270" in fitted.split()
    assert defaults.split() == ["0", "defaults", "yes"]


def test_too_much_to_replay_is_refused_and_a_part_of_it_is_not(sqlite_server, course_id):
    # A grid is too wide for exact inference, which makes each propagation costly.
    items = [
        {"id": f"{x},{y}", "prerequisites": [f"{x - 1},{y}"] * (x > 0) + [f"{x},{y - 1}"] * (y > 0)}
        for x in range(13)
        for y in range(13)
    ]
    items += [{"id": f"lone {number}"} for number in range(1800)]
    course = f"/v1/courses/{course_id}"
    ok(sqlite_server.admin.put(course, json={"items": items}))
    records = [{"student": f"s{number}", "item": "3,3", "score": 1} for number in range(10_000)]
    reply = sqlite_server.admin.post(f"{course}/replay", json={"evidence": records})
    assert "Send fewer students" in refusal(reply, 413)
    assert len(replay(sqlite_server.admin, course, *records[:3])) == 3
