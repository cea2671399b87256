"""What all forms share: messages beside their fields, drafts, and a page for an unknown address."""

from contextlib import closing

from playwright.sync_api import expect
from sqlalchemy import select, update

from app.access.callers import Caller
from app.access.secrets import digest
from app.access.tables import keys
from app.courses.versions import find_course
from app.jobs import queue
from app.jobs.tables import jobs
from app.kit import times
from app.kit.db.database import Database
from app.mastery.calibration.schemas import CalibrationOptions
from tests.conftest import COURSE
from tests.server import ok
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


def test_a_running_job_outlasts_a_reload_and_a_second_press_joins_it(sqlite_server, browser, course_id):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json=COURSE | {"calibration": "manual"}))
    key = sqlite_server.new_key("admin")
    with (
        closing(Database(sqlite_server.database_url)) as database,
        visit(browser, sqlite_server, key) as page,
    ):

        def let_run(connection):
            connection.execute(update(jobs).where(jobs.c.id == job).values(lease_until=0))

        def start_slow_job(connection):
            course_pk, admin = (
                find_course(connection, course_id).pk,
                connection.execute(select(keys).filter_by(digest=digest(key))).one(),
            )
            caller, arguments = Caller(admin.id, admin.name, "admin"), CalibrationOptions().model_dump()
            started = queue.enqueue(
                connection, caller, "calibration", course_pk=course_pk, arguments=arguments
            )
            queue.claim_new(connection, started, duration=times.DAY)
            return started.job

        job = database.write(start_slow_job)
        page.goto(f"/courses/{course_id}/calibration")
        press(page, "Calibrate now")
        running = page.locator(f"[data-job$='{job}']")
        expect(running).to_be_visible()
        page.reload()
        expect(running).to_be_visible()
        database.write(let_run)
        expect(running).to_have_count(0)
        expect(page.locator("[aria-busy]")).to_have_count(0)
