from tests.admin.privacy.calls import ADMINS, TEACHERS, Call
from tests.admin.privacy.school import School
from tests.server import ok

STUDENT = "/v1/courses/{course}/students/{student}"
PAGE = "/courses/{course}/students/{student}"
ROSTER = "student,name,section\n{student},Own Pupil,{section}\n"
SPARE = School.spare_student


def with_alias(school):
    values = SPARE(school) | {"alias": school.fresh()}
    ok(
        school.admin.post(
            f"{school.api}/students/{values['student']}/aliases", json={"aliases": [values["alias"]]}
        )
    )
    return values


def next_course(school):
    return {"to": school.spare_course()["course"]}


CALLS = {
    f"PUT {STUDENT}": Call(json={"display_name": "Own Pupil"}),
    f"DELETE {STUDENT}": Call(prepare=SPARE),
    f"POST {STUDENT}/aliases": Call(json={"aliases": ["{fresh}"]}, prepare=SPARE),
    f"DELETE {STUDENT}/aliases/{{alias}}": Call(prepare=with_alias),
    f"POST {STUDENT}/tokens": Call(TEACHERS | {"lms"}),
    f"DELETE {STUDENT}/tokens": Call(TEACHERS | {"lms"}, prepare=SPARE),
    "GET /v1/students/{student}/export": Call(ADMINS),
    "DELETE /v1/students/{student}": Call(ADMINS, prepare=SPARE),
    "POST /v1/courses/{course}/roster": Call(file=ROSTER),
    "POST /courses/{course}/roster": Call(file=ROSTER),
    "PATCH /v1/courses/{course}/students": Call(
        json={"students": ["{student}"], "active": False}, prepare=SPARE
    ),
    "POST /v1/courses/{course}/cohort-moves": Call(json={"to": "{to}"}, prepare=next_course),
    "POST /courses/{course}/cohort-moves": Call(data={"to": "{to}", "dry_run": "1"}, prepare=next_course),
    "POST /courses/{course}/students": Call(data={"id": "{fresh}", "section": "{section}"}),
    "POST /courses/{course}/moves": Call(data={"students": "{student}", "action": "leave"}, prepare=SPARE),
    f"POST {PAGE}/name": Call(data={"display_name": "Own Pupil"}),
    f"POST {PAGE}/merge": Call(data={"aliases": "{fresh}"}, prepare=SPARE),
    f"POST {PAGE}/split": Call(data={"alias": "{alias}"}, prepare=with_alias),
    f"POST {PAGE}/link": Call(),
    f"POST {PAGE}/link/withdrawal": Call(prepare=SPARE),
    f"POST {PAGE}/erasure": Call(data={"confirm": "{student}"}, prepare=SPARE),
}
