"""A new teacher's first hour, in Chromium."""

import csv
import re

from playwright.sync_api import expect

from tests.helpers import mastered, mastery
from tests.web.browser import assert_accessible, follow, press, upload, visit
from tests.web.school import moodle_quiz, pupils, roster

SHEET = """Topic;Title;Depends on;Unit
equivalent;Equivalent fractions;;Fractions
add;Add fractions;equivalent;Fractions
multiply;Multiply fractions;equivalent;Fractions
percent;Percentages;multiply;Ratio
ratio;Share in a ratio;;Ratio
"""
QUIZZES = {"week-1": ["equivalent"] * 3 + ["add"] * 2, "week-2": ["add"] * 2 + ["multiply"] * 3}


def upload_quiz(page, name, text):
    upload(page, "Results file", text, f"{name}.csv")
    press(page, "Preview")
    expect(page.get_by_label("Quiz name")).to_have_value(name)
    expect(page.get_by_label("Time zone")).to_have_value("Europe/London")
    if name == "week-1":  # From then on the course remembers the answers.
        page.get_by_label("Random questions").fill("no")
        press(page, "Continue")
    expect(page.locator(".outcome")).to_contain_text("450 answers will count once")
    expect(page.locator(".outcome")).to_contain_text("nothing is stored yet")
    press(page, "Import")
    expect(page.locator(".outcome")).to_contain_text("The results are in")


def test_from_a_key_to_the_evidence_behind_a_figure(server, browser, course_id):
    listed, api = pupils(), f"/v1/courses/{course_id}"
    with visit(browser, server, server.new_key("teacher")) as page:
        follow(page, "New course")
        page.get_by_role("textbox", name="Title", exact=True).fill(course_id.upper())
        upload(page, "Course file", SHEET)
        press(page, "Preview")
        press(page, "Create course")
        expect(page.get_by_role("heading", name="What to do first")).to_be_visible()

        follow(page, "Add your class")
        upload(page, "Roster file", roster(listed))
        press(page, "Preview roster")
        expect(page.locator(".outcome .facts")).to_contain_text("New students90")
        assert server.admin.get(f"{api}/students").json()["students"] == []
        press(page, "Add students")
        expect(page.locator(".outcome")).to_contain_text("The roster is in")

        follow(page, "Results")
        for day, (name, items) in enumerate(QUIZZES.items(), 2):
            upload_quiz(page, name, moodle_quiz(listed, items, day=day, gap=("8B", "add")))
        assert_accessible(page)

        follow(page, "Map the questions")
        for name, items in QUIZZES.items():
            for number, item in enumerate(items, 1):
                page.get_by_label(f"Item for {name}/Q{number}").select_option(item)
        press(page, "Save map")
        expect(page.get_by_role("link", name="Waiting (0)")).to_be_visible()

        follow(page, "Class")
        expect(page.locator(".heat tbody tr")).to_have_count(90)
        page.locator("#filters").get_by_label("Section").select_option("8B")
        press(page, "Apply")
        expect(page.locator(".heat tbody tr")).to_have_count(30)
        first = server.admin.get(f"{api}/reteach", params={"section": "8B"}).json()["items"][0]
        assert (first["item"], first["weak"] > 20) == ("add", True)
        expect(page.locator("#reteach li").first).to_contain_text(
            f"Add fractionsabout {round(first['lacking'])} of 30"
        )
        # Nobody has answered on ratio, so nobody may look weak on it.
        assert page.locator(".heat tbody td:last-child").all_text_contents() == [""] * 30

        with page.expect_download() as download:
            follow(page, "Download CSV")
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
        assert len(rows) == 30 * 5

        pupil = next(pupil for pupil in listed if pupil.section == "8B")
        name, chance = f"{pupil.first} {pupil.last}", mastered(mastery(server.admin, api, pupil.email)["add"])
        (row,) = [row for row in rows if (row["student"], row["item"]) == (pupil.email, "add")]
        assert float(row["E"]) + float(row["F"]) == chance
        cell = page.locator(".heat tbody tr", has_text=name).locator("td").nth(2)
        shown = cell.text_content()
        assert abs(int(shown) - 100 * chance) < 1

        follow(page, name)
        page.locator("#map").get_by_role("link", name=re.compile("Add fractions")).click()
        expect(page.locator(".big")).to_have_text(f"{shown}%")
        asked = page.locator("#records li strong:not(.result)").all_text_contents()
        assert sorted(asked) == ["week-1/Q4", "week-1/Q5", "week-2/Q1", "week-2/Q2"]
        steps = page.locator(".sum td").all_text_contents()
        *parts, total = (float(text.replace("−", "-").rstrip("%")) for text in steps)
        assert round(sum(parts), 1) == total == round(100 * chance, 1)

        press(page, "Sign out")
        expect(page.get_by_role("status")).to_have_text("You are signed out.")
        page.goto(f"/courses/{course_id}")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
