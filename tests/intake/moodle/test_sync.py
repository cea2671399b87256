"""The sync, through the API, against a stand-in for Moodle."""

import time

import pytest

from tests.data import data_path
from tests.helpers import refusal
from tests.intake.xapi.statements import answered, send
from tests.lms.moodle import CUSTOM_FUNCTIONS, Moodle
from tests.lms.site import Reply, Site
from tests.lms.steps import assert_marks_are_moodles, connect, every, stored_marks, students, sync
from tests.server import ok, segment

REVIEW = "mod_quiz_get_attempt_review"
NEWS = ("attempts_added", "attempts_deleted", "questions_added", "marks_added", "marks_changed")
on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


@pytest.fixture
def moodle():
    with Moodle() as running:
        yield running


def news(report):
    return {name: report[name] for name in NEWS if report[name]}


def questions(server, course):
    return {
        q["id"]: q for q in every(server.admin, f"{course}/questions", "questions") if "(Moodle)" in q["id"]
    }


def map_all(server, course, names):
    mapped = [{"id": name, "items": ["parts"]} for name in names]
    ok(server.admin.post(f"{course}/questions", json={"questions": mapped}))


def first_attempt(moodle, **wanted):
    return next(attempt for attempt, rows in moodle.attempts.items() if wanted.items() <= rows[0].items())


def test_marks_follow_moodle_through_marking_regrades_and_deletion(server, course, moodle):
    first = connect(server, course, moodle)
    assert (first["students"], first["quizzes"], first["attempts_added"], first["problems"]) == (
        20,
        3,
        65,
        [],
    )
    stored, truth = assert_marks_are_moodles(server, course, moodle), moodle.marks()
    assert moodle.most_at_once <= 3

    # Two answers are on one question here exactly if they are in Moodle, random ones included.
    pairs = {(stored[key]["question"], (row["quiz"], row["questionid"])) for key, row in truth.items()}
    assert len(pairs) == len({ours for ours, _ in pairs}) == len({theirs for _, theirs in pairs})
    assert questions(server, course)["week-1 (Moodle)/Q7"]["text"].startswith("1/2 + 1/3 = ___ over ___")

    again = sync(server, course)
    assert news(again) == {}
    assert again["requests"] < first["requests"] / 10

    changed, reviews = moodle.load("truth.csv"), moodle.count(REVIEW)
    report = sync(server, course)
    assert moodle.count(REVIEW) - reviews == len({attempt for attempt, _ in truth} & set(changed))
    assert_marks_are_moodles(server, course, moodle)
    regraded = sum(row["fraction"] != moodle.marks()[key]["fraction"] for key, row in truth.items())
    assert news(report) == {"marks_added": len(moodle.marks()) - len(truth), "marks_changed": regraded}

    for quiz in ("week-2", "week-3"):
        del moodle.attempts[first_attempt(moodle, quiz=quiz)]
    assert sync(server, course)["attempts_deleted"] == 2
    assert_marks_are_moodles(server, course, moodle)

    assert server.admin.delete(f"{course}/moodle").status_code == 204
    assert news(connect(server, course, moodle)) == {}


@on_sqlite
def test_a_quiz_without_news_is_not_listed_but_students_outside_its_groups_are(server, course, moodle):
    moodle.keep_only("week-3")
    moodle.quizzes[0]["groupmode"] = 1
    moodle.users[4]["groups"] = []
    connect(server, course, moodle)
    listings = moodle.listings
    del moodle.attempts[first_attempt(moodle, userid="4")]
    assert news(sync(server, course)) == {"attempts_deleted": 1}
    assert moodle.listings - listings == 1


@on_sqlite
def test_an_edited_question_keeps_its_id_and_mapping_when_attempts_are_regraded(server, course, moodle):
    moodle.keep_only("week-3")
    connect(server, course, moodle)
    map_all(server, course, before := list(questions(server, course)))
    for attempt, rows in moodle.attempts.items():
        rows[0]["text"] = "<p>Now <b>without</b> the typo<script>alert(1)</script></p>"
        moodle.modified[attempt] = int(time.time()) - 5
    assert news(sync(server, course)) == {}
    assert list(questions(server, course)) == before
    assert questions(server, course)["week-3 (Moodle)/Q1"]["text"].startswith("Now without the typo {")
    assert not any(record.get("held") for record in stored_marks(server, course).values())


