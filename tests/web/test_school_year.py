"""A head of department's questions, in Chromium, on the demo's simulated year."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.helpers import answer, post
from tests.server import ADMIN_KEY, Server, ok
from tests.tutoring.classes import get
from tests.web.browser import PHONE, assert_accessible, follow, press, visit

PAGE, API = "/courses/demo-maths", "/v1/courses/demo-maths"


@pytest.fixture(scope="module")
def demo():
    with Server(None, "--demo") as server:
        yield server


@pytest.fixture(scope="module")
def page(demo, browser):
    with visit(browser, demo, ADMIN_KEY) as tab:
        yield tab


def test_did_reteaching_work(demo, page):
    page.goto(f"{PAGE}?section=Section+D")
    top = page.locator("#reteach .list > li").first
    title = top.get_by_role("link").first.inner_text()
    top.locator("summary").click()
    press(top, "Mark as retaught")
    newest = page.locator("#worked .list > li").first
    expect(newest).to_contain_text(re.compile(f"{title}.*Not checked yet", re.S))
    expect(page.locator("#reteach .list > li").first).to_contain_text("Retaught on")

    entry = get(demo, API, "reteachings", section="Section D")["reteachings"][0]
    students = [one["id"] for one in get(demo, API, "students", section="Section D")["students"]]
    check = [
        answer(student, f"{entry['item']}/Q{n}", int(student != "sim-80"))
        for student in students
        for n in (7, 8)
    ]
    post(demo.admin, API, *check)
    page.reload()
    expect(newest).to_contain_text(f"It worked: marks went from {entry['before']['score']:.0%} to 96%")
    newest.locator("summary").click()
    press(newest, "It was not retaught")
    expect(page.get_by_role("status")).to_be_visible()
    assert entry["id"] not in [other["id"] for other in get(demo, API, "reteachings")["reteachings"]]


def test_the_whole_reteach_list_can_be_read(demo, page):
    page.goto(PAGE)
    total = get(demo, API, "reteach")["item_count"]
    follow(page, f"All {total} items")
    seen = []
    while True:
        page.wait_for_load_state()
        seen += page.locator("#reteach .line > a").all_inner_texts()
        if not (more := page.get_by_role("link", name="Next items")).count():
            break
        page.goto(more.get_attribute("href"))
    assert seen == [entry["title"] for entry in get(demo, API, "reteach", limit=100)["items"]]


def test_growth_fading_slipping_and_sections(demo, page):
    page.goto(PAGE)
    follow(page, "Progress")
    expect(page.locator("#growth")).to_contain_text(get(demo, API, "progress")["summary"])
    expect(page.locator("#review .line > a").first).to_have_text(
        get(demo, API, "review")["items"][0]["title"]
    )
    expect(page.locator("#slipping .list > li").first).to_contain_text(re.compile(r"from \+\d+ to"))
    expect(page.locator("#sections tbody th")).to_contain_text([f"Section {name}" for name in "ABCD"])
    follow(page.locator("#chapters"), "Algebra")
    expect(page.locator("#growth")).to_contain_text(get(demo, API, "progress", chapter="Algebra")["summary"])


def test_the_class_as_of_a_date(demo, page):
    day = get(demo, API, "progress", points=5)["points"][1]["at"][:10]
    page.goto(f"{PAGE}?section=Section+A")
    expect(page.locator(".heat tbody tr")).to_have_count(24)
    assert page.locator(".heat .o").count() > 0
    page.get_by_label("As of").fill(day)
    press(page, "Apply")
    expect(page.locator(".heat tbody tr")).to_have_count(25)  # One has moved since.
    cell = page.locator(".heat tbody td[data-n]").first
    figure = cell.inner_text().strip()
    cell.hover()
    expected = re.search(r"Expected score (\d+%)", page.locator("#heat-tip").inner_text())[1]
    cell.click()
    expect(page.locator("#figure .big")).to_have_text(f"{figure}%")
    expect(page.locator("#figure")).to_contain_text(f"typical question: {expected}")


def test_a_faulty_question_comes_to_her(page):
    page.goto(PAGE)
    expect(page.locator("#suspects")).to_contain_text("expand-brackets/Q1")
    press(page, "Leave it out")
    expect(page.locator("#questions tbody tr").first).to_contain_text(
        re.compile(r"expand-brackets/Q1\s+Left out")
    )
    address = page.url
    page.goto(PAGE)
    expect(page.locator("#suspects")).to_have_count(0)
    page.goto(address)
    press(page, "Count it again")
    expect(page.locator("#questions tbody tr").first).to_contain_text("Check the answer key")


def test_things_to_take_away(page, tmp_path):
    page.goto(f"{PAGE}?section=Section+C")
    with page.expect_download() as download:
        follow(page, "Download workbook")
    download.value.save_as(tmp_path / "class.xlsx")
    assert openpyxl.load_workbook(tmp_path / "class.xlsx").active.max_row == 26
    follow(page, "Parents' reports")
    expect(page.locator(".report")).to_have_count(25)
    assert not re.search(r"\b[EFAN]\b", page.locator(".report tbody").first.inner_text())
    page.emulate_media(media="print")
    expect(page.locator("nav:visible, button:visible")).to_have_count(0)
    assert page.locator(".report").nth(1).evaluate("report => getComputedStyle(report).breakBefore") == "page"
    page.emulate_media(media="screen")
    page.goto(f"{PAGE}/students/sim-07")
    follow(page, "Report for parents")
    expect(page.locator(".report thead")).to_contain_text(
        re.compile(r"Simulated student 07\s*\d+ \w+ 20\d\d")
    )


def test_the_demo_has_a_forecast(demo):
    assert len(get(demo, API, "forecast")["students"]) == 99


def test_the_years_pages_fit_a_phone(demo, browser):
    with visit(browser, demo, ADMIN_KEY, viewport=PHONE) as phone:
        for path in ("/reteaching?section=Section+A", "/progress"):
            phone.goto(PAGE + path)
            phone.evaluate("document.querySelector('details').open = true")
            assert_accessible(phone)


def test_namesakes_dates_and_a_retried_rating(demo, browser, course_id):
    api = f"/v1/courses/{course_id}"
    ok(demo.admin.put(api, json={"items": [{"id": "x"}]}))
    for student in ("1001", "1002"):
        ok(demo.admin.put(f"{api}/students/{student}", json={"display_name": "Sam Lee"}))
    post(demo.admin, api, {"student": "1001", "item": "x", "score": 1, "at": "2026-03-02T22:30:00Z"})
    with visit(browser, demo, ADMIN_KEY, timezone_id="Pacific/Auckland") as tab:
        for day, cells in (("2026-03-02", 0), ("2026-03-03", 1)):
            tab.goto(f"/courses/{course_id}")
            tab.get_by_label("As of").fill(day)
            press(tab, "Apply")
            expect(tab.get_by_text("As of " + day[-1])).to_be_visible()
            expect(tab.locator(".heat [data-n]")).to_have_count(cells)
        expect(tab.locator(".heat tbody th")).to_have_text(["Sam Lee 1001", "Sam Lee 1002"])
        tab.goto(f"/courses/{course_id}/students/1001/items/x")
        assert set(re.findall(r"\d+ Mar|2026-03-\d+", tab.locator("main").text_content())) == {"3 Mar"}

        def lose_the_reply(route):
            route.fetch()
            route.abort()

        tab.route("**/ratings", lose_the_reply, times=1)
        tab.get_by_label("Your rating").select_option("N")
        press(tab, "Add rating")
        expect(tab.get_by_text("gave no answer")).to_be_visible()
        press(tab, "Add rating")
        expect(tab.get_by_role("status")).to_contain_text("rating is recorded")
        assert len(get(demo, api, "evidence")["evidence"]) == 2
