"""Grade predictions, and the models and comparisons behind them."""

import pytest
from playwright.sync_api import expect

from tests.grades.schools import OWN, as_file, simulated, simulated_long
from tests.grades.test_samples import sample
from tests.server import ADMIN_KEY, ok
from tests.web.browser import PHONE, assert_accessible, follow, press, upload, visit
from tests.web.school import past_students

MODELS = "/v1/grades/models"


@pytest.fixture
def page(sqlite_server, browser):
    with visit(browser, sqlite_server, ADMIN_KEY, viewport=PHONE) as opened:
        yield opened


def train(server, subject, table, **fields):
    fields = OWN | {"subject": subject, "algorithm": "nb"} | fields
    return server.result(server.admin.post(MODELS, files={"file": ("past.csv", as_file(table))}, data=fields))


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download CSV")
    return download.value.path().read_text("utf-8-sig").splitlines()


def test_a_class_file_gives_names_bands_risk_and_reasons(sqlite_server, browser):
    with visit(browser, sqlite_server, sqlite_server.new_key("teacher")) as page:
        follow(page, "Grades")
        upload(page, "Class file", "Name,G1,G2\nAda,17,18\nBo,99,7\n")
        press(page, "Predict")
        expect(page.get_by_role("alert")).to_contain_text("G1")
        upload(
            page,
            "Class file",
            "Name,G1,G2,sex,Form\nAda,17,18,F,8A\n<b>Bo</b>,6,7,M,8A\nAverage,11.5,12.5,,\n",
        )
        press(page, "Predict")
        expect(page.locator(".outlooks .who")).to_have_text(["<b>Bo</b>", "Ada"])
        reply = sqlite_server.admin.post("/v1/grades/predictions", json={"students": [{"G1": 6, "G2": 7}]})
        (expected,) = ok(reply)["predictions"]
        first = page.locator(".outlooks > li").first
        expect(first.locator(".band strong")).to_have_text(expected["band"])
        assert (
            abs(int(first.locator(".risk").text_content().split()[-1].strip(">%")) - 100 * expected["risk"])
            <= 1
        )
        expect(first.locator(".why")).to_contain_text("G2 = 7")
        assert_accessible(page)
        assert downloaded(page)[1].startswith("Ada,17,18,F,8A,A,")


def test_the_chosen_subject_predicts_and_the_download_is_that_result(sqlite_server, page, course_id):
    train(sqlite_server, course_id, simulated(80))
    follow(page, "Grades")
    page.get_by_label("Subject").select_option(course_id)
    upload(page, "Class file", "Name,Term 1,Term 2\nAda,80,85\nBo,30,25\n")
    press(page, "Predict")
    expect(page.get_by_label("Role of the column Term 2")).to_have_value("Spring")
    press(page, "Continue")
    expect(page.locator(".outcome")).to_contain_text(f"Predicted by {course_id}, version 1")
    expect(page.locator(".outlooks .band strong")).to_have_text(["Fail", "Distinction"])
    newer = train(sqlite_server, course_id, simulated(80, seed=1))
    ok(sqlite_server.admin.post(f"{MODELS}/{newer['model']}/activation"))
    assert downloaded(page)[1].endswith(f'"{course_id}, version 1"')


def test_a_long_table_lists_each_student_once(sqlite_server, page, course_id):
    train(
        sqlite_server,
        course_id,
        simulated_long(),
        target="mark",
        student_column="student",
        time_column="week",
    )
    page.goto(f"/grades?subject={course_id}")
    upload(page, "Class file", "student,week,mark\nAda,3,20\nAda,1,90\nAda,2,30\nBo,1,70\nBo,2,85\nBo,3,90\n")
    press(page, "Predict")
    expect(page.locator(".outlooks .who")).to_have_text(["Ada", "Bo"])
    assert [line.split(",")[:3] for line in downloaded(page)[1:]] == [["Ada", "3", "20"], ["Bo", "3", "90"]]


def test_an_admin_previews_trains_rolls_back_and_deletes(sqlite_server, page, course_id):
    for version in (1, 2):
        follow(page, "Models")
        upload(page, "Past students", sample("percent-past.csv").decode())
        page.get_by_label("Subject").fill(course_id)
        page.get_by_label("Classifier").select_option(label="Naive Bayes")
        page.get_by_label("Bands, best first").fill("Pass=half, Fail=0")
        press(page, "Preview")
        expect(page.locator(".field", has_text="Bands, best first")).to_contain_text("Type a number")
        page.get_by_label("Bands, best first").fill("Pass=50%, Fail=0")
        press(page, "Preview")
        expect(page.get_by_label("Role of the column Final %")).to_have_value("target")
        press(page, "Continue")
        expect(page.get_by_role("rowheader", name="Gender")).to_be_visible()
        page.get_by_label("Role of the column Class").select_option("ignore")
        press(page, "Update the preview")
        expect(page.get_by_role("row", name="Class You left it out")).to_be_visible()
        press(page, "Train")
        expect(page.locator("h1")).to_have_text(f"{course_id}, version {version}")
    models = ok(sqlite_server.admin.get(MODELS, params={"subject": course_id}))["models"]
    assert models[0]["attributes"] == ["Attendance %", "Autumn %", "Spring %"]
    expect(page.locator(".card", has_text="Version 1, which was in use")).to_contain_text(
        f"{models[1]['metrics']['accuracy']:.1%}"
    )
    assert_accessible(page)

    follow(page, "Models")
    row = page.get_by_role("row", name=f"{course_id}, version 1")
    press(row, "Use this")
    expect(row).to_contain_text("In use")
    follow(page, f"{course_id}, version 2")
    press(page, "Delete this model")
    expect(page.get_by_role("status")).to_contain_text("deleted")
    models = ok(sqlite_server.admin.get(MODELS, params={"subject": course_id}))["models"]
    assert [(model["version"], model["active"]) for model in models] == [(1, True)]


def test_an_admin_compares_classifiers_and_finds_the_comparison_again(page, course_id):
    page.goto("/grades/comparison")
    upload(page, "Past students", past_students(), name=f"{course_id}.csv")
    for name in ("tuned for grades", "one-dependence", "Gini"):
        page.get_by_label(name).uncheck()
    press(page, "Preview")
    press(page, "Compare")
    follow(page, "Comparisons")
    follow(page, f"{course_id}.csv")
    expect(page.get_by_role("group", name="Figures").locator("tbody tr")).to_have_count(2)
    assert page.locator(".picture").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    page.get_by_text("Which bands each one confuses").click()
    matrix = page.get_by_role("group", name="Confusion matrix of Naive Bayes")
    assert sum(map(int, matrix.locator("td").all_text_contents())) == 80
    assert_accessible(page)
    press(page, "Delete this comparison")
    expect(page.get_by_role("status")).to_contain_text("deleted")
    expect(page.get_by_role("link", name=f"{course_id}.csv")).to_have_count(0)
