"""A course with two sections, and a caller in every role, inside and outside it."""

import hmac
import re
import uuid
from collections import defaultdict
from contextlib import closing
from typing import get_args

from argon2 import PasswordHasher

from app.access import members, passwords, people
from app.access.callers import COMMAND_LINE, CourseRole, KeyRole
from app.access.schemas import Membership, PersonChange
from app.kit.db.database import Database
from app.web.protection import COOKIE
from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok

MARKS = "student,question,score,maximum,time\n{student},{fresh},1,1,2026-03-02T09:00:00Z\n"
# Enough for a calibration, and for every list of a class to have something in it.
CLASS_SIZE = 12
PASSWORD = "marmalade otter compass"
_CHEAP_HASH = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)


class Visitor:
    """Calls the API with a key, and the pages with a sign-in. A person has no key, and a feed no sign-in."""

    def __init__(self, server, role, *, inside=True, limited=False):
        self.server, self.role, self.inside, self.limited = server, role, inside, limited
        self.sections = ["own-section"] if limited else None
        self.api, self.browser = None, server.client()
        self.key_id = self.person_id = None

    def __repr__(self):
        proof = "person" if self.person_id else "key"
        return f"{self.role} ({proof}, {'inside' if self.inside else 'outside'}{', limited' * self.limited})"

    def with_key(self, *courses):
        wanted = {"name": self.role, "role": self.role, "courses": courses, "sections": self.sections}
        made = ok(self.server.admin.post("/v1/keys", json=wanted))
        self.key_id, self.api = made["id"], self.server.client(made["key"])
        self.browser.post("/login", data={"key": made["key"]})
        return self

    def with_account(self, course):
        def make(connection):
            self.person_id = people.create_person(
                connection, name=self.role, email=f"{School.fresh()}@example.org"
            )
            people.change_person(
                connection, COMMAND_LINE, self.person_id, PersonChange(admin=self.role == "admin")
            )
            return passwords.set_password(connection, self.person_id, _CHEAP_HASH).token

        self.browser.cookies.set(COOKIE, self._write(make), domain="127.0.0.1")
        self.join(course)
        return self

    def with_token(self, course, student):
        key = ok(self.server.admin.post(f"/v1/courses/{course}/students/{student}/tokens"))["key"]
        self.api, self.limited = self.server.client(key), True
        self.browser.get(f"/enter/{key}")
        return self

    def join(self, course):
        if self.key_id:
            ok(self.server.admin.patch(f"/v1/keys/{self.key_id}", json={"add_courses": [course]}))
        elif self.role != "admin":
            membership = Membership(role=self.role, sections=self.sections)
            self._write(lambda c: members.set_member(c, COMMAND_LINE, course, self.person_id, membership))

    def _write(self, change):
        with closing(Database(self.server.database_url)) as database:
            return database.write(change)

    @property
    def csrf(self):
        cookie = self.browser.cookies.get(COOKIE)
        return hmac.new(cookie.encode(), b"form", "sha256").hexdigest() if cookie else ""

    def has_role(self, roles, *, in_course):
        if self.person_id and self.role != "admin" and not in_course:
            return "teacher" in roles
        is_owning_key = self.role == "teacher" and self.key_id and not self.limited
        return self.role in roles or (is_owning_key and "owner" in roles)

    def client_for(self, path):
        """None if this visitor has no way to call it."""
        if path.startswith(("/v1", "/xapi", "/metrics")):
            return self.api
        return self.browser if self.csrf or self.role is None else None

    def send(self, method, path, call, values):
        def filled(part):
            if isinstance(part, dict):
                return {filled(name): filled(value) for name, value in part.items()}
            if isinstance(part, list):
                return list(map(filled, part))
            return re.sub(r"{(\w+)}", lambda name: known[name[1]], part) if isinstance(part, str) else part

        # A call that will be refused is not prepared, and any id will do for it.
        known = defaultdict(lambda: "7654321", values | {"fresh": School.fresh()})
        client = self.client_for(path)
        token = {"csrf": self.csrf} if client is self.browser and method == "POST" else {}
        return client.request(
            method,
            filled(path),
            params=filled(call.params),
            headers=call.headers,
            json=filled(call.json),
            data=filled(call.data) | token,
            files=call.file and {"file": ("sheet.csv", filled(call.file))},
        )


