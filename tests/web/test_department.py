"""A head of department, from the first start to colleagues who each see only their own section."""

import re

from playwright.sync_api import expect

from tests.access.accounts import PASSWORD
from tests.helpers import answer, post
from tests.server import Server, ok
from tests.web.browser import PHONE, assert_accessible, follow, press, visit

PUPILS = {"9A": ["Ada Lovelace", "Bo Diddley"], "9B": ["Cy Twombly", "Di Prima"]}


def make_account(page, link, name, email=None):
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    if email:
        page.get_by_label("Email address").fill(email)
    page.get_by_label("Choose a password").fill(PASSWORD)
    assert_accessible(page)
    press(page, "Make my account")


def invite(page, email, section):
    follow(page, "Members")
    form = page.locator("#invite")
    form.get_by_label("Their email address").fill(email)
    form.get_by_label("Only some sections").check()
    press(form, "Make invitation")
    expect(form).to_contain_text("Tick at least one section")
    form.get_by_label(section, exact=True).check()
    press(form, "Make invitation")
    return form.locator(".secret").inner_text()


def test_from_the_first_start_to_two_colleagues(browser):
    with Server() as server, visit(browser, server) as head:
        (first,) = re.findall(r"http\S+/join/\w+", server.log.read_text())
        make_account(head, first, "Hana Head", "hana@school.example")
        follow(head, "New course")
        assert server.anonymous.get(first).status_code == 404
        head.get_by_label("Title", exact=True).fill("Year 9 Maths")
        head.locator("[name=source][value=typed]").check()
        head.locator("textarea").fill("Fractions\nRatio <- Fractions")
        head.locator("main button.primary:visible").click()
        follow(head, "Students")
        for section, names in PUPILS.items():
            for name in names:
                for label, text in (("Id", name[:2].lower()), ("Name", name), ("Their section", section)):
                    head.locator("#add").get_by_label(re.compile(rf"^\s*{label}\b")).fill(text)
                press(head, "Add student")
                expect(head.locator(".roll")).to_contain_text(name)
        course = "/v1/courses/year-9-maths"
        first_item = ok(server.admin.get(course))["items"][0]["id"]
        ok(server.admin.post(f"{course}/questions", json={"questions": [{"id": "q", "items": [first_item]}]}))
        post(
            server.admin,
            course,
            *(answer(pupil, "q", 0, n) for pupil in ("ad", "bo", "cy", "di") for n in range(4)),
        )
        links = {section: invite(head, f"{section}@school.example", section) for section in PUPILS}
        assert_accessible(head)

        for section, other in (("9A", "9B"), ("9B", "9A")):
            with visit(browser, server, viewport=PHONE) as colleague:
                make_account(colleague, links[section], f"Teacher {section}")
                for tab in ("Class", "Students"):
                    follow(colleague, tab)
                    for name in PUPILS[section]:
                        expect(colleague.locator("main")).to_contain_text(name)
                    assert not any(hidden in colleague.content() for hidden in PUPILS[other])
                assert_accessible(colleague)
                expect(colleague.get_by_role("link", name="Members")).to_have_count(0)
                assert (
                    colleague.goto(f"/courses/year-9-maths/students/{PUPILS[other][0][:2].lower()}").status
                    == 404
                )
                press(colleague, "Sign out")
                colleague.get_by_label("Email address").fill(f"{section}@school.example")
                colleague.get_by_label("Password").fill(PASSWORD)
                press(colleague, "Sign in")
                expect(colleague.locator("main")).to_contain_text("Year 9 Maths")

        follow(head, "Students")
        head.get_by_label("Bo Diddley bo").check()
        head.get_by_label("Section", exact=True).last.fill("9b")
        head.get_by_label("From the day").fill("2026-04-01")
        press(head, "Save the change")
        expect(head.locator(".roll")).to_contain_text(re.compile(r"9B\s+9A before 1 Apr 2026"))

        follow(head, "Record of Ada Lovelace")
        press(head, "Make a link")
        with visit(browser, server, viewport=PHONE) as ada:
            ada.goto(head.locator(".secret").inner_text())
            assert ada.url.endswith("/me")
            follow(head, "Done")
            press(head, "Withdraw their links")
            expect(head.locator("#link")).to_contain_text("No link is in force")
            ada.goto("/courses/year-9-maths")
            expect(ada.get_by_role("heading", name="Sign in")).to_be_visible()
        with head.expect_download() as download:
            follow(head, "Download for a parent")
        assert "What is held about Ada Lovelace" in download.value.path().read_text()
        head.get_by_text("Erase this student").click()
        head.get_by_label("to confirm").fill("ada lovelace")
        assert_accessible(head)
        press(head, "Erase for good")
        expect(head.locator("main")).to_contain_text("3 students")

        head.goto("/feeds")
        assert_accessible(head)
        follow(head, "People")
        assert_accessible(head)
        head.goto("/audit")
        head.get_by_label("By").select_option(label="Hana Head")
        press(head, "Apply")
        expect(head.locator("tbody tr").first).to_contain_text("Student: erase")
        assert_accessible(head)

        server.stop()
        server.start()
        assert re.findall(r"http\S+/join/\w+", server.log.read_text()) == [first]
