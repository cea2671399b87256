"""A stand-in for Moodle's web services: a real Moodle's recorded replies, filled with its database's marks.

It behaves as that Moodle did on PostgreSQL, down to failing `core_course_check_updates` for random questions.
"""

import json
import re
import secrets
import time
from collections import defaultdict
from functools import cache
from xml.etree import ElementTree

from tests.data import data_path, read_rows
from tests.lms.site import Reply, Site

COURSE, TEACHER = 2, 3
CUSTOM_FUNCTIONS = ["core_get_fragment"]
_QUIZ_WITH_RANDOM_QUESTIONS = 3
_QTEXT = re.compile(r'(?<=<div class="qtext"><div class="clearfix">).*?(?=</div>)', re.DOTALL)


class MoodleError(Exception):
    pass


@cache
def _recorded_text(name):
    return data_path(f"moodle-5.1/web-services/{name}").read_text()


def recorded(name):
    return json.loads(_recorded_text(f"{name}.json"))["reply"]


@cache
def _bank_texts():
    questions = ElementTree.fromstring(_recorded_text("bank-by-token.xml"))
    return {question.findtext("name/text"): question.findtext("questiontext/text") for question in questions}


def _nested(form):
    """PHP's reading of `options[0][name]`, with lists left as dicts."""
    tree = {}
    for name, value in form.items():
        *path, last = re.findall(r"[^\[\]]+", name)
        branch = tree
        for step in path:
            branch = branch.setdefault(step, {})
        branch[last] = value
    return tree


def _listed(value):
    return list(value.values()) if isinstance(value, dict) else value