def test_students_come_move_and_leave_with_moodles_class(server, course, moodle):
    moodle.keep_only("week-3")
    ok(server.admin.put(f"{course}/students/visitor", json={}))
    moodle.users[9]["email"] = moodle.users[8]["email"]  # The two Sam Smiths share a parent's address.
    connect(server, course, moodle)
    known = students(server, course)
    assert known[f"{moodle.url}|5"]["id"] == "jose.nunez@example.invalid"
    assert (known[f"{moodle.url}|4"]["display_name"], known[f"{moodle.url}|4"]["section"]) == (
        "Ada Lovelace",
        "6A",
    )
    assert known[f"{moodle.url}|8"] is not known[f"{moodle.url}|9"]

    ok(server.admin.put(f"{course}/students/s03@example.invalid", json={"display_name": "Shiv"}))
    gone = moodle.users.pop(5)
    moodle.users[4]["groups"] = moodle.users[4]["groups"][1:]
    moodle.users[7]["email"] = gone["email"]  # An address typed into a profile must not open another's marks.
    assert sync(server, course)["left"] == 1
    known = students(server, course, leavers=True)
    assert {student["id"] for student in known.values() if not student["active"]} == {
        "jose.nunez@example.invalid"
    }
    assert known[f"{moodle.url}|7"] is not known[f"{moodle.url}|5"]
    assert (known[f"{moodle.url}|4"]["section"], known["s03@example.invalid"]["display_name"]) == (
        "6B",
        "Shiv",
    )
    assert_marks_are_moodles(server, course, moodle)

    moodle.users[5] = gone
    assert sync(server, course)["joined"] == 1
    assert students(server, course)[f"{moodle.url}|5"]["active"]


def test_an_erased_student_stays_erased_until_a_teacher_admits_them(server, course, moodle):
    moodle.keep_only("week-3")
    connect(server, course, moodle)
    assert server.admin.delete(f"{course}/students/s01@example.invalid").is_success
    reviews = moodle.count(REVIEW)
    assert sync(server, course)["students"] == 19
    assert moodle.count(REVIEW) == reviews
    assert f"{moodle.url}|4" not in students(server, course, leavers=True)
    assert_marks_are_moodles(server, course, moodle, without=[4])

    ok(server.admin.put(f"{course}/students/s01@example.invalid", json={}))
    sync(server, course)
    assert_marks_are_moodles(server, course, moodle)


@on_sqlite
@pytest.mark.parametrize("sync_first", [True, False])
def test_beside_a_real_export_and_a_feed_each_answer_counts_once_with_the_true_mark(
    server, course, moodle, sync_first
):
    moodle.load("truth.csv")
    moodle.keep_only("week-1")
    ok(server.admin.put(course, json={"items": [{"id": "parts"}], "external_ids": [moodle.course_url]}))
    if sync_first:
        connect(server, course, moodle)
    # The file is from before the regrade, and the feed calls every answer wrong.
    file = {"file": data_path("moodle-5.1/exports/week-1-grades-before.csv").read_bytes()}
    options = {"quiz": "week-1", "timezone": "Europe/London", "random_questions": "no"}
    server.result(server.admin.post(f"{course}/imports", files=file, data=options))
    send(server.client_as("feed", course.rpartition("/")[2]), list(feed_statements(moodle)))
    if not sync_first:
        connect(server, course, moodle)
    map_all(server, course, [q["id"] for q in every(server.admin, f"{course}/questions", "questions")])
    assert_marks_are_moodles(server, course, moodle)


