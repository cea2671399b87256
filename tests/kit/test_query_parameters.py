"""A misspelt filter is refused, on every route of the API."""

import re

from tests.helpers import refusal
from tests.server import ok


def test_every_api_route_refuses_an_unknown_query_parameter(sqlite_server, course_id):
    admin = sqlite_server.admin
    ok(admin.put(f"/v1/courses/{course_id}", json={"items": [{"id": "x"}]}))
    paths = ok(admin.get("/openapi.json"))["paths"]
    calls = [(method, path) for path in paths if path.startswith("/v1/") for method in paths[path]]
    assert len(calls) > 50
    for method, path in calls:
        address = re.sub(r"\{\w+\}", "1", path.replace("{course}", course_id))
        assert "secton" in refusal(admin.request(method, f"{address}?secton=8A"), 422), (method, path)
    assert "section" in refusal(admin.get(f"/v1/courses/{course_id}/reteach?secton=8A"), 422)
    assert sqlite_server.anonymous.get("/v1/courses?secton=8A").status_code == 401


def test_documented_parameters_pages_and_xapi_are_accepted(sqlite_server, course_id):
    admin, course = sqlite_server.admin, f"/v1/courses/{course_id}"
    ok(admin.put(course, json={"items": [{"id": "x"}]}))
    for path, operations in ok(admin.get("/openapi.json"))["paths"].items():
        for parameter in operations.get("get", {}).get("parameters", ()):
            if parameter["in"] == "query":
                address = re.sub(r"\{\w+\}", "1", path.replace("{course}", course_id))
                assert "unknown query" not in admin.get(address, params={parameter["name"]: "1"}).text
    ok(
        admin.post(
            f"{course}/evidence?mastery=true", json={"evidence": [{"student": "a", "item": "x", "score": 1}]}
        )
    )
    assert admin.get("/login?utm_source=mail").status_code == 200
    assert admin.get("/xapi/about?nocache=1").status_code == 200
