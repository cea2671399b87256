"""Accounts, passwords, invitations and roles in courses."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select, update

from app.access import people, sign_ins, tables
from app.access.passwords import FREE_TRIES
from app.kit import times
from app.kit.db.database import Database
from tests.access.accounts import (
    PASSWORD,
    id_of,
    invite,
    invite_as,
    is_signed_in,
    join,
    link_in,
    member,
    new_email,
    try_password,
)
from tests.conftest import COURSE
from tests.helpers import refusal
from tests.server import ok
from tests.web.browser import submit

NEW_PASSWORD = "a b\u00e9ret for the walrus"


def write(server, change):
    with closing(Database(server.database_url)) as database:
        return database.write(change)


def test_an_invitation_works_once_and_no_secret_is_stored(server, course, course_id):
    email = new_email()
    link = invite(server, f" {email.upper()} ", membership={"course": course_id, "role": "viewer"})
    assert "Fractions" in server.anonymous.get(link).text, "reading a link does not use it up"
    kim = join(server, link)
    assert kim.get(f"/courses/{course_id}").status_code == 200
    assert server.client().post(link, data={"name": "Eve", "password": PASSWORD}).status_code == 404
    assert try_password(server.client(), email.title()).status_code == 303
    stored = write(
        server,
        lambda c: repr(
            [c.execute(select(t)).all() for t in (tables.people, tables.sign_ins, tables.audit_log)]
        ),
    )
    assert not any(secret in stored for secret in (PASSWORD, link.split("/")[-1], kim.cookies["masterymap"]))


def test_links_expire(server):
    email = new_email()
    join(server, invite(server, email))
    links = [
        invite(server, new_email()),
        link_in(server.admin.post(f"/v1/people/{id_of(server, email)}/password-reset")),
    ]
    for table in (tables.invitations, tables.account_links):
        write(server, lambda c, table=table: c.execute(update(table).values(expires_at=times.now())))
    for link in links:
        assert server.client().post(link, data={"name": "Kim", "password": PASSWORD}).status_code == 404


@pytest.mark.parametrize(
    "password", ["", "short one", "password1234", "qwertyuiopasdf", "masterymap2026", "x" * 300]
)
def test_a_weak_password_is_refused_and_the_link_stays(sqlite_server, password):
    link = invite(sqlite_server, new_email())
    assert sqlite_server.client().post(link, data={"name": "Kim", "password": password}).status_code == 422
    assert sqlite_server.anonymous.get(link).status_code == 200


def test_a_new_password_a_reset_and_a_removal_each_end_every_sign_in(server):
    email = new_email()
    at_school, at_home = join(server, invite(server, email)), server.client()
    try_password(at_home, email)
    assert submit(at_school, "/account/password", present="wrong", password=NEW_PASSWORD).status_code == 403
    assert is_signed_in(at_home)
    assert submit(at_school, "/account/password", present=PASSWORD, password=NEW_PASSWORD).status_code == 303
    assert (is_signed_in(at_school), is_signed_in(at_home)) == (True, False)
    assert try_password(at_home, email).status_code == 401
    assert try_password(at_home, email, NEW_PASSWORD.replace("\u00e9", "e\u0301")).status_code == 303

    person = f"/v1/people/{id_of(server, email)}"
    link = link_in(server.admin.post(f"{person}/password-reset"))
    assert not is_signed_in(at_home)
    assert try_password(at_home, email, NEW_PASSWORD).status_code == 401
    assert at_home.post(link, data={"password": PASSWORD}).status_code == 303
    assert at_school.post(link, data={"password": NEW_PASSWORD}).status_code == 404
    assert is_signed_in(at_home)
    ok(server.admin.delete(person))
    assert not is_signed_in(at_home)


def test_guesses_are_slowed_alike_with_and_without_an_account(server):
    email = new_email()
    own_browser = join(server, invite(server, email))

    def guess_at_once(address):
        clients = [server.client() for _ in range(FREE_TRIES + 2)]
        with ThreadPoolExecutor(len(clients)) as pool:
            replies = list(pool.map(lambda client: try_password(client, address, "guess"), clients))
        return sorted((r.status_code, re.search(r'role="alert">(\D*)', r.text)[1][:45]) for r in replies)

    answers = guess_at_once(email)
    assert [status for status, _ in answers] == [401] * FREE_TRIES + [429] * 2
    # The count is in the database, where every replica reads it.
    write(server, lambda c: c.execute(update(tables.password_tries).values(next_at=times.now() + times.DAY)))
    assert try_password(server.client(), email).status_code == 429
    assert try_password(own_browser, email).status_code == 303, "a guesser cannot lock its holder out"
    write(server, lambda c: c.execute(update(tables.password_tries).values(next_at=times.now())))
    assert try_password(server.client(), email).status_code == 303
    assert guess_at_once(new_email()) == answers


def test_an_address_alone_gets_no_invitation(server, course, course_id):
    _, owner = member(server, course_id, "owner")
    email = new_email()
    squatter = join(server, invite(server, email))
    link = invite_as(owner, course_id, email)
    assert squatter.get(f"/courses/{course_id}").status_code == 404
    assert server.client().post(link, data={"name": "Kim", "password": PASSWORD}).status_code == 409
    assert server.client().post(f"{link}/acceptance").status_code == 401
    assert owner.post(f"{link}/acceptance").status_code == 403
    assert squatter.post(f"{link}/acceptance").status_code == 303, "with the link, an account is welcome"
    assert squatter.get(f"/courses/{course_id}").status_code == 200


def test_one_person_has_a_role_in_each_course(server, course, course_id):
    email, kim = member(server, course_id, "viewer")
    own = (
        submit(kim, "/new-course", source="typed", title=f"{course_id} own", items="Parts")
        .headers["location"]
        .partition("?")[0]
    )
    assert kim.get(f"{own}/members").status_code == 200
    assert kim.get(f"/courses/{course_id}/members").status_code == 403
    assert submit(kim, f"/courses/{course_id}/title", title="Mine").status_code == 403
    assert (
        submit(kim, "/new-course", source="typed", title="Mine", id=course_id, items="Parts").status_code
        == 409
    )
    person = id_of(server, email)
    assert submit(kim, f"{own}/members", person=person, role="teacher").status_code == 409, (
        "the last owner stays"
    )
    assert submit(kim, f"{own}/members/{person}/removal").status_code == 409
    ok(server.admin.delete(course))
    ok(server.admin.put(course, json=COURSE))
    assert kim.get(f"/courses/{course_id}").status_code == 404, "no role carries over to a later course"


def test_an_owner_adds_nobody_but_by_a_link_which_ends_with_their_ownership(server, course, course_id):
    email, owner = member(server, course_id, "owner")
    stranger = new_email()
    join(server, invite(server, stranger))
    assert (
        submit(
            owner, f"/courses/{course_id}/members", person=id_of(server, stranger), role="viewer"
        ).status_code
        == 404
    )
    link = invite_as(owner, course_id, new_email(), "owner")
    ok(server.admin.put(f"{course}/members/{id_of(server, email)}", json={"role": "teacher"}))
    assert server.anonymous.get(link).status_code == 404
    limited_owner = {"role": "owner", "sections": ["9A"]}
    assert "owner" in refusal(
        server.admin.put(f"{course}/members/{id_of(server, email)}", json=limited_owner), 422
    )


def test_a_launch_never_gives_an_admins_rights(server):
    email = new_email()
    assert join(server, invite(server, email, admin=True)).get("/people").status_code == 200
    launched, person = server.client(), id_of(server, email)
    launched.cookies.set(
        "masterymap", write(server, lambda c: sign_ins.begin(c, person_id=person, launched=True))
    )
    assert (launched.get("/").status_code, launched.get("/people").status_code) == (200, 403)
    found = write(
        server,
        lambda c: [people.person_for_identity(c, issuer="lms", subject=person, name="Kim") for _ in "12"],
    )
    assert found[0] == found[1] != person


def test_the_audit_log_lists_one_persons_changes(server, course, course_id):
    email, kim = member(server, course_id, "teacher")
    submit(kim, f"/courses/{course_id}/title", title="Renamed")
    entries = ok(server.admin.get("/v1/audit", params={"by": id_of(server, email), "course": course_id}))[
        "entries"
    ]
    assert [(entry["key_name"], entry["action"]) for entry in entries] == [
        ("Kim Day", "course.replace"),
        ("Kim Day", "member.set"),
    ]


def test_the_commands_invite_list_and_remove(sqlite_server, course_id):
    server, email = sqlite_server, new_email()
    ok(server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    made = server.command("people", "invite", email, "--course", course_id, "--section", "9A")
    kim = join(server, re.search(r"/join/\w+", made.stdout)[0])
    assert ok(server.admin.get(f"/v1/courses/{course_id}/members"))["members"][0]["sections"] == ["9A"]
    assert "Kim Day" in server.command("people", "list").stdout
    assert server.command("people", "remove", email).returncode == 0
    assert not is_signed_in(kim)
