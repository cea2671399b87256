"""The whole way in a browser that blocks cookies in frames: register, launch, sync, regrade, send scores."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.lms.moodle import CUSTOM_FUNCTIONS
from tests.lms.steps import assert_marks_are_moodles
from tests.server import ADMIN_KEY
from tests.web.browser import PHONE, assert_accessible, chromium, follow, press, visit

ITEMS = "# Fractions\nadd-fractions\ncompare-fractions\n# Measures\nMeasures"


def framed(lms, address):
    return f"{lms.url}/frame?{urlencode({'src': address})}"


def open_activity(browser, lms, user, **options):
    """The tab that opens from the activity's frame, in a browser of this user's own."""
    context = browser.new_context(**options)
    page = context.new_page()
    cookies = {"enableThirdPartyCookieRestriction": True}
    cookies |= {"disableThirdPartyCookieMetadata": True, "disableThirdPartyCookieHeuristics": True}
    context.new_cdp_session(page).send("Network.setCookieControls", cookies)
    page.goto(framed(lms, lms.login_address(user)))
    with context.expect_page() as opened:
        follow(page.frame_locator("iframe"), "Open masterymap")
    return opened.value


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_from_registration_to_the_gradebook(server, lms):
    lms.functions += CUSTOM_FUNCTIONS
    lms.keep_only("week-1")
    with chromium() as browser:
        with visit(browser, server, ADMIN_KEY) as admin:
            follow(admin, "LMS")
            admin.get_by_label("Your LMS's address").fill(lms.url)
            press(admin, "Make a registration address")
            address = admin.locator(".secret").inner_text()
            assert_accessible(admin)
        in_lms = browser.new_page()
        in_lms.goto(framed(lms, lms.registration_address(address)))
        in_lms.evaluate("addEventListener('message', ({data}) => document.title = data.subject)")
        press(in_lms.frame_locator("iframe"), "Back to the LMS")
        expect(in_lms).to_have_title("org.imsglobal.lti.close")

        teacher = open_activity(browser, lms, 3)
        follow(teacher, "Make a course")
        teacher.get_by_label("Typed here").check()
        teacher.get_by_label("Items, one on each line").fill(ITEMS)
        press(teacher, "Create course")
        press(teacher, "Use this course")
        teacher.get_by_label("Moodle token").fill(lms.token)
        course = "/v1" + re.search(r"/courses/[^/]+", teacher.url)[0]
        press(teacher, "Connect")
        expect(teacher.locator("dt:text('New attempts') + dd")).to_have_text("22")
        assert_marks_are_moodles(server, course, lms)
        assert_accessible(teacher)
        follow(teacher, "Map the questions")
        with teacher.expect_navigation():
            press(teacher, "Accept the first suggestions")

        lms.load("truth.csv")
        lms.keep_only("week-1")
        follow(teacher, "LMS")
        press(teacher, "Sync now")
        expect(teacher.locator("dt:text('New marks') + dd")).to_have_text("20")
        assert_marks_are_moodles(server, course, lms)

        follow(teacher, "Preview chapter scores")
        expect(teacher.get_by_text("add those points to the course total")).to_be_visible()
        shown = teacher.get_by_role("row", name="Ada Lovelace").get_by_role("cell").first.inner_text()
        teacher.get_by_role("checkbox", name="Fractions").check()
        press(teacher, "Send to the gradebook")
        expect(teacher.get_by_role("heading", name="The gradebook is up to date")).to_be_visible()
        assert_accessible(teacher)
        grades = lms.grades()["Mastery: Fractions"]
        assert grades["4"] == float(shown)
        assert grades.keys() == {row["userid"] for row in lms.marks().values()}

        expect(open_activity(browser, lms, 3)).to_have_url(server.url + course.removeprefix("/v1"))
        student = open_activity(browser, lms, 4, viewport=PHONE)
        expect(student).to_have_url(f"{server.url}/me")
        expect(student.locator("body")).to_contain_text("Ada")
