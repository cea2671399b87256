"""The student's own page, on a phone."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.helpers import post
from tests.server import ok
from tests.web.browser import PHONE, assert_accessible, visit

VIDEO = {"title": "Watch <this> first", "url": "https://videos.example.org/compare?a=1&b=2"}
ITEMS = [
    {"id": "parts", "title": "Parts of a whole", "chapter": "Fractions"},
    {"id": "compare", "title": "Compare", "prerequisites": ["parts"], "resources": [VIDEO]},
    {"id": "add", "title": "Add fractions", "chapter": "Fractions", "prerequisites": ["compare"]},
    {"id": "time", "title": "Telling the time", "chapter": "Measures"},
]  # fmt: skip


def marks(student, item, score, *, days_ago=0):
    at = datetime.now(UTC) - timedelta(days=days_ago, hours=1)
    times = [(at + timedelta(minutes=n)).isoformat() for n in range(4)]
    return [{"student": student, "item": item, "score": score, "at": time} for time in times]


def test_a_student_sees_what_they_know_what_is_next_and_what_to_review(browser, sqlite_server, course_id):
    server, course = sqlite_server, f"/v1/courses/{course_id}"
    ok(server.admin.put(course, json={"title": "Maths", "items": ITEMS}))
    ok(server.admin.put(f"{course}/students/ada", json={"display_name": "Ada Quill"}))
    own = [*marks("ada", "parts", 1), *marks("ada", "compare", 0), *marks("ada", "time", 1, days_ago=300)]
    post(server.admin, course, *own, *marks("classmate", "add", 1))
    token = ok(server.admin.post(f"{course}/students/ada/tokens"))["key"]
    with visit(browser, server, viewport=PHONE) as page:
        page.goto(f"/enter/{token}")
        expect(page.get_by_role("heading", name="Hello, Ada Quill!")).to_be_visible()
        assert page.locator("#next h3").all_inner_texts() == ["Compare"]
        assert "It will help you with “Add fractions”" in page.locator("#next").inner_text()
        assert page.get_by_role("link", name=VIDEO["title"]).get_attribute("href") == VIDEO["url"]
        assert page.locator("#review h3").all_inner_texts() == ["Telling the time"]
        assert page.locator("#known li").all_inner_texts() == ["Parts of a whole", "Telling the time"]
        assert not any(word in page.inner_text("body") for word in ("classmate", "%", "weak", "Weak"))
        assert_accessible(page)

        ok(server.admin.delete(f"{course}/students/ada/tokens"))
        page.reload()
        assert "Ada" not in page.inner_text("body")
