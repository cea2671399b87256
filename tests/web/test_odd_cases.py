"""Courses, records and models that are seldom met, from a plain client."""

import re
import time
from itertools import combinations

import pytest

from app.courses.compiled import CompiledCourse
from app.courses.schemas import ItemDocument
from app.web.layout import BOX_HEIGHT, BOX_WIDTH, draw
from app.web.outline import MOST_ON_A_MAP, choose_part
from app.web.wording import brief, label
from tests.data import curriculum
from tests.helpers import post
from tests.server import ADMIN_KEY, ok
from tests.web.browser import sign_in, submit
from tests.web.school import sheet


@pytest.fixture
def admin(sqlite_server):
    return sign_in(sqlite_server, ADMIN_KEY)


def read(client, path):
    reply = client.get(path, follow_redirects=True)
    assert reply.status_code == 200, path
    return reply.text


def finish(client, reply):
    """A job's page, as a browser without scripts comes to see it."""
    while "<progress" in (text := read(client, reply.headers["location"])):
        time.sleep(0.1)
    return text


def compiled_version(prerequisites):
    items = {key: ItemDocument(id=key, prerequisites=before) for key, before in prerequisites.items()}
    return CompiledCourse(None, None, items, {}, {}, None)


def test_a_course_from_empty_to_every_kind_of_record(sqlite_server, admin, course_id):
    api, path = f"/v1/courses/{course_id}", f"/courses/{course_id}"
    of_course = ["", "/items", "/items/a", "/questions", "/setup", "/inbox", "/calibration", "/mastery.csv"]
    of_student = ["/students/ada", "/students/ada/items/a"]
    lone = {"id": "a", "table": [[1, 0, 0, 0]]}
    ok(sqlite_server.admin.put(api, json={"items": [lone, {"id": "gone"}]}))
    for page in of_course:
        read(admin, path + page)
    assert "What to do first" in read(admin, path)

    ok(sqlite_server.admin.put(f"{api}/students/ada", json={}))
    for page in of_course + of_student:
        read(admin, path + page)

    likelihood = {"E": 0.7, "F": 0.5, "A": 0.2, "N": 0}
    records = [
        {"item": "gone", "score": 1},
        {"question": "q", "score": 0},
        {"item": "a", "likelihood": likelihood},
    ]
    post(sqlite_server.admin, api, *({"student": "ada"} | record for record in records))
    ok(sqlite_server.admin.put(api, json={"items": [lone]}))
    for page in of_course + of_student:
        read(admin, path + page)
    text = read(admin, f"{path}/students/ada")
    assert text.count("does not count yet") == 2
    assert "Likelihood E 0.7 F 0.5 A 0.2 N 0" in text


def test_a_correction_stays_with_the_id_that_it_was_sent_under(sqlite_server, admin, course_id):
    api, path = f"/v1/courses/{course_id}", f"/courses/{course_id}/students/ada"
    ok(sqlite_server.admin.put(api, json={"items": [{"id": "a"}]}))
    post(
        sqlite_server.admin,
        api,
        *({"id": who, "student": who, "item": "a", "score": 0} for who in ("ada", "17")),
    )
    ok(sqlite_server.admin.post(f"{api}/students/ada/aliases", json={"aliases": ["17"]}))
    form = read(admin, f"{path}/items/a").partition("/corrections")[2].partition("</form>")[0]
    fields = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
    for percent, status in (("101", 422), ("nan", 422), ("", 422), ("50", 303)):
        assert admin.post(f"{path}/corrections", data=fields | {"percent": percent}).status_code == status
    stored = ok(sqlite_server.admin.get(f"{api}/evidence"))["evidence"]
    assert {record["student"]: record["score"] for record in stored} == {"ada": 0, "17": 0.5}
    assert submit(admin, f"{path}-absent/ratings", item="a", state="E").status_code == 404


def test_the_inbox_says_why_a_statement_was_rejected(sqlite_server, admin, course_id):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json={"items": [{"id": "a"}]}))
    verb = {"id": "http://adlnet.gov/expapi/verbs/answered"}
    broken = {
        "actor": {},
        "verb": verb,
        "object": {"id": "https://example.org/q"},
        "result": {"success": True},
    }
    lms = sqlite_server.client_as("lms", course_id)
    lms.post("/xapi/statements", json=[broken], headers={"X-Experience-API-Version": "1.0.3"})
    (rejection,) = ok(sqlite_server.admin.get(f"/v1/courses/{course_id}/inbox"))["rejected"]
    assert rejection["statement"] in read(admin, f"/courses/{course_id}/inbox")


def test_a_schools_own_model_of_labels_names_students_by_its_id_column(admin, course_id):
    rows = [(f"Pupil {n}", n % 50, "pass" if n % 50 + 7 * n % 31 > 35 else "fail") for n in range(100)]
    past = {"file": ("past.csv", sheet(["Name", "Mock", "Result"], *rows))}
    options = {"subject": course_id, "target": "Result", "bands": "pass, fail", "algorithm": "nb"}
    assert f"{course_id}, version 1" in finish(admin, submit(admin, "/grades/models", files=past, **options))
    assert "pass, fail" in read(admin, f"/grades?subject={course_id}")
    now = {"file": ("now.csv", "Name,Mock\nAda,45\nBo,3\nCy,\n")}
    text = submit(admin, "/grades", files=now, subject=course_id).text
    assert re.findall(r'class="who"><strong>(\w+)', text) == ["Bo", "Cy", "Ada"]
    assert text.count("Nothing is known of this student") == 1


@pytest.mark.parametrize("name", ["junyi-hiercdf", "alcpl-precalculus", "metacademy"])
def test_real_neighbourhoods_are_small_and_their_boxes_do_not_overlap(name):
    content = compiled_version(curriculum(name))
    for key in list(content.items)[::25]:
        drawing = draw(content, choose_part(content, f"item:{key}", of_interest=None))
        assert {key, *content.items[key].prerequisites} <= set(drawing.part.items)
        assert len(drawing.boxes) <= MOST_ON_A_MAP
        for geometry in drawing.geometries.values():
            for (x, y), (other_x, other_y) in combinations(geometry.corners, 2):
                assert abs(x - other_x) >= BOX_WIDTH or abs(y - other_y) >= BOX_HEIGHT


def test_a_thicket_keeps_only_the_arrows_that_no_others_imply():
    names = [str(number) for number in range(MOST_ON_A_MAP)]
    content = compiled_version({name: names[:place] for place, name in enumerate(names)})
    for geometry in draw(content, choose_part(content, "", of_interest=None)).geometries.values():
        assert len(geometry.arrows) == len(names) - 1


def test_a_standard_with_a_paragraph_for_a_title_is_shortened():
    title = "Interpret and compute quotients of fractions, and solve word problems that involve dividing them"
    assert (
        label(ItemDocument(id="6.NS.1", title=title))
        == "6.NS.1 Interpret and compute quotients of fractions, and…"
    )
    assert brief(f"Check “{title}”, then “Ratios”.") == (
        "Check “Interpret and compute quotients of fractions, and solve…”, then “Ratios”."
    )
