"""Every route and page, as each role and as nobody, inside and outside the course and its sections.

An allowed call must work, and any other must be refused with the right status. `calls/` says which is which.
While you work on a few routes, set ROUTES to a pattern that picks them.
"""

import io
import os
import re
from difflib import unified_diff
from itertools import product

import httpx
import openpyxl

from app.main import create_app
from tests.admin.privacy.calls import OPEN, READERS, TEACHERS, Call, all_calls
from tests.admin.privacy.school import School
from tests.server import ok


def every_route():
    for route in create_app().routes:
        for method in sorted(getattr(route, "methods", set()) - {"HEAD", "OPTIONS"}):
            if ":path}" not in route.path:  # xAPI's answer to resources that it does not offer
                yield f"{method} {route.path}"


def refusal_due(visitor, route, call):
    """The status that must refuse this visitor, or None if the call must work."""
    if visitor.role is None:
        return 401
    if not visitor.inside and ("{course}" in route or ("/v1/jobs/" in route and visitor.role != "student")):
        return 404
    who = call.who or (READERS if route.startswith("GET") else TEACHERS)
    if not visitor.has_role(who, in_course="{course}" in route):
        return 403
    if (call.whole_course and visitor.limited) or (
        call.people_only and visitor.key_id and visitor.role != "admin"
    ):
        return 403
    return 403 if call.account_only and not visitor.person_id else None


def follow_to_the_end(school, reply):
    """The replies that a call leads to: a job's last state, or the page that it redirects to."""
    replies = [reply]
    while reply.status_code == 202 or reply.is_redirect:
        address = reply.headers.get("location") or f"/v1/jobs/{reply.json()['job']}"
        if job := re.search(r"/jobs/(\w+)", address):
            state = school.server.finish(httpx.Response(202, json={"job": job[1]}))
            if state["status"] == "failed":
                return [*replies, httpx.Response(500, text=state["error"], request=reply.request)]
        reply = (school.visitor.browser if reply.is_redirect else school.visitor.api).get(address)
        replies.append(reply)
    return replies


def fault_in(school, route, call):
    visitor, refusal = school.visitor, refusal_due(school.visitor, route, call)
    values = school.values | (call.prepare(school) if refusal is None else {})
    replies = follow_to_the_end(school, visitor.send(*route.split(), call, values))
    last = replies[-1]
    sent_to_sign_in = len(replies) > 1 and last.url.path == "/login" and route != "POST /logout"
    status, wanted = 401 if sent_to_sign_in else last.status_code, refusal or call.status
    if status != wanted if wanted else not 200 <= status < 300:
        said = re.search(r'role="alert">(.*)', last.text)
        return f"{status} in place of {wanted or 'success'}: {said[1] if said else last.text[:300]}"
    if refusal or not visitor.inside:
        return leak_in(replies, r"(own|secret)-[\w-]+")
    if not visitor.limited:
        return None
    classmates = rf"|own-{school.course}-[1-9]" * (visitor.role == "student")
    return leak_in(replies, rf"secret-[\w-]+{classmates}") or fault_outside_the_limit(
        school, route, call, values
    )


def leak_in(replies, pattern):
    # A page may give back the address that was asked for.
    shown = re.sub(r"next=\S+|name=.next. value=\S+", "", " ".join(reply.text for reply in replies))
    leak = re.search(pattern, shown)
    return leak and f"shows {leak[0]}"


def fault_outside_the_limit(school, route, call, values):
    """The same call for a student or a record of the other section must change and show nothing."""
    hidden = school.hidden | (
        {"student": f"own-{school.course}-1"} if school.visitor.role == "student" else {}
    )
    for name in ("student", "record"):
        if f"{{{name}}}" not in f"{route} {call.json} {call.data} {call.file} {call.params}":
            continue
        before = school.other_section()
        replies = follow_to_the_end(
            school, school.visitor.send(*route.split(), call, values | {name: hidden[name]})
        )
        # A sheet's rows for others are skipped, and the rest of it counts.
        if not call.file and replies[0].status_code != 404:
            return f"{replies[0].status_code} for a {name} outside the limit"
        if school.other_section() != before:
            return f"changes a {name} outside the limit"
        if leak := leak_in(replies, rf"(?!{hidden[name]})secret-[\w-]+"):
            return f"for a {name} outside the limit, {leak}"
    return None


