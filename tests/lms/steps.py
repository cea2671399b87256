"""What tests of LTI and of the Moodle sync both do."""

import re
from datetime import datetime

from tests.lms.platform import ROLE
from tests.server import ok
from tests.web.browser import submit


def every(client, path, name):
    found, after = [], {}
    while True:
        page = ok(client.get(path, params=after))
        found += page[name]
        if page["next"] is None:
            return found
        after = {"after": page["next"]}


def students(server, course, **query):
    """By every one of their ids."""
    listed = ok(server.admin.get(f"{course}/students", params=query))["students"]
    return {name: student for student in listed for name in (student["id"], *student["aliases"])}


def connect(server, course, moodle):
    """As an admin. Gives the first sync's result."""
    ok(server.admin.post("/v1/moodle-sites", json={"url": moodle.url}))
    return server.result(
        server.admin.put(f"{course}/moodle", json={"url": moodle.course_url, "token": moodle.token})
    )


def sync(server, course):
    return server.result(server.admin.post(f"{course}/moodle/sync"))


def stored_marks(server, course):
    """The sync's records by (attempt, question number). No other record may count."""
    records = every(server.admin, f"{course}/evidence", "evidence")
    assert [record["id"] for record in records if not record["id"].startswith("moodle-")] == []
    return {tuple(map(int, record["id"].split("-")[2:])): record for record in records}


def assert_marks_are_moodles(server, course, moodle, *, without=()):
    """Each stored mark is the one in Moodle's database, to Moodle's rounding, and none is missing."""
    stored, known = stored_marks(server, course), students(server, course, leavers=True)
    truth = {key: row for key, row in moodle.marks().items() if int(row["userid"]) not in without}
    assert stored.keys() == truth.keys()
    for key, row in truth.items():
        record, points = stored[key], float(row["maxmark"])
        assert (
            abs(record["score"] - max(0, float(row["fraction"]))) * points
            <= 0.5 * 10**-moodle.decimals + 1e-6
        )
        assert known[record["student"]] is known[f"{moodle.url}|{row['userid']}"]
        assert datetime.fromisoformat(record["at"]).timestamp() == int(row["timefinish"])
        assert record["points"] == points
    return stored


def link(server, lms, course, teacher=3):
    """A teacher's first launch, in which they choose `course` under a key. Waits for the class list."""
    course_id = course.rpartition("/")[2]
    browser, page = lms.launch(teacher, f"{ROLE}Instructor")
    assert browser.post("/login", data={"key": server.new_key("teacher", course_id)}).status_code == 303
    assert submit(browser, page.url.path, course=course_id).status_code == 303
    server.result(server.admin.post(f"{course}/lti/roster"))


def fetch_roster(server, course):
    """Twice, since the first request may join a job that began before the test's last change."""
    server.finish(server.admin.post(f"{course}/lti/roster"))
    return server.result(server.admin.post(f"{course}/lti/roster"))


def alert(page):
    return re.search(r'role="alert"[^>]*>(.*)', page.text)[1]
