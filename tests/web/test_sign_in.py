"""The cookie, roles, course lists and the defence of forms, from a plain client."""

from contextlib import closing

import pytest
from sqlalchemy import select, update

from app.access.secrets import digest
from app.access.tables import sign_ins
from app.kit import times
from app.kit.db.database import Database
from tests.server import ADMIN_KEY, ok
from tests.web.browser import sign_in, submit


def is_signed_in(client):
    return client.get("/").status_code == 200


def test_the_cookie_is_guarded_and_stored_only_as_a_digest(server, course, course_id):
    key, client = server.new_key("teacher", course_id), server.client()
    cookie = client.post("/login", data={"key": f" {key}\n"}).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Max-Age=43200"} <= set(cookie.split("; "))
    assert key not in cookie
    assert client.get(f"/courses/{course_id}").status_code == 200
    assert client.get(course).status_code == 401, "the API takes no cookie"
    with closing(Database(server.database_url)) as database:
        with database.read() as connection:
            assert digest(client.cookies["masterymap"]) in connection.scalars(select(sign_ins.c.digest)).all()
        ours = sign_ins.c.digest == digest(client.cookies["masterymap"])
        database.write(lambda c: c.execute(update(sign_ins).where(ours).values(expires_at=times.now())))
    assert not is_signed_in(client)


def test_revoking_the_key_or_signing_out_ends_the_sign_in(server):
    made = ok(server.admin.post("/v1/keys", json={"name": "Kim", "role": "teacher"}))
    at_home, at_school, copy = sign_in(server, made["key"]), sign_in(server, made["key"]), server.client()
    copy.cookies.update(at_school.cookies)
    assert is_signed_in(copy)
    submit(at_school, "/logout")
    assert not is_signed_in(copy)
    assert is_signed_in(at_home)
    ok(server.admin.delete(f"/v1/keys/{made['id']}"))
    assert not is_signed_in(at_home)


def test_the_cookie_is_secure_over_https(sqlite_server):
    for headers, secure in (({}, False), ({"X-Forwarded-Proto": "https"}, True)):
        reply = sqlite_server.client().post("/login", data={"key": ADMIN_KEY}, headers=headers)
        assert ("Secure" in reply.headers["set-cookie"]) == secure


@pytest.mark.parametrize(
    ("form", "status"), [({"key": "wrong"}, 401), ({}, 401), ({"key": "k" * 20_000}, 413)]
)
def test_a_bad_sign_in_gets_a_page_and_no_cookie(sqlite_server, form, status):
    reply = sqlite_server.anonymous.post("/login", data=form)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert "set-cookie" not in reply.headers


def test_signing_in_leads_back_to_the_page_wanted_and_never_elsewhere(sqlite_server):
    client = sqlite_server.client()
    wanted = "/courses/a/students/x%2Fy?show=all"
    assert f'name="next" value="{wanted}"' in client.get(wanted, follow_redirects=True).text
    for address in (wanted, "//example.org", "/\\example.org", "https://example.org", "/\t/example.org"):
        reply = client.post("/login", data={"key": ADMIN_KEY, "next": address})
        assert reply.headers["location"] == (wanted if address == wanted else "/")


def test_forms_need_their_token_and_our_origin(sqlite_server):
    client, other = sign_in(sqlite_server, ADMIN_KEY), sign_in(sqlite_server, ADMIN_KEY)
    theirs = other.get("/").text.partition('name="csrf" value="')[2][:64]
    fields = {"name": "Forged", "role": "admin"}
    for token in ({}, {"csrf": theirs}, {"csrf": "é"}):
        assert client.post("/keys", data=fields | token).status_code == 403
    for header in ({"Origin": "https://example.org"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert other.post("/keys", data=fields | {"csrf": theirs}, headers=header).status_code == 403
        assert other.post("/login", data={"key": ADMIN_KEY}, headers=header).status_code == 403
    assert "Forged" not in client.get("/keys").text
    own = {"Origin": sqlite_server.url}
    assert other.post("/keys", data=fields | {"name": "Own", "csrf": theirs}, headers=own).status_code == 201


def test_every_reply_has_the_policy(sqlite_server):
    client = sign_in(sqlite_server, ADMIN_KEY)
    for path in ("/login", "/", "/courses/absent", "/static/base.css"):
        policy = client.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
    assert client.get("/static/..%2Froutes.py").status_code == 404
