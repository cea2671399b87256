import atexit
from functools import cache

from tests.admin.privacy.calls import ADMINS, OPEN, OWNERS, Call
from tests.conftest import COURSE
from tests.lms.platform import Lms
from tests.lms.steps import connect, link
from tests.server import ok

PLATFORM = {"issuer": "https://lms.invalid", "client_id": "{client}"} | dict.fromkeys(
    ("auth_url", "token_url", "jwks_url"), "https://lms.invalid/"
)
PLATFORM_JSON, PLATFORM_FORM = PLATFORM | {"deployment_ids": ["1"]}, PLATFORM | {"deployment_ids": "1, 2"}
# Refused only after the guard has let it in. tests/lti shows who may connect with a real token.
NOT_A_TOKEN = {"url": "https://lms.invalid/course/view.php?id=2", "token": "no"}


@cache
def stand_in(server):
    lms = Lms(server).__enter__()
    atexit.register(lms.__exit__)
    lms.quizzes, lms.members = [], lms.members[:2]
    return lms.register()


def new_course(school, *, linked=False, connected=False):
    lms, course = stand_in(school.server), school.fresh()
    items = [item | {"chapter": "Fractions"} for item in COURSE["items"]]
    ok(school.admin.put(f"/v1/courses/{course}", json={"items": items}))
    if linked:
        lms.context = course
        link(school.server, lms, f"/v1/courses/{course}")
    if connected:
        connect(school.server, f"/v1/courses/{course}", lms)
    return course


shared_course = cache(new_course)


def course_that_is(make=shared_course, **state):
    def prepare(school):
        school.visitor.join(course := make(school, **state))
        return {"course": course}

    return prepare


def new_client(school):
    return {"client": school.fresh()}


def spare_platform(school):
    client = school.fresh()
    made = ok(school.admin.post("/v1/platforms", json=PLATFORM_JSON | {"client_id": client}))
    return {"platform": made["id"], "client": client}


def spare_site(school):
    return {"site": ok(school.admin.post("/v1/moodle-sites", json={"url": "https://lms.invalid"}))["id"]}


LINKED = {"prepare": course_that_is(linked=True), "whole_course": True}
CONNECTED = {"prepare": course_that_is(connected=True), "whole_course": True}
TO_UNLINK = Call(OWNERS, prepare=course_that_is(new_course, linked=True))
TO_DISCONNECT = Call(prepare=course_that_is(new_course, connected=True), whole_course=True)

CALLS = {
    "GET /lti/jwks": OPEN,
    "GET /lti/register/{secret}": OPEN,
    "GET /lti/login": OPEN,
    "POST /lti/login": OPEN,
    "POST /lti/launch": OPEN,
    # Without the cookie of a launch, there is no such page.
    "GET /lti/contexts/{context}": Call(status=404),
    "POST /lti/contexts/{context}": Call(data={"course": "{course}"}, status=404),
    "GET /v1/platforms": Call(ADMINS),
    "POST /v1/platforms": Call(ADMINS, json=PLATFORM_JSON, prepare=new_client),
    "PUT /v1/platforms/{platform}": Call(ADMINS, json=PLATFORM_JSON, prepare=spare_platform),
    "DELETE /v1/platforms/{platform}": Call(ADMINS, prepare=spare_platform),
    "POST /v1/registration-links": Call(ADMINS, json={"sites": ["https://lms.invalid"]}),
    "GET /v1/moodle-sites": Call(ADMINS),
    "POST /v1/moodle-sites": Call(ADMINS, json={"url": "https://lms.invalid"}),
    "DELETE /v1/moodle-sites/{site}": Call(ADMINS, prepare=spare_site),
    "GET /platforms": Call(ADMINS),
    "POST /platforms": Call(ADMINS, data=PLATFORM_FORM, prepare=new_client),
    "POST /platforms/{platform}": Call(ADMINS, data=PLATFORM_FORM, prepare=spare_platform),
    "POST /platforms/{platform}/remove": Call(ADMINS, prepare=spare_platform),
    "POST /platforms/registration-links": Call(ADMINS, data={"sites": "https://lms.invalid"}),
    "POST /platforms/moodle-sites": Call(ADMINS, data={"url": "https://lms.invalid"}),
    "POST /platforms/moodle-sites/{site}/remove": Call(ADMINS, prepare=spare_site),
    "PUT /v1/courses/{course}/moodle": Call(json=NOT_A_TOKEN, status=422, whole_course=True),
    "GET /v1/courses/{course}/moodle": Call(**CONNECTED),
    "POST /v1/courses/{course}/moodle/sync": Call(**CONNECTED),
    "DELETE /v1/courses/{course}/moodle": TO_DISCONNECT,
    "GET /v1/courses/{course}/lti": Call(**LINKED),
    "DELETE /v1/courses/{course}/lti": TO_UNLINK,
    "POST /v1/courses/{course}/lti/roster": Call(**LINKED),
    "GET /v1/courses/{course}/lti/scores": Call(**LINKED),
    "POST /v1/courses/{course}/lti/scores": Call(json={"chapters": ["Fractions"]}, **LINKED),
    "GET /courses/{course}/lms": Call(**LINKED),
    "POST /courses/{course}/lms/moodle": Call(data=NOT_A_TOKEN, status=422, whole_course=True),
    "POST /courses/{course}/lms/moodle/sync": Call(**CONNECTED),
    "POST /courses/{course}/lms/moodle/disconnect": TO_DISCONNECT,
    "POST /courses/{course}/lms/roster": Call(**LINKED),
    "POST /courses/{course}/lms/unlink": TO_UNLINK,
    "GET /courses/{course}/lms/scores": Call(**LINKED),
    "POST /courses/{course}/lms/scores": Call(data={"chapters": "Fractions"}, **LINKED),
}
