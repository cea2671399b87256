import pytest
from playwright.sync_api import expect

from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok
from tests.web.browser import assert_accessible, press, visit


@pytest.fixture
def page(sqlite_server, browser, course_id):
    with visit(browser, sqlite_server, sqlite_server.new_key("teacher", course_id)) as opened:
        yield opened


def test_the_page_says_what_changed_and_a_roll_back_can_be_undone(sqlite_server, page, course_id):
    api = f"/v1/courses/{course_id}"
    ok(sqlite_server.admin.put(api, json=COURSE))
    page.goto(f"/courses/{course_id}/calibration")
    expect(page.get_by_role("heading", name="This course calibrates itself")).to_be_visible()
    expect(page.get_by_role("button", name="Calibrate now")).to_have_count(0)
    marks = [answer(f"s{n}", "q1", score) for n in range(20) for score in (1, 1, n % 2)]
    post(sqlite_server.admin, api, *marks, *(answer(f"s{n}", "q2", int(n % 5 == 0)) for n in range(20)))
    effect = sqlite_server.result(sqlite_server.admin.post(f"{api}/calibration"))["effect"]
    page.reload()
    expect(page.get_by_text(f"It moved {effect['moved']} of 40 standings")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="The class is weaker on")).to_have_count(1)
    assert_accessible(page)

    press(page, "Go back to these")
    expect(page.get_by_role("heading", name="This course does not calibrate itself")).to_be_visible()
    press(page, "Calibrate now")
    expect(page.get_by_role("heading", name="Version 2")).to_be_visible()
    press(page, "Calibrate by itself again")
    expect(page.get_by_role("heading", name="This course calibrates itself")).to_be_visible()
    assert ok(sqlite_server.admin.get(api))["calibration"] == "auto"
