import uuid

from tests.admin.privacy.calls import ADMINS, OPEN, OWNERS, READERS, TEACHERS, Call
from tests.admin.privacy.school import PASSWORD, Visitor
from tests.server import ok

EMAIL = "{fresh}@example.org"
MEMBERS = {"who": OWNERS, "people_only": True}
OWN_ACCOUNT = {"who": TEACHERS, "account_only": True}


def spare_key(school):
    return {"key": ok(school.admin.post("/v1/keys", json={"name": "Spare", "role": "lms"}))["id"]}


def spare_member(school):
    return {"person": Visitor(school.server, "viewer").with_account(school.course).person_id}


def spare_invitation(school):
    wanted = {
        "email": f"{uuid.uuid4()}@example.org",
        "membership": {"course": school.course, "role": "viewer"},
    }
    ok(school.admin.post("/v1/invitations", json=wanted))
    listed = ok(school.admin.get("/v1/invitations"))["invitations"]
    return {"invitation": next(one["id"] for one in listed if one["email"] == wanted["email"])}


CALLS = {
    "GET /login": OPEN,
    "POST /login": OPEN,
    "GET /login/school": OPEN,
    "GET /login/school/return": OPEN,
    "GET /join/{secret}": OPEN,
    "POST /join/{secret}": OPEN,
    "POST /join/{secret}/acceptance": OPEN,
    "GET /reset/{secret}": OPEN,
    "POST /reset/{secret}": OPEN,
    "GET /enter/{secret}": OPEN,
    "POST /enter/{secret}": OPEN,
    "GET /static/{name}": OPEN,
    "POST /logout": Call(READERS | {"lms", "student"}),
    "GET /account": Call(**OWN_ACCOUNT),
    "POST /account/name": Call(**OWN_ACCOUNT, data={"name": "Kim"}),
    "POST /account/password": Call(**OWN_ACCOUNT, data={"present": PASSWORD, "password": PASSWORD}),
    # It leads on to the school's provider, and this server has none. tests/access has one.
    "POST /account/school": Call(**OWN_ACCOUNT, data={"present": PASSWORD}, status=404),
    "GET /v1/audit": Call(ADMINS),
    "GET /audit": Call(ADMINS),
    "GET /v1/keys": Call(ADMINS),
    "POST /v1/keys": Call(ADMINS, json={"name": "New", "role": "lms"}),
    "PUT /v1/keys/{key}/courses": Call(ADMINS, json=["{course}"], prepare=spare_key),
    "PATCH /v1/keys/{key}": Call(ADMINS, json={"add_courses": ["{course}"]}, prepare=spare_key),
    "DELETE /v1/keys/{key}": Call(ADMINS, prepare=spare_key),
    "GET /keys": Call(ADMINS),
    "POST /keys": Call(ADMINS, data={"name": "New", "role": "lms"}),
    "GET /keys/{key}": Call(ADMINS, prepare=spare_key),
    "POST /keys/{key}": Call(ADMINS, data={"courses": "{course}"}, prepare=spare_key),
    "POST /keys/{key}/revoke": Call(ADMINS, prepare=spare_key),
    "GET /v1/people": Call(ADMINS),
    "PATCH /v1/people/{person}": Call(ADMINS, json={"name": "Kim"}, prepare=spare_member),
    "DELETE /v1/people/{person}": Call(ADMINS, prepare=spare_member),
    "POST /v1/people/{person}/password-reset": Call(ADMINS, prepare=spare_member),
    "GET /v1/invitations": Call(ADMINS),
    "POST /v1/invitations": Call(ADMINS, json={"email": EMAIL}),
    "DELETE /v1/invitations/{invitation}": Call(ADMINS, prepare=spare_invitation),
    "GET /v1/courses/{course}/members": Call(ADMINS),
    "PUT /v1/courses/{course}/members/{person}": Call(ADMINS, json={"role": "teacher"}, prepare=spare_member),
    "DELETE /v1/courses/{course}/members/{person}": Call(ADMINS, prepare=spare_member),
    "GET /people": Call(ADMINS),
    "GET /people/{person}": Call(ADMINS, prepare=spare_member),
    "POST /people/{person}": Call(ADMINS, data={"name": "Kim"}, prepare=spare_member),
    "POST /people/{person}/password-reset": Call(ADMINS, prepare=spare_member),
    "POST /people/{person}/removal": Call(ADMINS, prepare=spare_member),
    "POST /invitations": Call(ADMINS, data={"email": EMAIL}),
    "POST /invitations/{invitation}/withdrawal": Call(ADMINS, prepare=spare_invitation),
    "GET /courses/{course}/members": Call(**MEMBERS),
    "POST /courses/{course}/members": Call(
        **MEMBERS, data={"person": "{person}", "role": "teacher"}, prepare=spare_member
    ),
    "POST /courses/{course}/members/{person}/removal": Call(**MEMBERS, prepare=spare_member),
    "POST /courses/{course}/invitations": Call(**MEMBERS, data={"email": EMAIL, "role": "viewer"}),
    "POST /courses/{course}/invitations/{invitation}/withdrawal": Call(**MEMBERS, prepare=spare_invitation),
}
