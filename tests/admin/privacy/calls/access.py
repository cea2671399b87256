from tests.admin.privacy.calls import ADMINS, OPEN, READERS, Call
from tests.server import ok


def spare_key(school):
    return {"key": ok(school.admin.post("/v1/keys", json={"name": "Spare", "role": "lms"}))["id"]}


CALLS = {
    "GET /login": OPEN,
    "POST /login": OPEN,
    "GET /static/{name}": OPEN,
    "GET /enter/{secret}": OPEN,
    "POST /logout": Call(READERS | {"lms", "student"}),
    "GET /v1/audit": Call(ADMINS),
    "GET /v1/keys": Call(ADMINS),
    "POST /v1/keys": Call(ADMINS, json={"name": "New", "role": "lms"}),
    "PUT /v1/keys/{key}/courses": Call(ADMINS, json=["{course}"], prepare=spare_key),
    "PATCH /v1/keys/{key}": Call(ADMINS, json={"add_courses": ["{course}"]}, prepare=spare_key),
    "DELETE /v1/keys/{key}": Call(ADMINS, prepare=spare_key),
    "GET /keys": Call(ADMINS),
    "POST /keys": Call(ADMINS, data={"name": "New", "role": "lms"}),
    "POST /keys/{key}/courses": Call(ADMINS, data={"courses": "{course}"}, prepare=spare_key),
    "POST /keys/{key}/revoke": Call(ADMINS, prepare=spare_key),
}
