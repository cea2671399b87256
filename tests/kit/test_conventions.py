import re

import pytest

from tests.helpers import answer, mastery, post, refusal
from tests.server import ok, segment

ODD_IDS = [
    "https://lms.example/u/7?x=1#y",
    "a/mastery",
    "100%25",
    "%2F",
    "Zoë 学生 🎓",
    " a ",
    "...",
    "x/../y",
    "𝕏" * 512,
]


def test_odd_ids_work_in_every_place_in_a_path(server, course):
    for odd in ODD_IDS:
        post(server.admin, course, answer(odd, "q1", 0, id=odd))
        assert ok(server.admin.get(f"{course}/students/{segment(odd)}/mastery"))["student"] == odd
        ok(server.admin.put(f"{course}/evidence/{segment(odd)}", json=answer(odd, "q2", 1)))
        assert mastery(server.admin, course, odd)["compare"]["evidence"] == 1
        assert server.admin.delete(f"{course}/evidence/{segment(odd)}").status_code == 204
    assert ok(server.admin.get(f"{course}/evidence"))["evidence"] == []


@pytest.mark.parametrize(
    "ending", ["/", "/evidence/", "%2F", "%0A", "/evidence/%2E%2E", "/evidence/%00", "/evidence/%FF"]
)
def test_an_odd_path_never_reaches_another_route(server, course, ending):
    assert refusal(server.admin.delete(course + ending), 404)
    assert server.admin.get(course).status_code == 200


@pytest.mark.parametrize(
    "record",
    [
        '{"student": "a", "item": "add", "score": NaN}',
        '{"student": "a", "item": "add", "score": 1e999}',
        '{"student": "a", "item": "add", "score": 99999999999999999999999999}',
        '{"student": "a\\u0000", "item": "add", "score": 1}',
        '{"student": "\\ud800", "item": "add", "score": 1}',
        '{"student": "a", "item": "add", "score": 1, "at": "9999-12-31T23:59:59-23:00"}',
        '{"student": "a", "item": "add", "score": 1, "at": "0001-01-01T00:00:00+23:00"}',
        "[" * 100_000,
    ],
    ids=["nan", "infinite", "huge", "nul", "surrogate", "future", "past", "nested"],
)
def test_values_that_break_parsers_and_databases_are_refused(server, course, record):
    assert refusal(server.admin.post(f"{course}/evidence", content=f'{{"evidence": [{record}]}}'), 422)


def test_a_body_past_the_limit_is_refused_declared_or_not(sqlite_server, course_id):
    path, block = f"/v1/courses/{course_id}", b" " * 2**20
    assert "limit" in refusal(sqlite_server.admin.put(path, content=block * 33), 413)
    assert "limit" in refusal(sqlite_server.admin.put(path, content=iter([block] * 33)), 413)
    assert "values" in refusal(sqlite_server.admin.put(path, content=b"[" + b"[]," * 2**20 + b"[]]"), 413)


def test_lists_page_by_cursor(server, course):
    post(server.admin, course, *(answer(f"s{n}", "q1", 1, id=f"r{n}") for n in range(5)))
    for path, field, key, prefix in (
        ("evidence", "evidence", "id", "r"),
        ("mastery", "students", "student", "s"),
    ):
        seen, query = [], {"limit": 2}
        while query.get("after", True):
            page = ok(server.admin.get(f"{course}/{path}", params=query))
            seen.append([entry[key] for entry in page[field]])
            query["after"] = page["next"]
        assert seen == [[f"{prefix}{n}" for n in numbers] for numbers in ([0, 1], [2, 3], [4])]
    assert "limit" in refusal(server.admin.get(f"{course}/evidence?limit=1001"), 422)
    assert "after" in refusal(server.admin.get(f"{course}/evidence?after=x"), 422)


def test_the_openapi_page_needs_no_outside_host_and_its_examples_work(sqlite_server, course_id):
    page = sqlite_server.anonymous.get("/docs").text
    assert "//" not in page
    for address in re.findall(r'(?:src|href)="([^"]+)"', page):
        assert sqlite_server.anonymous.get(address).status_code == 200
    schemas = ok(sqlite_server.anonymous.get("/openapi.json"))["components"]["schemas"]
    path = f"/v1/courses/{course_id}"
    ok(sqlite_server.admin.put(path, json=schemas["CourseDocument"]["examples"][0]))
    receipt = ok(sqlite_server.admin.post(f"{path}/evidence", json=schemas["EvidenceBody"]["examples"][0]))
    assert receipt == {"accepted": 4, "duplicates": 0, "held": 0}
