"""A course with two sections, and a caller in every role, inside and outside it."""

import re
import uuid
from collections import defaultdict

from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok

MARKS = "student,question,score,maximum,time\n{student},{fresh},1,1,2026-03-02T09:00:00Z\n"
# Enough for a calibration, and for every list of a class to have something in it.
CLASS_SIZE = 12


class Visitor:
    """Calls the API with a key, and the pages with a sign-in."""

    def __init__(self, server, role, *, inside=True):
        self.server, self.role, self.inside = server, role, inside
        self.api = self.browser = server.client()
        self.key = self.key_id = None
        self.csrf = ""

    def __repr__(self):
        return f"{self.role} {'inside' if self.inside else 'outside'}"

    def hold_key(self, courses):
        wanted = {"name": self.role, "role": self.role, "courses": courses}
        made = ok(self.server.admin.post("/v1/keys", json=wanted))
        self.key, self.key_id, self.api = made["key"], made["id"], self.server.client(made["key"])
        self.sign_in()
        return self

    def sign_in(self):
        self.browser.post("/login", data={"key": self.key})
        self.csrf = re.search(r'name="csrf" value="(\w+)"', self.browser.get("/").text)[1]

    def has_role(self, roles):
        return self.role in roles or (self.role == "teacher" and "owner" in roles)

    def send(self, method, path, call, values):
        def filled(part):
            if isinstance(part, dict):
                return {filled(name): filled(value) for name, value in part.items()}
            if isinstance(part, list):
                return list(map(filled, part))
            return re.sub(r"{(\w+)}", lambda name: known[name[1]], part) if isinstance(part, str) else part

        # A call that will be refused is not prepared, and any id will do for it.
        known = defaultdict(lambda: "7654321", values | {"fresh": School.fresh()})
        is_page = not path.startswith(("/v1", "/xapi", "/metrics"))
        token = {"csrf": self.csrf} if is_page and method == "POST" else {}
        return (self.browser if is_page else self.api).request(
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
        self.visitors = [Visitor(server, None, inside=False), Visitor(server, "admin").hold_key([])]
        for role in ("teacher", "lms"):
            self.visitors.append(Visitor(server, role).hold_key([course]))
            self.visitors.append(Visitor(server, role, inside=False).hold_key([f"{course}-other"]))
        self.visitor = self.visitors[1]

    def _add_section(self, side):
        pupils = [f"{side}-{self.course}-{number}" for number in range(CLASS_SIZE)]
        for pupil in pupils:
            profile = {"display_name": f"{side}-name", "section": f"{side}-section"}
            ok(self.admin.put(f"{self.api}/students/{pupil}", json=profile))
        answers = [
            answer(pupil, f"q{1 + minute % 3}", float((minute + number) % 4 == 0), minute)
            for number, pupil in enumerate(pupils)
            for minute in range(12)
        ]
        post(self.admin, self.api, *answers, answer(pupils[0], "q1", 1, 20, id=f"{side}-record"))

    @staticmethod
    def fresh():
        return str(uuid.uuid4())

    def spare_course(self):
        """Another course, in which the visitor has the same role."""
        course = self.fresh()
        ok(self.admin.put(f"/v1/courses/{course}", json=COURSE))
        ok(self.admin.put(f"/v1/keys/{self.visitor.key_id}/courses", json=[self.course, course]))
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
        started = self.admin.post(f"{self.api}/imports", files={"file": ("marks.csv", sheet)})
        return {"import_id": str(self.server.result(started)["id"]), "job": started.json()["job"]}
