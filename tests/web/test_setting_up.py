"""Making and changing courses, imports, the question map and calibration."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok
from tests.web.browser import PHONE, assert_accessible, follow, press, sign_in, submit, upload, visit


@pytest.fixture
def api(sqlite_server, course_id):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    return f"/v1/courses/{course_id}"


@pytest.fixture
def teacher(sqlite_server, course_id):
    return sign_in(sqlite_server, sqlite_server.new_key("teacher", course_id))


@pytest.fixture
def page(sqlite_server, browser, course_id):
    with visit(browser, sqlite_server, sqlite_server.new_key("teacher", course_id)) as opened:
        yield opened


def items_of(server, course_id):
    return {item.pop("id"): item for item in ok(server.admin.get(f"/v1/courses/{course_id}"))["items"]}


def test_a_typed_course_keeps_its_text_through_a_refusal(sqlite_server, page, course_id):
    assert_accessible(page)
    follow(page, "New course")
    page.get_by_role("textbox", name="Title", exact=True).fill(course_id)
    page.get_by_label("Typed here").check()
    typed = "# Number\nAdd, then check\n\n# Algebra\nSolve x < 3 <- add, then check; Tidy up"
    page.get_by_label("Items, one on each line").fill(typed)
    press(page, "Create course")
    expect(page.get_by_role("alert")).to_contain_text('Row 5 names "Tidy up"')
    expect(page.get_by_label("Items, one on each line")).to_have_value(typed)
    page.get_by_label("Items, one on each line").fill(f"{typed}\nTidy up")
    press(page, "Create course")
    expect(page.get_by_role("status")).to_have_text("The course is ready.")
    assert items_of(sqlite_server, course_id) == {
        "Add, then check": {"chapter": "Number"},
        "Solve x < 3": {"chapter": "Algebra", "prerequisites": ["Add, then check", "Tidy up"]},
        "Tidy up": {"chapter": "Algebra"},
    }


def test_a_new_course_from_a_workbook_is_asked_about_and_shown_first(sqlite_server, page, course_id):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for tab, topic in ((book.active, "Count"), (book.create_sheet("Spring"), "Halve")):
        for row in (["Topic", "Notes"], [topic, "Week 1"], ["Add", "Week 2"]):
            tab.append(row)
    book.save(saved)
    page.set_viewport_size(PHONE)
    follow(page, "New course")
    page.get_by_role("textbox", name="Title", exact=True).fill(course_id)
    file = {"name": "plan.xlsx", "mimeType": "application/octet-stream", "buffer": saved.getvalue()}
    page.get_by_label("Course file").set_input_files(file)
    press(page, "Preview")
    page.locator("[name=sheet]").select_option("Spring")
    press(page, "Continue")
    page.get_by_label("Role of the column Notes").select_option("chapter")
    press(page, "Update the preview")
    expect(page.locator(".outcome .if-current")).to_be_visible()
    assert_accessible(page)
    assert sqlite_server.admin.get(f"/v1/courses/{course_id}").status_code == 404
    press(page, "Create course")
    expect(page.get_by_role("status")).to_have_text("The course is ready.")
    assert items_of(sqlite_server, course_id) == {
        "Halve": {"chapter": "Week 1"},
        "Add": {"chapter": "Week 2"},
    }


def test_typing_more_items_leaves_the_others_alone(sqlite_server, teacher, api, course_id):
    before = items_of(sqlite_server, course_id)
    assert submit(
        teacher, f"/courses/{course_id}/typed-items", items="TIME <- parts\nspeed <- time"
    ).is_redirect
    changed = {"time": {"prerequisites": ["parts"]}, "speed": {"prerequisites": ["time"]}}
    assert items_of(sqlite_server, course_id) == before | changed
    assert submit(teacher, f"/courses/{course_id}/typed-items", items="parts <- speed").status_code == 422


def test_the_starter_course_and_the_template_load_and_never_replace_a_course(
    sqlite_server, teacher, api, course_id
):
    assert submit(teacher, "/new-course", source="starter", id=course_id).status_code == 409
    assert submit(teacher, "/new-course", source="starter", title=course_id).is_redirect
    template = {"file": ("course.csv", teacher.get("/template.csv").content)}
    assert submit(teacher, "/new-course", files=template, title=course_id).is_redirect
    sizes = [len(items_of(sqlite_server, course_id + end)) for end in ("", "-2", "-3")]
    assert sizes == [5, 42, 4]
    assert "Map of Algebra" in teacher.get(f"/courses/{course_id}-2/items?show=chapter:Algebra").text


def test_a_second_press_makes_no_second_course(sqlite_server, course_id):
    author = sign_in(sqlite_server, sqlite_server.new_key("teacher"))
    for _ in range(2):
        made = submit(author, "/new-course", source="typed", items="Counting", title=course_id)
        copied = submit(author, f"/courses/{course_id}/copy", title=f"{course_id} next")
    assert made.headers["location"] == f"/courses/{course_id}?done=repeated"
    assert copied.headers["location"] == f"/courses/{course_id}-next/setup?done=repeated"
    assert sqlite_server.admin.get(f"/v1/courses/{course_id}-2").status_code == 404


def test_an_id_made_from_a_title_is_none_that_another_key_lists(sqlite_server, course_id):
    sqlite_server.new_key("teacher", course_id)
    author = sign_in(sqlite_server, sqlite_server.new_key("teacher"))
    reply = submit(author, "/new-course", source="typed", items="Counting", title=course_id)
    assert reply.headers["location"].startswith(f"/courses/{course_id}-2?")


def test_renaming_copying_and_deleting(sqlite_server, teacher, api, course_id):
    path = f"/courses/{course_id}"
    submit(teacher, f"{path}/title", title="Brüche")
    assert ok(sqlite_server.admin.get(api)) == COURSE | {"title": "Brüche"}
    copy = submit(teacher, f"{path}/copy", title=f"{course_id} (Été)").headers["location"]
    assert copy.startswith(f"{path}-ete/")
    assert submit(teacher, f"{path}/delete", confirm="yes").status_code == 422
    post(sqlite_server.admin, api, answer(f"pupil-of-{course_id}", "q1", 1))
    submit(teacher, f"{path}/delete", confirm=course_id)
    on_disk = b"".join(file.read_bytes() for file in sqlite_server.folder.glob("test.db*"))
    assert f"pupil-of-{course_id}".encode() not in on_disk
    assert (teacher.get(path).status_code, teacher.get(copy).status_code) == (404, 200)


def test_a_course_file_is_previewed_before_it_is_saved(sqlite_server, page, api, course_id):
    page.goto(f"/courses/{course_id}/setup")
    upload(page, "Course file", "item,prerequisites\nparts,\nhalves,parts\n")
    press(page, "Preview changes")
    expect(page.locator(".outcome")).to_contain_text("Removed: compare, add, problems, time")
    assert len(items_of(sqlite_server, course_id)) == 5
    press(page, "Save changes")
    expect(page.locator(".outcome")).to_contain_text("The course is saved")
    assert list(items_of(sqlite_server, course_id)) == ["parts", "halves"]


def test_a_sheet_without_maxima_is_asked_about_imported_and_undone(sqlite_server, page, api, course_id):
    def scores():
        return sorted(
            record["score"] for record in ok(sqlite_server.admin.get(f"{api}/evidence"))["evidence"]
        )

    page.goto(f"/courses/{course_id}/results")
    upload(
        page,
        "Results file",
        "student,question,score,time\nada,q1,3,2026-03-02T09:00Z\nbo,q1,2,2026-03-02T09:00Z\n",
    )
    press(page, "Preview")
    expect(page.get_by_role("spinbutton")).to_have_value("3")
    assert_accessible(page)
    page.get_by_role("spinbutton").fill("4")
    press(page, "Continue")
    press(page, "Import")
    follow(page, "Upload another, or undo")
    assert scores() == [0.5, 0.75]
    follow(page, "Inbox")
    expect(page.locator(".facts").first).to_contain_text("Counted2")
    assert_accessible(page)
    follow(page, "Results")
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert scores() == []
    follow(page, "Inbox")
    expect(page.locator(".facts").first).to_contain_text("Counted0")
    expect(page.get_by_text("Undone by teacher")).to_be_visible()
    follow(page, "file.csv")
    expect(page.locator(".facts")).to_contain_text("New answers2")


def test_a_suggestion_counts_only_once_it_is_chosen_and_saved(sqlite_server, page, api, course_id):
    def mapped():
        return {q["id"]: q["items"] for q in ok(sqlite_server.admin.get(f"{api}/questions"))["questions"]}

    post(sqlite_server.admin, api, answer("ada", "new", 1))
    page.goto(f"/courses/{course_id}/questions")
    upload(page, "Question map,", "question,text,items\nnew,Compare these two fractions,\n")
    press(page, "Preview")
    press(page, "Apply the file")
    follow(page, "See the questions")
    press(page, "Fill them in, to check")
    expect(page.get_by_label("Item for new")).to_have_value("compare")
    page.get_by_label("Item for new").select_option("")
    press(page, "compare")
    assert mapped()["new"] == []
    assert_accessible(page)
    press(page, "Add another item to new")
    page.get_by_label("Item for new").last.select_option("parts")
    press(page, "Save map")
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert mapped() == {q["id"]: q["items"] for q in COURSE["questions"]} | {"new": ["compare", "parts"]}


@pytest.mark.parametrize("form", ["file", "roster", "question-map"])
def test_an_unreadable_file_is_refused_on_a_page(teacher, api, course_id, form):
    reply = submit(teacher, f"/courses/{course_id}/{form}", files={"file": ("x.csv", b"\x89PNG\r\n\x00\x00")})
    assert (reply.status_code, reply.headers["content-type"]) == (422, "text/html; charset=utf-8")
