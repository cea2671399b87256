"""The Questions page and the page of one item, as a teacher uses them."""

import pytest
from playwright.sync_api import expect

from tests.conftest import COURSE
from tests.helpers import answer, mastery, post
from tests.server import ok
from tests.web.browser import PHONE, assert_accessible, follow, press, visit


@pytest.fixture
def api(sqlite_server, course_id):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    return f"/v1/courses/{course_id}"


@pytest.fixture
def page(sqlite_server, browser, course_id, api):
    with visit(browser, sqlite_server, sqlite_server.new_key("teacher", course_id), viewport=PHONE) as opened:
        yield opened


def questions(server, api):
    return {question.pop("id"): question for question in ok(server.admin.get(api))["questions"]}


def declare(server, api, *listed):
    ok(server.admin.post(f"{api}/questions", json={"questions": listed}))


def test_choices_are_saved_on_the_way_to_the_next_questions_and_none_is_skipped(sqlite_server, page, api):
    post(sqlite_server.admin, api, *(answer("ada", f'w"{n}', 1) for n in range(1, 56)))
    page.goto(f"{api.removeprefix('/v1')}/questions")
    page.get_by_label('Item for w"2', exact=True).select_option("add")
    press(page, 'Add another item to w"2')
    page.get_by_label('Item for w"2', exact=True).last.select_option("time")
    page.reload()
    expect(page.locator(".draft")).to_contain_text("not saved yet")
    follow(page, "Next questions")
    expect(page.locator(".question strong")).to_have_text([f'w"{n}' for n in range(51, 56)])
    assert questions(sqlite_server, api)['w"2'] == {"items": ["add", "time"]}
    assert_accessible(page)


def test_an_older_tab_saves_only_what_was_changed_in_it(sqlite_server, page, api):
    page.goto(f"{api.removeprefix('/v1')}/questions")
    declare(
        sqlite_server, api, {"id": "q1", "items": ["time"]}, {"id": "q2", "items": ["add"], "difficulty": 1}
    )
    row = page.locator(".question", has_text="q2")
    row.locator("summary").click()
    row.get_by_label("Chance of guessing").fill("25")
    press(page, "Save map")
    expect(row.get_by_role("alert")).to_contain_text("such as 70%")
    row.get_by_label("Chance of guessing").fill("1/4")
    page.locator(".question", has_text="q3").locator("summary").click()
    press(page.locator(".question", has_text="q3"), "Delete this question")
    expect(page.get_by_role("status")).to_contain_text("deleted")
    assert questions(sqlite_server, api) == {
        "q1": {"items": ["time"]},
        "q2": {"items": ["add"], "difficulty": 1, "guess": 0.25},
    }


def test_a_page_of_suggestions_is_accepted_at_once(sqlite_server, page, api):
    texts = {"a": "Compare 1/2 with 1/3", "b": "What time is it?", "c": "Add these", "Week 1/Q2": ""}
    declare(sqlite_server, api, *({"id": key, "items": [], "text": text} for key, text in texts.items()))
    page.goto(f"{api.removeprefix('/v1')}/questions")
    page.get_by_label("Item for c").select_option("parts")
    press(page, "Accept the first suggestions")
    expect(page.get_by_role("status")).to_contain_text("saved")
    mapped = questions(sqlite_server, api)
    assert [mapped[key]["items"] for key in texts] == [["compare"], ["time"], ["parts"], []]


def test_an_item_is_edited_renamed_and_removed_and_its_marks_follow(sqlite_server, page, api):
    post(sqlite_server.admin, api, {"student": "ada", "item": "time", "score": 1})
    page.goto(f"{api.removeprefix('/v1')}/setup")
    page.get_by_label("Item to edit").select_option("time")
    press(page, "Edit item")
    page.get_by_label("Address of link 1").fill("www.example.org")
    newer = [*COURSE["items"][:-1], {"id": "time", "chapter": "Measures"}]
    ok(sqlite_server.admin.put(api, json={"items": newer}))
    press(page, "Save item")
    expect(page.get_by_role("alert")).to_contain_text("begins with https://")
    assert_accessible(page)
    page.get_by_label("Address of link 1").fill("https://example.org")
    page.get_by_role("textbox", name="Name What sheets").fill("Telling the time")
    press(page, "Save item")
    expect(page.get_by_role("status")).to_contain_text("renamed")
    link = {"title": "https://example.org", "url": "https://example.org"}
    item = {"id": "Telling the time", "chapter": "Measures", "resources": [link]}
    assert ok(sqlite_server.admin.get(api))["items"][-1] == item
    press(page, "Remove item")
    expect(page.locator("#held")).to_contain_text("Telling the time 1 result")
    assert_accessible(page)
    page.get_by_label("Move the results of").select_option("add")
    press(page, "Move results")
    expect(page.get_by_role("status")).to_contain_text("count again")
    assert mastery(sqlite_server.admin, api, "ada")["add"]["evidence"] == 1
