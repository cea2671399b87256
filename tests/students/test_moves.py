"""Dated sections, leavers, and the limit to sections as students move."""

import random

from tests.helpers import answer, mastery, post, refusal
from tests.server import ok


def day(number):
    return f"2026-01-{number:02}T00:00:00Z"


def roll(client, course, **query):
    return {s["id"]: s["section"] for s in ok(client.get(f"{course}/students", params=query))["students"]}


def change(client, course, *students, **fields):
    return client.patch(f"{course}/students", json={"students": students, **fields})


def limited(server, course_id, *sections, role="teacher"):
    wanted = {"name": "Limited", "role": role, "courses": [course_id], "sections": sections}
    return server.client(ok(server.admin.post("/v1/keys", json=wanted))["key"])


def test_any_series_of_dated_moves_gives_each_days_class(server, course):
    """The oracle is a calendar: a move writes its section on every day from its date on."""
    chance, names = random.Random(5), ["ada", "bo", "cy"]
    calendar = {name: ["A"] * 12 for name in names}
    for name in names:
        ok(server.admin.put(f"{course}/students/{name}", json={"section": "A"}))
    for _ in range(12):
        movers, section, start = (
            chance.sample(names, 2),
            chance.choice(["A", "B", "C", None]),
            chance.randrange(1, 12),
        )
        ok(change(server.admin, course, *movers, section=section, since=day(start + 1)))
        for name in movers:
            calendar[name][start:] = [section] * (12 - start)
        for number in chance.sample(range(12), 3):
            then = {name: days[number] for name, days in calendar.items()}
            assert roll(server.admin, course, at=day(number + 1)) == then
            assert set(roll(server.admin, course, at=day(number + 1), section="B")) == {
                n for n in names if then[n] == "B"
            }


def test_a_move_without_a_date_is_from_now_and_a_first_section_is_for_always(server, course):
    post(server.admin, course, answer("ada", "q1", 1, 0))
    for section in ("8A", "8A", "8B"):
        ada = ok(server.admin.put(f"{course}/students/ada", json={"section": section}))
    assert [period["section"] for period in ada["past_sections"]] == ["8A"]
    assert (roll(server.admin, course, at=day(1)), roll(server.admin, course)) == (
        {"ada": "8A"},
        {"ada": "8B"},
    )
    ada = ok(
        server.admin.put(f"{course}/students/ada", json={"section": "8C", "since": "1970-01-01T00:00:00Z"})
    )
    assert ada["past_sections"] == []
    assert "future" in refusal(
        change(server.admin, course, "ada", section="9A", since="2999-01-01T00:00:00Z"), 422
    )


def test_a_leaver_is_in_no_list_and_keeps_their_evidence(server, course):
    post(server.admin, course, answer("ada", "q1", 1, 0), answer("bo", "q1", 0, 0))
    assert refusal(change(server.admin, course, "bo", "nobody", active=False), 404)
    ok(change(server.admin, course, "bo", active=False, since=day(10)))
    ok(change(server.admin, course, "bo", active=False))
    assert [s["student"] for s in ok(server.admin.get(f"{course}/mastery"))["students"]] == ["ada"]
    assert [
        list(roll(server.admin, course, **query))
        for query in ({"at": day(10)}, {"at": day(9)}, {"leavers": True})
    ] == [
        ["ada"],
        ["ada", "bo"],
        ["ada", "bo"],
    ]
    assert mastery(server.admin, course, "bo")["parts"]["evidence"] == 1
    ok(server.admin.put(f"{course}/students/bo", json={"active": True}))
    assert list(roll(server.admin, course)) == ["ada", "bo"]


def test_a_limit_follows_a_student_and_their_aliases_to_their_present_section(server, course, course_id):
    teacher = limited(server, course_id, "8A")
    ok(teacher.put(f"{course}/students/ada", json={"section": "8A"}))
    ok(teacher.post(f"{course}/students/ada/aliases", json={"aliases": ["17"]}))
    post(teacher, course, answer("17", "q1", 1))
    post(server.admin, course, answer("unplaced", "q1", 1))
    assert roll(teacher, course) == {"ada": "8A"}
    assert refusal(teacher.put(f"{course}/students/unplaced", json={"section": "8A"}), 404)
    assert refusal(teacher.post(f"{course}/students/ada/aliases", json={"aliases": ["unplaced"]}), 404)
    assert refusal(change(teacher, course, "ada", section="8B"), 403)
    token = server.client(ok(teacher.post(f"{course}/students/ada/tokens"))["key"])

    ok(change(server.admin, course, "ada", section="8B"))
    assert roll(teacher, course) == roll(teacher, course, at=day(1)) == {}
    for client in (teacher, token):
        assert refusal(client.get(f"{course}/students/17/mastery"), 404)
    assert mastery(limited(server, course_id, "8B", role="viewer"), course, "17")["parts"]["evidence"] == 1


def test_a_hidden_student_and_an_unknown_one_get_the_same_answers(server, course, course_id):
    ok(server.admin.put(f"{course}/students/hidden", json={"section": "8B"}))
    post(server.admin, course, answer("hidden", "q1", 1, 0, id="hidden"))
    teacher = limited(server, course_id, "8A")

    def answers(name):
        replies = [
            teacher.get(f"{course}/students/{name}"),
            teacher.post(f"{course}/students/{name}/next"),
            teacher.put(f"{course}/students/{name}", json={"display_name": "X"}),
            teacher.post(f"{course}/evidence", json={"evidence": [answer(name, "q1", 1, 0, id=name)]}),
            teacher.delete(f"{course}/evidence/{name}"),
            teacher.get(f"{course}/evidence", params={"student": name}),
            teacher.get(f"{course}/reteach", params={"section": "8B" if name == "hidden" else "8Z"}),
        ]
        return [
            (reply.status_code, reply.text.replace(name, "NAME").replace("8Z", "8B")) for reply in replies
        ]

    assert answers("hidden") == answers("unknown")
