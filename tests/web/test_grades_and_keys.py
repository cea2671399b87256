"""Grade predictions, and the pages for admins."""

import pytest
from playwright.sync_api import expect

from tests.server import ADMIN_KEY, ok
from tests.web.browser import PHONE, assert_accessible, follow, press, upload, visit
from tests.web.school import past_students


@pytest.fixture
def page(sqlite_server, browser):
    with visit(browser, sqlite_server, ADMIN_KEY, viewport=PHONE) as opened:
        yield opened


def test_a_class_file_gives_bands_risk_and_reasons(sqlite_server, browser):
    with visit(browser, sqlite_server, sqlite_server.new_key("teacher")) as page:
        follow(page, "Grades")
        upload(page, "Class file", "Name,G1,G2\nAda,17,18\nBo,99,7\n")
        press(page, "Predict")
        expect(page.get_by_role("alert")).to_contain_text("G1")
        upload(page, "Class file", "Name,G1,G2,sex,Form\nAda,17,18,F,8A\n<b>Bo</b>,6,7,M,8A\n")
        press(page, "Predict")
        expect(page.locator(".outcome tbody th")).to_have_text(["<b>Bo</b>", "Ada"])
        reply = sqlite_server.admin.post("/v1/grades/predictions", json={"students": [{"G1": 6, "G2": 7}]})
        (expected,) = ok(reply)["predictions"]
        band, risk, reasons = page.locator(".outcome tbody tr").first.locator("td").all_inner_texts()
        assert band.startswith(expected["band"])
        assert abs(int(risk.strip().rstrip("%")) - 100 * expected["risk"]) < 1
        assert "G2 = 7" in reasons
        assert_accessible(page)
        with page.expect_download() as download:
            press(page, "Download CSV")
        assert download.value.path().read_text("utf-8-sig").splitlines()[1].startswith("Ada,17,18,F,8A,A,")


def test_an_admin_previews_trains_and_rolls_back(sqlite_server, page, course_id):
    for version in (1, 2):
        follow(page, "Models")
        upload(page, "Past students", past_students())
        page.get_by_label("Subject").fill(course_id)
        page.get_by_label("Classifier").select_option("nb")
        page.get_by_label("Bands, best first").fill("Pass=10, Fail=0")
        press(page, "Preview columns")
        expect(page.get_by_role("rowheader", name="sex")).to_be_visible()
        press(page, "Train")
        expect(page.locator("h1")).to_have_text(f"{course_id}, version {version}")
    follow(page, "Models")
    for version in (2, 1):
        row = page.get_by_role("row", name=f"{course_id}, version {version}")
        row.wait_for()
        if row.get_by_role("button").count():
            press(row, "Use this")
        expect(row).to_contain_text("In use")
    models = ok(sqlite_server.admin.get("/v1/grades/models", params={"subject": course_id}))["models"]
    assert [model["version"] for model in models if model["active"]] == [1]


def test_an_admin_compares_classifiers_in_a_chart(page):
    page.goto("/grades/comparison")
    upload(page, "Past students", past_students())
    for name in ("iwhnb-tuned", "aode", "tree-gini"):
        page.get_by_label(name, exact=True).uncheck()
    press(page, "Compare")
    expect(page.get_by_role("group", name="Figures").locator("tbody tr")).to_have_count(2)
    assert page.locator(".picture").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    page.get_by_text("Confusion matrices").click()
    counts = page.get_by_role("group", name="Confusion matrix of nb").locator("td").all_text_contents()
    assert sum(map(int, counts)) == 80
    assert_accessible(page)
