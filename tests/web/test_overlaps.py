"""A file that meets an earlier import, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.evidence.sources import moodle_report
from tests.server import ok
from tests.web.browser import PHONE, assert_accessible, press
from tests.web.test_uploads import api, choose, page, says, store, stored

__all__ = ["api", "page"]


@pytest.mark.parametrize("viewport", [PHONE], ids=["phone"])
def test_an_older_file_under_another_name_with_a_conflict(sqlite_server, api, page):
    def report(first, last):
        return moodle_report(("ada@x.org", 14, [first, 1, 1, 1]), ("bo@x.org", 20, [1, 1, 1, last])).encode()

    for data in (report(0, 0), report(1, 0)):
        options = {"quiz": "Week 1", "timezone": "Europe/London"}
        sqlite_server.result(sqlite_server.admin.post(f"{api}/imports", files={"file": data}, data=options))
    last = {"student": "bo@x.org", "question": "Week 1/Q4", "score": 0.5}
    (wrong,) = (record for record in stored(sqlite_server, api) if record["score"] == 0)
    ok(sqlite_server.admin.put(f"{api}/evidence/{wrong['id']}", json=last))

    choose(page, "Results file", "week 1.csv", report(0, 1))
    press(page, "Preview")
    page.get_by_label("Random questions").fill("no")
    press(page, "Continue")
    for prompt, value in (("Is it the same one?", "same"), ("an older download?", "same,newer")):
        says(page, prompt)
        page.get_by_label("Answers that the course has already").select_option(value)
        press(page, "Continue")
    expect(page.get_by_role("row", name="Week 1/Q4 100% 50% A teacher corrected it")).to_be_visible()
    assert_accessible(page)
    store(page)
    assert sorted(record["score"] for record in stored(sqlite_server, api)) == [0, 0.5, *[1] * 6]