def feed_statements(moodle):
    for (attempt, _), row in moodle.marks().items():
        if row["qtype"] in ("multichoice", "truefalse", "numerical", "match"):
            question = f"{moodle.url}/question/question.php?cmid=2&id={row['questionid']}"
            statement = answered(question=question, right=False, course=moodle.course_url)
            del statement["id"]
            sitting = {
                "id": f"{moodle.url}/mod/quiz/attempt.php?attempt={attempt}&cmid=2",
                "definition": {"type": "http://adlnet.gov/expapi/activities/attempt"},
            }
            around = statement["context"]["contextActivities"]
            around["parent"] = [sitting, around["parent"]]
            at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(row["timefinish"])))
            yield statement | {
                "actor": {"account": {"homePage": moodle.url, "name": row["userid"]}},
                "timestamp": at,
            }


@on_sqlite
def test_a_teachers_correction_outlasts_a_regrade(server, course, moodle):
    moodle.keep_only("week-3")
    connect(server, course, moodle)
    (attempt, number), record = next(iter(stored_marks(server, course).items()))
    corrected = {"student": record["student"], "question": record["question"], "score": 0.25}
    ok(server.admin.put(f"{course}/evidence/{segment(record['id'])}", json=corrected))
    moodle.attempts[attempt][number - 1] |= {"fraction": "0.75", "state": "gradedpartial"}
    moodle.modified[attempt] = int(time.time()) - 5
    sync(server, course)
    assert stored_marks(server, course)[attempt, number]["score"] == 0.25


@on_sqlite
def test_tags_categories_and_competencies_propose_the_mapping(server, course, moodle):
    items = [
        {"id": "add-fractions"},
        {"id": "m", "title": "Measures"},
        {"id": "c", "title": "Compare fractions"},
    ]
    ok(server.admin.put(course, json={"items": items}))
    moodle.functions += CUSTOM_FUNCTIONS
    assert connect(server, course, moodle)["problems"] == []
    listed = every(server.admin, f"{course}/suggestions", "questions")
    proposed = {question["question"]: [one["item"] for one in question["suggested"]] for question in listed}
    assert proposed["week-1 (Moodle)/Q7"][0] == "add-fractions"  # a tag, on a cloze question
    assert proposed["week-2 (Moodle)/Q1"][0] == "m"  # a category
    assert "c" in proposed["week-1 (Moodle)/Q4"]  # the quiz's competency


@on_sqlite
def test_a_sync_that_meets_a_busy_server_backs_off_and_resumes(server, course, moodle):
    busy = Reply(status=503, headers={"Retry-After": 7200})
    moodle.interfere = lambda call: moodle.count(REVIEW) > 30 and busy
    ok(server.admin.post("/v1/moodle-sites", json={"url": moodle.url}))
    started = server.admin.put(f"{course}/moodle", json={"url": moodle.course_url, "token": moodle.token})
    assert "is busy" in server.finish(started)["error"]
    state = ok(server.admin.get(f"{course}/moodle"))
    assert "is busy" in state["problem"]
    assert state["due_at"] > time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + 7000))
    kept = len({attempt for attempt, _ in stored_marks(server, course)})
    assert kept >= 22

    def fail_now_and_then(call):
        time.sleep(0.03)
        return call in moodle.calls[5::10] and Reply(status=502, headers={"Retry-After": 0})

    moodle.calls.clear()
    moodle.interfere = fail_now_and_then
    assert sync(server, course)["attempts_added"] == 65 - kept
    assert ok(server.admin.get(f"{course}/moodle"))["problem"] is None
    assert_marks_are_moodles(server, course, moodle)


@on_sqlite
def test_one_unreadable_attempt_is_reported_and_tried_again_while_the_rest_arrive(server, course, moodle):
    moodle.keep_only("week-3")
    broken = str(min(moodle.attempts))
    moodle.interfere = lambda call: call.form.get("attemptid") == broken and Reply("<b>Fatal error</b>")
    report = connect(server, course, moodle)
    assert report["attempts_added"] == 19
    assert "week-3: " in report["problems"][0]
    moodle.interfere = lambda call: None
    assert sync(server, course)["problems"] == []
    assert_marks_are_moodles(server, course, moodle)


