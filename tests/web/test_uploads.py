"""From an uploaded sheet to the heat map, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.data import ROOT, data_path, read_rows
from tests.formats.test_sheet import workbook
from tests.server import ok
from tests.web.browser import DESKTOP, PHONE, assert_accessible, follow, press, visit

MISREAD = ROOT / "tests/samples/misread"
WIDTHS = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture
def api(sqlite_server, course_id):
    items = [{"id": "fractions", "title": "Fractions"}, {"id": "ratio", "title": "Ratio"}]
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json={"items": items}))
    return f"/v1/courses/{course_id}"


@pytest.fixture
def page(sqlite_server, browser, api, course_id, viewport):
    with visit(
        browser, sqlite_server, sqlite_server.new_key("teacher", course_id), viewport=viewport
    ) as page:
        page.goto(f"/courses/{course_id}/results")
        yield page


def choose(page, label, name, data):
    page.get_by_label(label).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    )


def says(page, text):
    expect(page.locator(".outcome")).to_contain_text(text)


def store(page):
    press(page, "Import")
    says(page, "The results are in")


def stored(server, api):
    return ok(server.admin.get(f"{api}/evidence", params={"limit": 1000}))["evidence"]


def heat_map(page, server, api):
    """Each student's chance of having mastered each item, once the page is seen to show just that."""
    follow(page, "Class")
    students = ok(server.admin.get(f"{api}/students"))["students"]
    expect(page.locator(".heat tbody tr")).to_have_count(len(students))
    assert_accessible(page)
    figures = {s["student"]: s["items"] for s in ok(server.admin.get(f"{api}/mastery"))["students"]}
    for student in students:
        expect(page.locator(".heat tbody")).to_contain_text(student["display_name"] or student["id"])
    return {
        name: {item: cell["E"] + cell["F"] for item, cell in items.items()} for name, items in figures.items()
    }


def mark_book(ada, bo):
    rows = [
        ["Year 8 maths: autumn tests"],
        [],
        ["Class", "Surname", "Forename", "Fractions", "Ratio", "Merits", "Total"],
        [None, "Out of", None, 20, 10, None, 30],
        ["8a", "Quill", "Ada", *ada, 3, None],
        [None, "Voss", "Bo", *bo, 7, None],
        [None, "Park", "Cy", "abs", 5, 1, None],
        [None, "Average", None, 11, 5, 3.7, 16],
    ]
    return workbook(
        {"Marks": rows, "Notes": [["Resits in June"]]}, merged=["A1:G1", "A5:A7"], formats=[("D5", "0%")]
    )


@WIDTHS
def test_a_messy_workbook_and_next_weeks(sqlite_server, api, page):
    roster = b"Email,Name,Class\nada@x.org,Ada Quill,8A\nbo@x.org,Bo Voss,8A\n"
    ok(sqlite_server.admin.post(f"{api}/roster", files={"file": roster}))
    choose(page, "Results file", "autumn.xlsx", mark_book([0.95, 1], [2, 10]))
    press(page, "Preview")
    says(page, "Check the menus in yellow")
    assert_accessible(page)
    page.get_by_label("Role of the column Merits").select_option(label="Ignored")
    press(page, "Continue")
    says(page, "New to the course: Cy Park")
    says(page, "Matched to the roster by name: Ada Quill (ada@x.org), Bo Voss (bo@x.org)")
    says(page, "Ada Quill, ratio “1” is 10%")
    assert_accessible(page)

    page.get_by_label("Role of row 7").select_option(label="Ignored")
    page.get_by_label("Ratio is out of").fill("12.5")
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_hidden()
    press(page, "Update the preview")
    expect(page.locator(".outcome .facts")).to_contain_text("New answers4")
    assert stored(sqlite_server, api) == []
    store(page)
    assert {(r["student"], r["item"], r["score"], r["points"]) for r in stored(sqlite_server, api)} == {
        *(("ada@x.org", "fractions", 0.95, 20), ("ada@x.org", "ratio", 0.08, 12.5)),
        *(("bo@x.org", "fractions", 0.1, 20), ("bo@x.org", "ratio", 0.8, 12.5)),
    }

    choose(page, "Results file", "spring.xlsx", mark_book([0.9, 2], [3, 9]))
    page.get_by_text("More options").click()
    page.get_by_label("Prefix for question ids").fill("spring")
    press(page, "Preview")
    says(page, "with the choices that you made last time")
    store(page)
    shown = heat_map(page, sqlite_server, api)
    assert shown["ada@x.org"]["fractions"] > 0.6 > 0.4 > shown["ada@x.org"]["ratio"]
    assert shown["bo@x.org"]["ratio"] > 0.6 > 0.4 > shown["bo@x.org"]["fractions"]
    assert {s["section"] for s in ok(sqlite_server.admin.get(f"{api}/students"))["students"]} == {"8A"}


