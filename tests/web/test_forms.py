"""What all forms share: messages beside their fields, drafts, and a page for an unknown address."""

from playwright.sync_api import expect

from tests.web.browser import PHONE, assert_accessible, press, visit


def test_a_message_stands_beside_its_field_and_typed_work_outlasts_a_reload(sqlite_server, browser):
    with visit(browser, sqlite_server, sqlite_server.new_key("teacher"), viewport=PHONE) as page:
        page.goto("/new-course")
        title, items = page.get_by_role("textbox", name="Title", exact=True), page.get_by_label("Items, one")
        title.fill("Year 8")
        page.get_by_label("Typed here").check()
        items.fill("Add <- Count")
        press(page, "Create course")
        expect(items).to_have_accessible_description('Row 1 names "Count", which is not an item.')
        expect(items).to_be_focused()
        assert_accessible(page)
        page.reload()
        expect(title).to_have_value("Year 8")
        items.press_sequentially("\nCount")
        expect(items).to_have_value("Add <- Count\nCount")
        press(page, "Create course")
        expect(page.get_by_role("status")).to_have_text("The course is ready.")
        page.goto("/new-course")
        expect(title).to_have_value("")


def test_an_unknown_address_is_a_page_but_not_in_the_api(sqlite_server):
    client = sqlite_server.client()
    for path, status in (("/courses/x/no/such/page", 404), ("/courses/x/delete", 405)):
        reply = client.get(path)
        assert (reply.status_code, "There is no page at this address" in reply.text) == (status, True)
    assert client.get("/v1/nothing").headers["content-type"] == "application/problem+json"
