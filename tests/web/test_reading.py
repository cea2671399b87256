"""The class, student and item pages in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from app.web.outline import MOST_ON_A_MAP
from tests.conftest import COURSE
from tests.data import curriculum_document
from tests.helpers import answer, mastery, post
from tests.server import ADMIN_KEY, ok, segment
from tests.web.browser import DESKTOP, PHONE, assert_accessible, follow, press, sign_in, visit
from tests.web.school import fill_course

MARKUP = '<b id="x">&amp;</b><script>alert(1)</script>'
ODD = ['<<TABLE><TR><TD>\\N\\G"', "a/b?c#d%20e", "=1+1 {{7*7}}", "分数の足し算と引き算と掛け算と割り算"]


@pytest.fixture
def small(sqlite_server, course_id):
    """The address of a class in which Ada is strong, Bo is weak, and Cy has met one item."""
    api = f"/v1/courses/{course_id}"
    items = [
        item | {"chapter": "Clocks" if item["id"] == "time" else "Fractions"} for item in COURSE["items"]
    ]
    ok(sqlite_server.admin.put(api, json=COURSE | {"items": items}))
    marks = [("Ada", "q1", 1), ("Ada", "q2", 1), ("Bo", "q1", 0), ("Bo", "q2", 0), ("Cy", "q2", 1)]
    post(sqlite_server.admin, api, *(answer(*mark, minute) for minute in range(5) for mark in marks))
    return f"/courses/{course_id}"


def students(page):
    return page.locator(".heat tbody th a")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page_is_accessible(sqlite_server, browser, small, viewport):
    of_course = ["", "/students/Bo", "/students/Bo/items/compare", "/items", "/items/compare", "/results"]
    of_course += ["/reteaching", "/progress", "/reports"]
    of_course += ["/questions", "/inbox", "/calibration", "/setup", "/students/absent"]
    others = [
        "/login",
        "/new-course",
        "/grades",
        "/grades/models",
        "/grades/models/shipped",
        "/grades/comparison",
    ]
    with visit(browser, sqlite_server, ADMIN_KEY, viewport=viewport) as page:
        for path in [*(small + path for path in of_course), *others]:
            page.goto(path)
            page.evaluate("for (const details of document.querySelectorAll('details')) details.open = true")
            assert_accessible(page)


def test_sorting_and_filtering(sqlite_server, browser, small):
    with visit(browser, sqlite_server, ADMIN_KEY) as page:
        page.goto(small)
        expect(students(page)).to_have_text(["Ada", "Bo", "Cy"])
        page.get_by_role("link", name="Sort by parts").click()
        expect(students(page)).to_have_text(["Bo", "Ada", "Cy"])  # Cy is not assessed, and so not low.
        page.get_by_label("Sort students by").select_option("secure")
        page.get_by_label("Columns").select_option("assessed")
        press(page, "Show")
        expect(students(page)).to_have_text(["Ada", "Cy", "Bo"])
        expect(page.locator("[data-item]")).to_have_text(["parts", "compare"])
        page.goto(f"{small}?chapter=Clocks")
        expect(page.locator("[data-item]")).to_have_text(["time"])
        expect(page.locator("#reteach .list > li")).to_have_count(0)
        for since, count in (("2026-03-02", 2), ("2026-03-03", 0)):
            page.goto(f"{small}?since={since}")
            expect(page.locator("#reteach .list > li")).to_have_count(count)


def test_the_heat_map_by_keyboard_tells_weak_from_inferred_and_unknown(sqlite_server, browser, small):
    with visit(browser, sqlite_server, ADMIN_KEY) as page:
        page.goto(small)
        page.get_by_role("link", name="Download CSV").focus()
        told, fills = [], []
        for keys in (["Tab", "ArrowDown", "ArrowRight", "ArrowRight"], ["ArrowRight"] * 2, ["End"]):
            for key in keys:
                page.keyboard.press(key)
            told.append(page.locator(":focus").get_attribute("aria-label"))
            fills.append(page.evaluate("getComputedStyle(document.activeElement).backgroundColor"))
        assert told[0].startswith("Bo, parts. Weak: ")
        assert told[1].startswith("Bo, add. Not assessed: ")
        assert told[1].endswith("inferred from other items")
        assert told[2] == "Bo, time. Not assessed"
        assert fills[0] != fills[1] == fills[2]
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Bo: time")


def test_rating_correcting_and_voiding(sqlite_server, browser, small):
    def cell(item):
        return mastery(sqlite_server.admin, f"/v1{small}", "Bo")[item]

    with visit(browser, sqlite_server, ADMIN_KEY) as page:
        page.goto(f"{small}/students/Bo")
        page.locator("select[name=item]").select_option("time")
        page.get_by_label("Your rating").select_option("E")
        press(page, "Add rating")
        expect(page.locator("#records")).to_contain_text("Rated: fully mastered")
        assert cell("time")["level"] == "E"

        page.get_by_text("Correct or void").click()
        press(page, "Void")
        expect(page.get_by_role("status")).to_contain_text("voided")
        assert cell("time")["evidence"] == 0
        expect(page.locator("#changes")).to_contain_text(re.compile(r"Rated: fully mastered\s+Voided by"))

        before = cell("parts")
        page.goto(f"{small}/students/Bo/items/parts")
        latest = page.locator("#records li").first
        at = latest.locator("time").get_attribute("datetime")
        latest.get_by_text("Correct or void").click()
        latest.get_by_label("Score").fill("87.5")
        press(latest, "Correct")
        expect(latest).to_contain_text("Scored 87.5%")
        expect(latest).to_contain_text("corrected")
        expect(page.locator("#changes")).to_contain_text("Scored 0% → Scored 87.5%")
        assert latest.locator("time").get_attribute("datetime") == at
        assert cell("parts")["evidence"] == before["evidence"]
        assert cell("parts")["N"] < before["N"]


def test_a_printed_student_page_has_the_figures_and_no_controls(sqlite_server, browser, small):
    with visit(browser, sqlite_server, ADMIN_KEY) as page:
        page.goto(f"{small}/students/Bo")
        page.emulate_media(media="print")
        expect(page.locator("nav:visible, button:visible, select:visible")).to_have_count(0)
        expect(page.locator(".map:visible, .chart:visible, table.bars:visible")).to_have_count(3)
        assert "Ada" not in page.content()


def test_names_stay_text_and_odd_ids_can_be_followed(sqlite_server, browser, course_id):
    api, names = f"/v1/courses/{course_id}", [MARKUP, *ODD]
    items = [
        {"id": name, "chapter": MARKUP, "prerequisites": names[:place]} for place, name in enumerate(names)
    ]
    questions = [{"id": name, "items": [name], "text": MARKUP} for name in names]
    ok(sqlite_server.admin.put(api, json={"title": MARKUP, "items": items, "questions": questions}))
    post(
        sqlite_server.admin,
        api,
        *(answer(who, name, 0, 1) for who in names for name in [*names, MARKUP + "?"]),
    )
    ok(sqlite_server.admin.put(f"{api}/students/{segment(ODD[1])}", json={"section": MARKUP}))
    with visit(browser, sqlite_server, ADMIN_KEY, viewport=PHONE) as page:

        def assert_text():
            assert page.locator("b, body script").count() == 0
            assert MARKUP in page.locator("body").text_content()
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

        for path in (
            "/items",
            "/questions",
            "/questions?show=mapped",
            "/setup",
            f"?section={segment(MARKUP)}",
        ):
            page.goto(f"/courses/{course_id}{path}")
            assert_text()
        page.locator(".heat tbody td").nth(3).click()
        expect(page.locator("h1")).to_have_text(f"{ODD[1]}: {ODD[1]}")
        assert_text()
        assert ODD[0] in page.locator(".map").text_content()
        follow(page, "The class on this item")
        expect(page.locator("h1")).to_have_text(ODD[1])
        assert_text()
        for path in (f"students/{segment(MARKUP)}", "reteaching", "progress", "reports"):
            page.goto(f"/courses/{course_id}/{path}")
            assert_text()
        assert "'=1+1" in page.request.get(f"/courses/{course_id}/mastery.csv").text()


def test_a_734_item_course_is_shown_a_part_at_a_time(sqlite_server, browser, course_id):
    document = curriculum_document("junyi-hiercdf")
    fill_course(sqlite_server, course_id, document, students=2, items=30)
    with visit(browser, sqlite_server, ADMIN_KEY) as page:
        page.goto(f"/courses/{course_id}")
        expect(page.locator("[data-item]")).to_have_count(30)
        page.goto(f"/courses/{course_id}?columns=all")
        expect(page.get_by_text("Items 1–250 of 734")).to_be_visible()
        follow(page, "s0")
        item = max(document["items"], key=lambda item: len(item["prerequisites"]))
        page.get_by_label("Show").select_option(f"item:{item['id']}")
        press(page, "Apply")
        expect(page.locator("#map h2")).to_have_text(f"Map around {item['id']}")
        shown = [
            link.get_attribute("href").rpartition("/")[2] for link in page.locator(".map a:visible").all()
        ]
        assert set(item["prerequisites"]) < set(shown)
        assert len(shown) <= MOST_ON_A_MAP
        assert page.locator(".map .box:visible").first.bounding_box()["width"] > 115


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("?section=absent", 404),
        ("?chapter=absent", 404),
        ("?sort=item:absent", 404),
        ("?section=%00", 422),
        ("?since=soon", 422),
        ("?since=0001-01-01", 422),
        ("?at=2026-03-02&zone=Mars", 422),
        ("/reports?student=absent", 404),
        ("/progress?at=1950-01-01", 200),
        ("/reteaching?at=1950-01-01", 200),
        ("/students/Bo?at=1950-01-01", 200),
        ("?since=1900-01-01&page=99999999999999999999&part=7", 200),
        ("?chapter=Clocks&columns=assessed&section=&since=", 200),
        ("/items?show=chapter:absent", 404),
        ("/items/absent", 404),
        ("/students/Bo/items/parts?after=absent", 422),
        ("/students/%ff", 404),
        ("/jobs/absent", 404),
    ],
)
def test_odd_addresses_get_a_page(sqlite_server, small, path, status):
    reply = sign_in(sqlite_server, ADMIN_KEY).get(small + path)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
