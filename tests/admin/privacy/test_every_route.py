"""Every route and page, as each role and as nobody, inside and outside the key's courses.

Who may call what is written out here, apart from the routes' own declarations. A new route counts as a
teacher's until it is listed.
"""

import re

from app.main import create_app
from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok

STUDENT = "/v1/courses/{course}/students/{student}"
OPEN = {
    "GET /healthz", "GET /livez", "GET /openapi.json", "GET /docs", "GET /docs/oauth2-redirect",
    "GET /xapi/about", "GET /login", "POST /login", "GET /static/{name}",
}  # fmt: skip
LMS = {
    "GET /v1/courses", "GET /v1/courses/{course}", "GET /v1/jobs/{job}",
    "GET /v1/courses/{course}/questions", "POST /v1/courses/{course}/questions",
    "POST /v1/courses/{course}/evidence",
    "PUT /v1/courses/{course}/evidence/{record}", "DELETE /v1/courses/{course}/evidence/{record}",
    f"GET {STUDENT}/mastery", f"GET {STUDENT}/mastery/as-of", f"GET {STUDENT}/predictions",
    f"GET {STUDENT}/next-steps", f"POST {STUDENT}/next", f"GET {STUDENT}/items/{{item}}/gap",
    "POST /xapi/statements", "PUT /xapi/statements",
    "POST /v1/grades/predictions", "POST /v1/grades/class-predictions",
    "GET /", "POST /logout", "GET /grades", "POST /grades",
}  # fmt: skip
ADMIN = re.compile(r"(/v1)?/(keys|audit|metrics|students/|jobs/|grades/(models|previews|comparison))")
ENDS_THE_COURSE = {"DELETE /v1/courses/{course}", "POST /courses/{course}/delete"}


def every_route():
    for route in create_app().routes:
        for method in sorted(getattr(route, "methods", set()) - {"HEAD", "OPTIONS"}):
            if ":path}" not in route.path:  # xAPI's answer to resources that it does not offer
                yield method, route.path


def roles_for(method, path):
    if f"{method} {path}" in LMS:
        return {"admin", "teacher", "lms"}
    return {"admin"} if ADMIN.match(path) else {"admin", "teacher"}


class Visitor:
    """Holds a key for the API, and a sign-in made with it for the pages."""

    def __init__(self, server, key):
        self.api, self.browser, self.csrf = server.client(key), server.client(), ""
        if key:
            self.browser.post("/login", data={"key": key})
            self.csrf = re.search(r'name="csrf" value="(\w+)"', self.browser.get("/grades").text)[1]

    def call(self, method, path, values):
        address = re.sub(r"{(\w+)}", lambda name: values.get(name[1], "7654321"), path)
        if path.endswith("/as-of"):
            address += "?at=2030-01-01T00:00:00Z"
        if path.startswith(("/v1", "/xapi", "/metrics")):
            return self.api.request(method, address, headers={"X-Experience-API-Version": "1.0.3"})
        return self.browser.request(method, address, data={"csrf": self.csrf} if method == "POST" else None)


def fill(server, course):
    ok(server.admin.put(course, json=COURSE | {"title": "secret-title"}))
    post(server.admin, course, answer("secret-pupil", "q1", 1))


def test_each_route_admits_exactly_who_it_should(server, course, course_id):
    fill(server, course)
    walked = [route for route in every_route() if " ".join(route) not in OPEN]
    documented = ok(server.anonymous.get("/openapi.json"))["paths"]
    assert {(m.upper(), path) for path in documented for m in documented[path]} <= set(every_route())
    walked.sort(key=lambda route: (route[1] == "/logout", " ".join(route) in ENDS_THE_COURSE))
    callers = [
        (None, False),
        ("lms", False),
        ("teacher", False),
        ("lms", True),
        ("teacher", True),
        ("admin", True),
    ]
    faults = []
    for role, inside in callers:
        key = role and ok(
            server.admin.post("/v1/keys", json={"name": role, "role": role, "courses": [course_id] * inside})
        )
        visitor = Visitor(server, key and key["key"])
        for method, path in walked:
            values = {"course": course_id} | (
                {"student": "secret-pupil", "item": "parts"} if method == "GET" else {}
            )
            response = visitor.call(method, path, values)
            sent_to_sign_in = response.headers.get("location", "").startswith("/login") and path != "/logout"
            status = 401 if sent_to_sign_in else response.status_code
            if role is None:
                right = status == 401
            elif "{course}" in path and not inside:
                right = status == 404
            elif role not in roles_for(method, path):
                right = status == 403
            else:
                right = status not in (401, 403) and status < 500 and "no course" not in response.text
                right &= not (
                    "/students/{student}" in path and "{course}" in path and method == "GET" and status != 200
                )
            shown = re.sub(r"next=\S+|value=\S+", "", response.text)
            if not right or ((not inside or status == 403) and re.search("secret-pupil|secret-title", shown)):
                faults.append((role, inside, method, path, status))
            if f"{method} {path}" in ENDS_THE_COURSE and server.admin.get(course).status_code == 404:
                fill(server, course)
                ok(server.admin.put(f"/v1/keys/{key['id']}/courses", json=[course_id]))
    assert faults == []


def test_jobs_and_imports_stay_inside_their_course(server, course, course_id):
    sheet = {"file": ("marks.csv", "student,question,score,maximum,time\nada,q1,1,1,2026-03-02T09:00:00Z\n")}
    started = server.admin.post(f"{course}/imports", files=sheet)
    job, import_id = started.json()["job"], server.result(started)["id"]
    assert server.client_as("teacher", course_id).get(f"/v1/jobs/{job}").status_code == 200
    assert server.client_as("lms", course_id).get(f"/v1/jobs/{job}").status_code == 403

    outsider, own = Visitor(server, server.new_key("teacher")), f"{course_id}-own"
    ok(outsider.api.put(f"/v1/courses/{own}", json=COURSE))
    values = {"course": own, "job": job, "import_id": str(import_id)}
    reaching = [
        route
        for route in every_route()
        if re.search("{job}|{import_id}", route[1]) and "teacher" in roles_for(*route)
    ]
    assert len(reaching) >= 4
    assert {outsider.call(method, path, values).status_code for method, path in reaching} == {404}
    assert len(ok(server.admin.get(f"{course}/evidence"))["evidence"]) == 1


def test_a_job_outside_any_course_is_only_its_starters(server):
    started = server.admin.post(
        "/v1/grades/models", files={"file": ("past.csv", "G1,G3\n1,2\n")}, data={"subject": "private"}
    )
    server.finish(started)
    for role in ("teacher", "lms"):
        assert server.client_as(role).get(f"/v1/jobs/{started.json()['job']}").status_code == 404
