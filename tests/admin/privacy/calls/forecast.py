from functools import cache

from tests.admin.privacy.calls import Call
from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok

BANDS = {"target": "Exam", "bands": "Pass=50, Fail=0", "scale": "0-100"}
MARKS = "Student ID,Exam\n{student},61\n"


def upload(school, course, marks):
    sheet = "Student ID,Exam\n" + "".join(f"{student},{mark}\n" for student, mark in marks.items())
    ok(school.admin.post(f"/v1/courses/{course}/final-marks", files={"file": ("m.csv", sheet)}, data=BANDS))


@cache
def past_course(school):
    course, marks = school.fresh(), {f"past-{number}": 20 + 3 * number for number in range(24)}
    ok(school.admin.put(f"/v1/courses/{course}", json=COURSE))
    post(
        school.admin,
        f"/v1/courses/{course}",
        *(answer(name, "q1", mark / 100) for name, mark in marks.items()),
    )
    upload(school, course, marks)
    return course


def joined_past(school):
    school.visitor.join(past_course(school))
    return {"past": past_course(school)}


@cache
def forecasting(school):
    upload(school, school.course, {school.values["student"]: 70, school.hidden["student"]: 30})
    started = school.admin.post(f"{school.api}/forecast", json={"learn_from": [past_course(school)]})
    assert school.server.result(started)["students"]
    return {}


CALLS = {
    **{
        route: call
        for prefix in ("/v1/courses/{course}", "/courses/{course}")
        for route, call in {
            f"GET {prefix}/forecast": Call(prepare=forecasting),
            f"GET {prefix}/final-marks": Call(prepare=forecasting),
            f"POST {prefix}/final-marks": Call(file=MARKS, data=BANDS, whole_course=True),
        }.items()
    },
    "POST /v1/courses/{course}/forecast": Call(
        json={"learn_from": ["{past}"]}, prepare=joined_past, whole_course=True
    ),
    "POST /courses/{course}/forecast": Call(
        data={"learn_from": "{past}"}, prepare=joined_past, whole_course=True
    ),
    "DELETE /v1/courses/{course}/forecast": Call(whole_course=True),
    "DELETE /v1/courses/{course}/final-marks": Call(whole_course=True),
    "POST /courses/{course}/final-marks/deletion": Call(whole_course=True),
}