@WIDTHS
def test_microsoft_forms_takes_one_click_in_its_second_week(sqlite_server, api, page):
    choose(page, "Results file", "w1.csv", (MISREAD / "msforms-id-week1.csv").read_bytes())
    press(page, "Preview")
    page.get_by_label("Who is who").select_option("Your full name")
    expect(page.get_by_label("Quiz name")).to_have_value("w1")
    press(page, "Continue")
    store(page)
    choose(page, "Results file", "w2.csv", (MISREAD / "msforms-id-week2.csv").read_bytes())
    press(page, "Preview")
    store(page)
    assert sorted((r["student"], r["at"][:10], r["score"]) for r in stored(sqlite_server, api)) == [
        *(("Ada Quill", "2026-03-16", 1), ("Ada Quill", "2026-03-23", 1)),
        *(("Bruno Voss", "2026-03-16", 0), ("Bruno Voss", "2026-03-23", 0)),
    ]
    follow(page, "Map the questions")
    for question in ("w1/Half of ten?", "w2/Half of six?"):
        page.get_by_label(f"Item for {question}").select_option("fractions")
    press(page, "Save map")
    expect(page.get_by_role("link", name="Waiting (0)")).to_be_visible()
    shown = heat_map(page, sqlite_server, api)
    assert shown["Ada Quill"]["fractions"] > shown["Bruno Voss"]["fractions"] + 0.2


@WIDTHS
def test_a_real_moodle_export(sqlite_server, api, page):
    choose(
        page, "Results file", "week-1.xlsx", data_path("moodle-5.1/exports/week-1-grades.xlsx").read_bytes()
    )
    press(page, "Preview")
    page.get_by_label("Random questions").fill("no")
    press(page, "Continue")
    says(page, "186 answers will count once")
    assert_accessible(page)
    store(page)
    follow(page, "Map the questions")
    for number in range(1, 10):
        page.get_by_label(f"Item for week-1/Q{number}").select_option("fractions")
    press(page, "Save map")
    expect(page.get_by_role("link", name="Waiting (0)")).to_be_visible()

    marks = {}
    for row in read_rows("moodle-5.1/exports/truth.csv"):
        if (row["quiz"], row["attempt_state"]) == ("week-1", "finished") and row["fraction"]:
            marks.setdefault(row["email"].lower(), []).append(max(0, float(row["fraction"])))
    shown = heat_map(page, sqlite_server, api)
    ranked = sorted(marks, key=lambda student: sum(marks[student]) / len(marks[student]))
    assert shown.keys() == marks.keys()
    assert max(shown[s]["fractions"] for s in ranked[:3]) < min(shown[s]["fractions"] for s in ranked[-3:])


@pytest.mark.parametrize("viewport", [PHONE], ids=["phone"])
def test_a_roster_on_two_tabs_is_previewed_added_and_undone(sqlite_server, api, page):
    follow(page, "Set-up")
    choose(page, "Roster file", "lists.xlsx", (MISREAD / "roster-tabs.xlsx").read_bytes())
    press(page, "Preview roster")
    page.get_by_label("Which tab").select_option("*")
    press(page, "Continue")
    says(page, "Dara O'Voss (8B)")
    assert_accessible(page)
    press(page, "Add students")
    follow(page, "Add another, or undo")
    assert len(ok(sqlite_server.admin.get(f"{api}/students"))["students"]) == 6
    assert_accessible(page)
    press(page, "Undo")
    expect(page.get_by_text("There is none to undo")).to_be_visible()
    assert ok(sqlite_server.admin.get(f"{api}/students"))["students"] == []
