"""The schedule, which every server looks at."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sqlalchemy import update

from app.intake.lms.links import start_due
from app.intake.lms.tables import lms_links
from app.kit.db.database import Database
from tests.conftest import COURSE
from tests.lms.moodle import Moodle
from tests.lms.steps import assert_marks_are_moodles, connect
from tests.server import Server, ok

REVIEW = "mod_quiz_get_attempt_review"
MARKS = "student,question,score,maximum,time\nada,q1,1,1,2026-03-02T09:00:00Z\n"


def test_a_due_sync_runs_once_beside_an_import_and_resumes_after_a_crash(postgres):
    course, secret = "/v1/courses/maths", {"MASTERYMAP_SECRET": "s" * 32, "MASTERYMAP_JOB_LEASE_SECONDS": "2"}
    stalled, released = threading.Event(), threading.Event()

    def stall_in_the_second_quiz(call):
        if call.name == REVIEW and moodle.attempts[int(call.form["attemptid"])][0]["quiz"] == "week-2":
            stalled.set()
            released.wait(120)

    with Server(postgres.new_database(), environment=secret) as server, Moodle() as moodle:
        ok(server.admin.put(course, json=COURSE))
        quizzes, moodle.quizzes = moodle.quizzes, []
        connect(server, course, moodle)
        moodle.quizzes, moodle.interfere = quizzes, stall_in_the_second_quiz
        moodle.calls.clear()
        with closing(Database(server.database_url)) as database, ThreadPoolExecutor(4) as replicas:
            start_due(database)
            database.write(lambda connection: connection.execute(update(lms_links).values(due_at=0)))
            list(replicas.map(start_due, [database] * 4))
        assert stalled.wait(120)
        assert server.admin.post(f"{course}/moodle/sync").status_code == 202
        imported = server.result(server.admin.post("/v1/courses/maths/imports", files={"file": MARKS}))
        assert imported["accepted"] == 1
        assert moodle.count("core_webservice_get_site_info") == 1
        assert server.admin.delete(f"{course}/students/ada").is_success

        server.kill()
        moodle.calls.clear()
        released.set()
        server.start()
        started = server.admin.post(f"{course}/moodle/sync")
        assert server.result(started)["attempts_added"] == moodle.count(REVIEW) == 65 - 22
        assert_marks_are_moodles(server, course, moodle)