@on_sqlite
def test_a_failure_says_what_to_do_and_never_shows_the_token(server, course, moodle):
    moodle.keep_only("week-3")
    connect(server, course, moodle)
    with Site(lambda call: Reply()) as elsewhere:
        for reply, advice in [
            (moodle.error("invalidtoken"), "Get a new one"),
            (moodle.error("nopermissions"), "editing teachers"),
            (Reply(status=303, headers={"Location": elsewhere.url}), "redirect"),
            (Reply(f"<p>{moodle.token}</p>"), "cannot be read"),
        ]:
            moodle.interfere = lambda call, reply=reply: reply
            assert advice in server.finish(server.admin.post(f"{course}/moodle/sync"))["error"]
            assert advice in ok(server.admin.get(f"{course}/moodle"))["problem"]
        assert elsewhere.calls == []
    assert_marks_are_moodles(server, course, moodle)
    assert not any(call.query for call in moodle.calls)
    for path in [server.log, *server.folder.glob("test.db*")]:
        assert moodle.token.encode() not in path.read_bytes(), path


def test_only_a_registered_site_is_called_and_only_with_a_token(server, course, moodle):
    def put(**changes):
        return server.admin.put(
            f"{course}/moodle", json={"url": moodle.course_url, "token": moodle.token} | changes
        )

    assert "not a registered" in refusal(put(), 403)
    site = ok(server.admin.post("/v1/moodle-sites", json={"url": f"{moodle.url}/my/"}))
    assert "not a password" in refusal(put(token="Winter2026!"), 422)
    assert "course's own page" in refusal(put(url=moodle.url), 422)
    assert moodle.calls == []
    assert "expired" in refusal(put(token="0" * 32), 422)
    assert "no such course" in refusal(put(url=f"{moodle.url}/course/view.php?id=9"), 422)
    moodle.functions.remove(REVIEW)
    assert REVIEW in refusal(put(), 502)

    moodle.functions.append(REVIEW)
    moodle.quizzes = []
    server.result(put())
    assert server.admin.delete(f"/v1/moodle-sites/{site['id']}").status_code == 204
    refusal(server.admin.post(f"{course}/moodle/sync"), 404)


@on_sqlite
def test_the_mapping_of_an_uploaded_file_is_proposed_for_the_synced_questions(server, course, moodle):
    moodle.keep_only("week-1")
    file = {"file": data_path("moodle-5.1/exports/week-1-grades-before.csv").read_bytes()}
    options = {"quiz": "Week one", "timezone": "Europe/London", "random_questions": "no"}
    server.result(server.admin.post(f"{course}/imports", files=file, data=options))
    items = dict(zip((1, 2, 3, 4, 5, 6, 7, 9), ["time", "add", "parts", "problems"] * 2, strict=True))
    mapped = [{"id": f"Week one/Q{number}", "items": [item]} for number, item in items.items()]
    ok(server.admin.post(f"{course}/questions", json={"questions": mapped}))
    connect(server, course, moodle)
    listed = {one["question"]: one for one in every(server.admin, f"{course}/suggestions", "questions")}
    assert {n: listed[f"week-1 (Moodle)/Q{n}"]["suggested"][0]["item"] for n in items} == items


@on_sqlite
def test_a_files_random_position_counts_once_though_it_is_mapped_to_another_item(server, course, moodle):
    moodle.keep_only("week-2")
    connect(server, course, moodle)
    file = {"file": data_path("moodle-5.1/exports/week-2-grades.csv").read_bytes()}
    options = {"quiz": "week-2", "timezone": "Europe/London", "random_questions": "no"}
    server.result(server.admin.post(f"{course}/imports", files=file, data=options))
    map_all(server, course, [q["id"] for q in every(server.admin, f"{course}/questions", "questions")])
    ok(server.admin.post(f"{course}/questions", json={"questions": [{"id": "week-2/Q2", "items": ["time"]}]}))
    assert_marks_are_moodles(server, course, moodle)
