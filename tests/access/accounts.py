"""Making people the way that users do."""

import re
import uuid

from tests.server import ok
from tests.web.browser import submit

PASSWORD = "marmalade otter compass"


def new_email():
    return f"{uuid.uuid4().hex[:10]}@school.example"


def link_in(reply):
    """The path of the link that a page or a route has just made."""
    assert reply.status_code == 201, reply.text
    return re.search(r"/(join|reset|enter)/\w+", reply.text)[0]


def invite(server, email, **rights):
    return link_in(server.admin.post("/v1/invitations", json={"email": email, **rights}))


def join(server, link, name="Kim Day"):
    """A browser, signed in to the account that it has made."""
    client = server.client()
    reply = client.post(link, data={"name": name, "password": PASSWORD})
    assert reply.status_code == 303, reply.text
    return client


def member(server, course, role, sections=None):
    email = new_email()
    return email, join(
        server, invite(server, email, membership={"course": course, "role": role, "sections": sections})
    )


def invite_as(client, course, email, role="teacher"):
    return link_in(submit(client, f"/courses/{course}/invitations", email=email, role=role))


def id_of(server, email):
    return next(
        person["id"] for person in ok(server.admin.get("/v1/people"))["people"] if person["email"] == email
    )


def try_password(client, email, password=PASSWORD):
    return client.post("/login", data={"email": email, "password": password})


def is_signed_in(client):
    return client.get("/account").status_code == 200