class Moodle(Site):
    def __init__(self):
        super().__init__()
        self.token = secrets.token_hex(16)
        self.functions = [
            function["name"] for function in recorded("core_webservice_get_site_info")["functions"]
        ]
        self.users = {user["id"]: user for user in recorded("core_enrol_get_enrolled_users")}
        self.quizzes = recorded("mod_quiz_get_quizzes_by_courses")["quizzes"]
        self.decimals = 2
        self.attempts, self.modified = {}, {}
        self.listings = 0
        self.load("truth-before.csv", at=int(time.time()) - 3600)

    @property
    def course_url(self):
        return f"{self.url}/course/view.php?id={COURSE}"

    def load(self, truth, *, at=None):
        """Take a state of Moodle's database. Attempts that differ from the last state count as modified."""
        attempts = defaultdict(list)
        for row in read_rows(f"moodle-5.1/exports/{truth}"):
            attempts[int(row["attemptid"])].append(row)
        changed = [attempt for attempt, rows in attempts.items() if rows != self.attempts.get(attempt)]
        self.modified |= dict.fromkeys(changed, at or int(time.time()) - 5)
        self.attempts = dict(attempts)
        return changed

    def keep_only(self, name):
        self.quizzes = [quiz for quiz in self.quizzes if quiz["name"] == name]
        self.attempts = {attempt: rows for attempt, rows in self.attempts.items() if rows[0]["quiz"] == name}

    def marks(self):
        """What must be stored: by (attempt, question number), the row of Moodle's database."""
        return {
            (attempt, int(row["number"])): row
            for attempt, rows in self.attempts.items()
            for row in rows
            if row["attempt_state"] == "finished" and row["fraction"]
        }

    def answer(self, call):
        if call.path.startswith("/webservice/pluginfile.php/33/question/export/3/xml/"):
            return Reply(
                _recorded_text("bank-by-token.xml") if call.form["token"] == self.token else {"error": ""}
            )
        if call.path != "/webservice/rest/server.php":
            return Reply(status=404)
        arguments = _nested(call.form)
        try:
            if arguments.pop("wstoken") != self.token:
                raise MoodleError("invalidtoken")
            assert arguments.pop("moodlewsrestformat") == "json"
            return Reply(self._call(arguments.pop("wsfunction"), arguments))
        except MoodleError as error:
            return self.error(str(error))

    @staticmethod
    def error(code):
        return Reply({"exception": "core\\exception\\moodle_exception", "errorcode": code, "message": "..."})

    def _call(self, function, arguments):
        if function not in self.functions:
            raise MoodleError("accessexception")
        return getattr(self, function)(**arguments)

    def core_webservice_get_site_info(self):
        functions = [{"name": name} for name in self.functions]
        return recorded("core_webservice_get_site_info") | {"siteurl": self.url, "functions": functions}

    def core_course_get_courses_by_field(self, field, value):
        return {
            "courses": [
                course for course in recorded("core_enrol_get_users_courses") if course[field] == int(value)
            ]
        }

    def core_enrol_get_enrolled_users(self, courseid, options):
        options = {option["name"]: option["value"] for option in _listed(options)}
        role = {"mod/quiz:attempt": "student", "mod/quiz:viewreports": "editingteacher"}[
            options["withcapability"]
        ]
        users = [user for user in self.users.values() if user["roles"][0]["shortname"] == role]
        users = users[int(options["limitfrom"]) :][: int(options["limitnumber"])]
        return [
            {name: user[name] for name in options["userfields"].split(",") if name in user} for user in users
        ]

    def mod_quiz_get_quizzes_by_courses(self, courseids):
        return {"quizzes": self.quizzes, "warnings": []}

    def tool_mobile_call_external_functions(self, requests):
        responses = []
        for request in _listed(requests):
            try:
                data = self._call(request["function"], json.loads(request["arguments"]))
                responses.append({"error": False, "data": json.dumps(data)})
            except MoodleError as error:
                responses.append({"error": True, "exception": json.dumps({"errorcode": str(error)})})
                break
        return {"responses": responses}

    def core_course_check_updates(self, courseid, tocheck):
        (asked,) = tocheck
        if asked["id"] == _QUIZ_WITH_RANDOM_QUESTIONS:
            raise MoodleError("dmlreadexception")
        quiz = next(quiz for quiz in self.quizzes if quiz["coursemodule"] == asked["id"])
        found = [
            attempt["id"]
            for attempt in self._attempts_at(quiz["id"])
            if attempt["timemodified"] > asked["since"]
            and (quiz["groupmode"] != 1 or self.users[attempt["userid"]]["groups"])
        ]
        updates = [{"name": "userattempts", "itemids": found}]
        return {
            "instances": [{"contextlevel": "module", "id": asked["id"], "updates": updates}] if found else []
        }

    def core_group_get_activity_allowed_groups(self, cmid):
        return {"groups": recorded("core_group_get_course_groups"), "canaccessallgroups": True}

    def mod_quiz_get_user_quiz_attempts(self, quizid, userid, status):
        self.listings += 1
        return {"attempts": [attempt for attempt in self._attempts_at(quizid) if attempt["userid"] == userid]}

    def mod_quiz_get_attempt_review(self, attemptid):
        if not (rows := self.attempts.get(int(attemptid))):
            raise MoodleError("invalidrecordunknown")
        review = recorded(f"mod_quiz_get_attempt_review-{rows[0]['quiz']}")
        by_slot = {int(row["slot"]): row for row in rows}
        if rows[0]["quiz"] == "week-2":  # Its second and third questions come from one pool.
            review["questions"][2]["html"] = review["questions"][1]["html"]
        for question in review["questions"]:
            if row := by_slot.get(question["slot"]):
                mark = row["fraction"] and float(row["fraction"]) * float(row["maxmark"])
                # PHP rounds a half upwards.
                question |= {
                    "state": row["state"],
                    "mark": row["fraction"] and f"{mark + 1e-9:.{self.decimals}f}",
                }
                if text := row.get("text") or (
                    row["question"].startswith("pool") and _bank_texts()[row["question"]]
                ):
                    question["html"] = _QTEXT.sub(text, question["html"], count=1)
        return review | {"attempt": self._attempt(int(attemptid))}

    def tool_lp_data_for_course_competencies_page(self, courseid):
        used = recorded("core_competency_list_course_module_competencies")
        return {
            "competencies": [
                use | {"coursemodules": [{"id": use["coursemodulecompetency"]["cmid"]}]} for use in used
            ]
        }

    def core_course_get_contents(self, courseid):
        return recorded("core_course_get_contents")

    def core_get_fragment(self, args, **_):
        is_the_bank = {"name": "bankcmid", "value": "1"} in _listed(args)
        return recorded("core_get_fragment-add_random_question_form") if is_the_bank else {"html": ""}

    def _attempts_at(self, quiz):
        return [
            self._attempt(attempt)
            for attempt, rows in self.attempts.items()
            if rows[0]["quiz"] == f"week-{quiz}"
        ]

    def _attempt(self, attempt):
        rows = self.attempts[attempt]
        first = rows[0]
        has_total = first["attempt_state"] == "finished" and all(
            row["state"] != "needsgrading" for row in rows
        )
        total = round(sum(float(row["fraction"] or 0) * float(row["maxmark"]) for row in rows), 5)
        return {
            "id": attempt,
            "userid": int(first["userid"]),
            "state": first["attempt_state"],
            "timestart": int(first["timestart"]),
            "timefinish": int(first["timefinish"]),
            "timemodified": self.modified[attempt],
            "sumgrades": total if has_total else None,
        }
