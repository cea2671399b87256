from tests.admin.privacy.calls import ADMINS, TEACHERS, Call
from tests.admin.privacy.school import School
from tests.server import ok

STUDENT = "/v1/courses/{course}/students/{student}"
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
}