class School:
    """Whatever only some may see has `own-` or `secret-` in its name. `visitor` is the one about to call."""

    def __init__(self, server, course):
        self.server, self.admin, self.course, self.api = server, server.admin, course, f"/v1/courses/{course}"
        ok(self.admin.put(self.api, json=COURSE | {"title": "own-title"}))
        ok(self.admin.put(f"{self.api}-other", json=COURSE))
        for side in ("own", "secret"):
            self._add_section(side)
        self.values = {"course": course, "section": "own-section", "item": "parts", "question": "q1"}
        self.values |= {"student": f"own-{course}-0", "record": "own-record", "version": "0"}
        nobody, other = Visitor(server, None, inside=False), f"{course}-other"
        nobody.api = server.anonymous
        self.visitors = [
            nobody,
            *(Visitor(server, role).with_key(course) for role in get_args(KeyRole)),
            *(Visitor(server, role, limited=True).with_key(course) for role in ("teacher", "viewer")),
            *(Visitor(server, role, inside=False).with_key(other) for role in ("teacher", "lms")),
            *(Visitor(server, role).with_account(course) for role in ("admin", *get_args(CourseRole))),
            *(Visitor(server, role, limited=True).with_account(course) for role in ("teacher", "viewer")),
            Visitor(server, "owner", inside=False).with_account(other),
            Visitor(server, "student").with_token(course, self.values["student"]),
            Visitor(server, "student", inside=False).with_token(other, "elsewhere"),
        ]
        self.visitor = self.visitors[1]
        # What a limited caller must not find. A student must not find their classmates either.
        self.hidden = {
            "student": f"secret-{course}-0",
            "record": "secret-record",
            "section": "secret-section",
        }

    def _add_section(self, side, first=0):
        pupils = [f"{side}-{self.course}-{number}" for number in range(first, first + CLASS_SIZE)]
        for pupil in pupils:
            profile = {"display_name": f"{side}-name", "section": f"{side}-section"}
            ok(self.admin.put(f"{self.api}/students/{pupil}", json=profile))
        answers = [
            answer(pupil, f"q{1 + minute % 3}", float((minute + number) % 4 == 0), minute)
            for number, pupil in enumerate(pupils)
            for minute in range(12)
        ]
        named = answer(pupils[0], "q1", 1, 20, id=f"{side}-record{first or ''}")
        post(self.admin, self.api, *answers, named, answer(pupils[0], "unmapped", 1, 21))

    def change_the_other_section(self):
        """Give it more of everything, by every way in, on questions and a day that the course has already."""
        self._add_section("secret", first=CLASS_SIZE)
        student, newcomer = self.hidden["student"], f"secret-{self.fresh()}"
        post(self.admin, self.api, answer(newcomer, "q2", 1, 1), answer(student, "unmapped", 1, 2))
        post(
            self.admin,
            self.api,
            {"student": student, "item": "time", "state": "N", "at": "2026-03-02T09:00:00Z"},
        )
        sheet = MARKS.format(student=student, fresh="q1")
        self.server.result(
            self.admin.post(f"{self.api}/imports", files={"file": ("secret-marks.csv", sheet)})
        )
        ok(self.admin.delete(f"{self.api}/evidence/{self.hidden['record']}"))
        ok(self.admin.put(f"{self.api}/students/{student}", json={"section": "secret-third-section"}))
        ok(self.admin.put(f"{self.api}/students/secret-{self.course}-1", json={"active": False}))
        ok(self.admin.post(f"{self.api}/reteachings", json={"item": "parts", "section": "secret-section"}))

    def other_section(self):
        student = self.hidden["student"]
        evidence = self.admin.get(f"{self.api}/evidence", params={"student": student})
        return ok(self.admin.get(f"{self.api}/students/{student}")), ok(evidence)

    @staticmethod
    def fresh():
        return str(uuid.uuid4())

    def spare_course(self):
        """Another course, in which the visitor has the same role."""
        course = self.fresh()
        ok(self.admin.put(f"/v1/courses/{course}", json=COURSE))
        self.visitor.join(course)
        return {"course": course}

    def spare_student(self):
        student = self.fresh()
        ok(self.admin.put(f"{self.api}/students/{student}", json={"section": "own-section"}))
        return {"student": student}

    def spare_record(self):
        record = self.fresh()
        post(self.admin, self.api, answer(self.values["student"], "q1", 0, id=record))
        return {"record": record}

    def spare_import(self):
        sheet = MARKS.format(student=self.values["student"], fresh=self.fresh())
        # A limited caller reaches only the imports that were made under a limit like their own.
        limited = next(v for v in self.visitors if v.limited and v.key_id and v.role == "teacher")
        started = limited.api.post(f"{self.api}/imports", files={"file": ("marks.csv", sheet)})
        return {"import_id": str(self.server.result(started)["id"]), "job": started.json()["job"]}
