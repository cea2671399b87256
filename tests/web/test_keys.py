from playwright.sync_api import expect

from tests.server import ADMIN_KEY, ok
from tests.web.browser import assert_accessible, follow, press, visit


def test_an_admin_makes_changes_and_revokes_a_key_and_loses_no_work(sqlite_server, browser, course_id):
    server, one, two, three = sqlite_server, *(f"{course_id}-{number}" for number in range(3))
    for course in (one, two, three):
        ok(server.admin.put(f"/v1/courses/{course}", json={"title": "Year 9 Maths", "items": [{"id": "a"}]}))
    spare = ok(server.admin.post("/v1/keys", json={"name": f"spare {course_id}", "role": "feed"}))

    def entry(name):
        return page.get_by_role("listitem").filter(has=page.get_by_text(name, exact=True))

    def listed():
        return next(key for key in ok(server.admin.get("/v1/keys"))["keys"] if key["name"] == course_id)

    with visit(browser, server, ADMIN_KEY) as page:
        follow(page, "Keys")
        page.get_by_label("What it is for").fill(course_id)
        page.locator("[name=role][value=viewer]").check()
        page.get_by_label(one).check()
        press(entry(f"spare {course_id}"), "Revoke")
        expect(page.get_by_role("status").first).to_contain_text("revoked")
        assert server.client(spare["key"]).get("/v1/courses").status_code == 401
        press(page, "Make key")
        holder = server.client(page.locator(".secret").text_content())
        assert [course["id"] for course in ok(holder.get("/v1/courses"))["courses"]] == [one]
        assert listed()["role"] == "viewer"

        follow(page, "Done")
        follow(page, f"Change {course_id}")
        # Another admin changes the key while this page is open.
        ok(server.admin.patch(f"/v1/keys/{listed()['id']}", json={"add_courses": [two], "sections": ["9A"]}))
        page.get_by_label(one).uncheck()
        page.get_by_label(three).check()
        assert_accessible(page)
        press(page, "Save")
        expect(page.get_by_role("status").first).to_contain_text("saved")
        assert (listed()["courses"], listed()["sections"]) == ([two, three], ["9A"])
