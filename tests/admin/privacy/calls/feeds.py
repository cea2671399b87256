from tests.admin.privacy.calls import ADMINS, Call

CALLS = {
    "GET /v1/lms-courses": Call(ADMINS),
    "POST /v1/courses/{course}/lms-courses": Call(ADMINS, json={}),
    "GET /feeds": Call(ADMINS),
    "POST /courses/{course}/feeds": Call(ADMINS),
}
