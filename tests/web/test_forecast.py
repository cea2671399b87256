"""From last year's final marks to this year's forecast, on a phone."""

from playwright.sync_api import expect

from tests.grades.forecast.school import FIELDS, last_year, load, mark_sheet, post, this_year
from tests.server import ok
from tests.web.browser import PHONE, assert_accessible, follow, press, upload, visit


def test_a_teacher_sets_up_a_forecast_and_it_follows_the_quizzes(sqlite_server, browser, course_id):
    admin, past, year = sqlite_server.admin, f"{course_id}-past", this_year()
    load(admin, past, last_year(), title="Last year")
    load(admin, course_id, year, until=year.end_of(4))
    ok(admin.put(f"/v1/courses/{course_id}/students/new", json={"display_name": "Nell New"}))
    with visit(
        browser, sqlite_server, sqlite_server.new_key("teacher", course_id, past), viewport=PHONE
    ) as page:
        page.goto(f"/courses/{course_id}")
        follow(page, "Forecast")
        expect(page.locator("main")).to_contain_text("There is no earlier year")
        expect(page.locator(".outlooks")).to_have_count(0)

        follow(page, "Last year")
        upload(page, "CSV or a spreadsheet", mark_sheet(last_year()) + "Average,58\n")
        page.get_by_label("Bands, best first").fill(FIELDS["bands"])
        press(page, "Preview")
        expect(page.locator(".outcome")).to_contain_text("40 final marks")
        assert ok(admin.get(f"/v1/courses/{past}/final-marks"))["final_marks"] == []
        assert_accessible(page)
        press(page, "Store the marks")
        expect(page.locator(".outcome")).to_contain_text("are stored")

        page.goto(f"/courses/{course_id}/forecast")
        page.get_by_label("Last year").check()
        press(page, "Learn from these")
        expect(page.get_by_role("heading", name="40 students, the most at risk first")).to_be_visible()
        found = ok(admin.get(f"/v1/courses/{course_id}/forecast"))
        ranked = sorted(found["students"], key=lambda each: -each["risk"])
        first = page.locator(".outlooks > li").first
        expect(first.locator(".who a")).to_have_text(ranked[0]["student"])
        expect(first.locator(".band strong")).to_have_text(ranked[0]["band"])
        expect(first.locator(".why")).to_contain_text(ranked[0]["reasons"][0]["chapter"])
        for method, name in (("forecast", "This forecast"), ("last_quiz_band", "The band of the last quiz")):
            accuracy = found["basis"]["accuracy"][method]["accuracy"]
            expect(page.get_by_role("row", name=name)).to_contain_text(f"{accuracy:.1%}")
        expect(page.locator("main")).to_contain_text("no forecast: Nell New")
        assert_accessible(page)

        moment = "2025-10-03T09:00:00Z"
        post(
            admin,
            course_id,
            ({"student": "new", "question": q, "score": 0, "at": moment} for q in year.questions[:48]),
        )
        page.goto(f"/courses/{course_id}/forecast")
        expect(first.locator(".who a")).to_have_text("Nell New")

        press(page, "Stop forecasting")
        expect(page.locator("main")).to_contain_text("There is no earlier year")