def chosen_routes():
    return list(filter(re.compile(os.environ.get("ROUTES", "")).search, every_route()))


def test_every_route_that_changes_something_is_listed(sqlite_server):
    routes, calls = set(every_route()), all_calls()
    documented = ok(sqlite_server.anonymous.get("/openapi.json"))["paths"]
    assert {f"{method.upper()} {path}" for path in documented for method in documented[path]} <= routes
    assert sorted(set(calls) - routes) == [], "these routes are gone"
    assert sorted(route for route in routes - set(calls) if not route.startswith("GET")) == []


def test_each_route_works_for_exactly_who_it_should(server, course_id):
    school, calls, faults = School(server, course_id), all_calls(), []
    school.values |= school.spare_import()
    # Roles are judged alike on both databases. The limit is SQL, and so is tried on each.
    on_sqlite = server.database_url.startswith("sqlite")
    visitors = [v for v in school.visitors if on_sqlite or (v.limited and v.inside and v.role != "viewer")]
    # Reads come first, since an erasure also deletes jobs, and signing out comes last.
    for route in sorted(chosen_routes(), key=lambda r: (not r.startswith("GET"), r == "POST /logout")):
        call = calls.get(route, Call())
        for visitor in visitors if call is not OPEN else ():
            school.visitor = visitor
            if visitor.client_for(route.split()[1]) and (fault := fault_in(school, route, call)):
                faults.append(f"{route} as {visitor}: {fault}")
    assert not faults, "\n".join(faults)


def test_nothing_that_a_limited_caller_reads_depends_on_another_section(server, course_id):
    """This finds counts, averages and pages that leak without naming anyone.

    The course is calibrated by hand, since every section's answers rightly go into a calibration.
    """
    school, calls = School(server, course_id), all_calls()
    ok(server.admin.put(school.api, json=ok(server.admin.get(school.api)) | {"calibration": "manual"}))
    values = school.values | school.spare_import()
    server.result(server.admin.post(f"{school.api}/calibration"))
    readers = [v for v in school.visitors if v.limited and v.inside and v.role in ("teacher", "student")]

    def read_everything():
        replies = {}
        for route, visitor in product(chosen_routes(), readers):
            call, path = calls.get(route, Call()), route.split()[1]
            if route.startswith("GET") and visitor.client_for(path) and call is not OPEN:
                reply = visitor.send("GET", path, call, values)
                is_text = not reply.content.startswith(b"PK")
                # Pages have the time of day, and a fresh id for each form.
                text = re.sub(r'datetime="[^"]+"|value="\w{32}"', "", reply.text)
                replies[route, repr(visitor)] = text if is_text else workbook_cells(reply.content)
        return replies

    before = read_everything()
    school.change_the_other_section()
    after, faults = read_everything(), []
    for key in before:
        lines = unified_diff(*(re.split(r"[,\n]", str(side[key])) for side in (before, after)), n=0)
        faults += [f"{key}: {line[:200]}" for line in list(lines)[3:7]]
    assert not faults, "\n".join(faults)
    latest = ok(readers[0].api.get(f"{school.api}/calibration"))["versions"][0]
    assert (latest["students"], latest["answers"], latest["effect"]) == (None, None, None)


def workbook_cells(content):
    return [list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(content))]


def test_jobs_and_imports_stay_inside_their_course(server, course_id):
    school = School(server, course_id)
    values = school.values | school.spare_import()
    before = ok(server.admin.get(f"{school.api}/evidence"))
    school.visitor = next(v for v in school.visitors if v.role == "teacher" and not v.inside)
    own = {"course": f"{course_id}-own"}
    ok(school.visitor.api.put(f"/v1/courses/{own['course']}", json={"items": [{"id": "parts"}]}))
    reaching = [route for route in every_route() if re.search("{course}.*({job}|{import_id})", route)]
    assert len(reaching) >= 3
    for route in reaching:
        assert school.visitor.send(*route.split(), Call(), values | own).status_code == 404, route
    assert ok(server.admin.get(f"{school.api}/evidence")) == before


def test_a_job_outside_any_course_is_only_its_starters(server):
    started = server.admin.post(
        "/v1/grades/models", files={"file": ("past.csv", "G1,G3\n1,2\n")}, data={"subject": "private"}
    )
    server.finish(started)
    for role in ("teacher", "lms"):
        assert server.client_as(role).get(f"/v1/jobs/{started.json()['job']}").status_code == 404
