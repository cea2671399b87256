"""Moodle's REST web services, as far as a sync needs them. Every call only reads."""

import html
from collections.abc import Iterator, Mapping, Sequence
from email.utils import parsedate_to_datetime
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import AfterValidator, BaseModel, FiniteFloat

from app.formats.limits import MEGABYTE
from app.formats.moodle_review import ReviewedQuestion
from app.kit import times
from app.kit.db.database import chunks
from app.kit.outbound import Outbound, SiteBusy, SiteFailure, read_json, read_reply, together

T = TypeVar("T")
MAX_PEOPLE = 20_000
_LIMIT = 32 * MEGABYTE
_PAGE = 200
_CALLS_IN_A_BATCH = 50
# Moodle 5.0 added the first, and deprecated the second.
_ATTEMPT_LISTS = ("mod_quiz_get_user_quiz_attempts", "mod_quiz_get_user_attempts")
NEEDED_FUNCTIONS = (
    "core_course_check_updates", "core_course_get_courses_by_field", "core_enrol_get_enrolled_users",
    "core_group_get_activity_allowed_groups", "mod_quiz_get_attempt_review",
    "mod_quiz_get_quizzes_by_courses", "tool_mobile_call_external_functions",
)  # fmt: skip

_NEW_TOKEN = "The token has expired or was withdrawn. Get a new one from Moodle, and enter it here."
_NO_PERMISSION = (
    "The token's owner lacks a permission in this Moodle course. Enter the token of one of its editing "
    "teachers, or ask Moodle's admin to give that role back."
)
_ADVICE = {
    "invalidtoken": _NEW_TOKEN,
    "invalidtimedtoken": _NEW_TOKEN,
    "accessexception": "Moodle refused the token. It may have expired: enter a new one. If that does not "
    "help, ask Moodle's admin to check that web services, the REST protocol and the token's service are on.",
    "nopermissions": _NO_PERMISSION,
    "noreviewattempt": _NO_PERMISSION,
    "requireloginerror": _NO_PERMISSION,
    "errorcoursecontextnotvalid": _NO_PERMISSION,
    "sitepolicynotagreed": "The token's owner must sign in to Moodle and accept its site policy.",
    "forcepasswordchangenotice": "The token's owner must sign in to Moodle and change their password.",
}

# Moodle sends names ready for a web page.
_Name = Annotated[str, AfterValidator(html.unescape)]


class Refused(SiteFailure):
    """Moodle answered with an exception. Its own message is left out, since that can quote anything."""

    def __init__(self, code: str, function: str) -> None:
        self.code = "".join(filter(str.isalnum, code))[:60]
        self.ends_the_sync = _ADVICE.get(code, _NO_PERMISSION) != _NO_PERMISSION
        super().__init__(_ADVICE.get(code) or f"Moodle refused {function} with the error {self.code!r}.")


class Named(BaseModel):
    name: _Name


class Group(Named):
    id: int


class _Site(BaseModel):
    siteurl: str
    functions: list[Named]


class _Course(BaseModel):
    fullname: _Name


class _Courses(BaseModel):
    courses: list[_Course]


class User(BaseModel):
    id: int
    fullname: str = ""
    email: str | None = None
    username: str | None = None
    groups: list[Group] = []


class Quiz(Group):
    coursemodule: int
    groupmode: int = 0


class Attempt(BaseModel):
    id: int
    state: str
    timestart: int
    timefinish: int
    timemodified: int
    sumgrades: FiniteFloat | None = None


class Review(BaseModel):
    attempt: Attempt
    questions: list[ReviewedQuestion]


class _Quizzes(BaseModel):
    quizzes: list[Quiz]


class _Attempts(BaseModel):
    attempts: list[Attempt]


class _Outcome(BaseModel):
    data: str | None = None
    exception: str | None = None


class _Outcomes(BaseModel):
    responses: list[_Outcome]


class _Error(BaseModel):
    errorcode: str = "unknown"


class Moodle:
    def __init__(self, outbound: Outbound, site: str, token: str) -> None:
        self.site = site
        self.functions: set[str] = set()
        self.requests = 0
        self.clock = 0  # Moodle's own time at its last reply, in seconds
        self._outbound = outbound
        self._token = token

    async def begin(self) -> None:
        """The first call, which checks the token and learns what its service offers."""
        info = await self.call("core_webservice_get_site_info", _Site)
        self.functions = {function.name for function in info.functions}
        if info.siteurl != self.site:
            raise SiteFailure(
                f"Moodle calls itself {info.siteurl[:200]}. An admin must register that address."
            )
        missing = [name for name in (*NEEDED_FUNCTIONS, self._attempt_list()) if name not in self.functions]
        if missing:
            raise SiteFailure(f"Ask Moodle's admin to add to the token's service: {', '.join(missing)}.")

    async def title(self, course: int) -> str | None:
        found = await self.call("core_course_get_courses_by_field", _Courses, field="id", value=course)
        return found.courses[0].fullname if found.courses else None

    async def students(self, course: int) -> list[User]:
        return await self._enrolled(course, "mod/quiz:attempt")

    async def teachers(self, course: int) -> list[User]:
        return await self._enrolled(course, "mod/quiz:viewreports")

    async def quizzes(self, course: int) -> list[Quiz]:
        return (await self.call("mod_quiz_get_quizzes_by_courses", _Quizzes, courseids=[course])).quizzes

    async def attempts(self, quiz: Quiz, users: Sequence[int]) -> dict[int, list[Attempt]]:
        """Each user's attempts, without previews. Users whose account is suspended or gone are left out."""
        asked = [{"quizid": quiz.id, "userid": user, "status": "all"} for user in users]
        found = {}
        for user, reply in zip(users, await self.batch(self._attempt_list(), _Attempts, asked), strict=True):
            if not isinstance(reply, Refused):
                found[user] = reply.attempts
            elif reply.code not in ("suspended", "userdeleted", "usernotconfirmed", "invaliduser"):
                raise reply
        return found

    async def review(self, attempt: int) -> Review | None:
        """None if the attempt has been deleted since it was listed."""
        try:
            return await self.call("mod_quiz_get_attempt_review", Review, attemptid=attempt)
        except Refused as refusal:
            if refusal.code.startswith("invalidrecord"):
                return None
            raise

    async def call(self, function: str, shape: type[T], **arguments: Any) -> T:
        self.requests += 1
        # In the body and not the address, so that no access log on the way holds the token.
        form = {"wstoken": self._token, "wsfunction": function, "moodlewsrestformat": "json"}
        address = f"{self.site}/webservice/rest/server.php"
        reply = await self._outbound.request(
            "POST", address, limit=_LIMIT, data=form | dict(_flat(arguments))
        )
        if reply.status_code == 403:
            raise Refused("accessexception", function)
        # Moodle reports its errors with status 200.
        if reply.content.lstrip().startswith(b'{"exception"'):
            code = read_reply(reply, _Error, function).errorcode
            raise (
                SiteBusy("Moodle is in maintenance.")
                if code == "sitemaintenance"
                else Refused(code, function)
            )
        try:
            self.clock = int(parsedate_to_datetime(reply.headers.get("date", "")).timestamp())
        except ValueError:
            self.clock = times.now() // times.SECOND
        return read_reply(reply, shape, function)

    async def batch(
        self, function: str, shape: type[T], asked: Sequence[Mapping[str, Any]]
    ) -> list[T | Refused]:
        """Many small calls in few requests, since most of a small call's cost is Moodle's own start-up."""

        async def send(some: Sequence[Mapping[str, Any]]) -> list[T | Refused]:
            replies: list[T | Refused] = []
            # Moodle stops at the first call that fails, so the rest are sent again.
            while rest := some[len(replies) :]:
                requests = [{"function": function, "arguments": orjson.dumps(one).decode()} for one in rest]
                reply = await self.call("tool_mobile_call_external_functions", _Outcomes, requests=requests)
                if not reply.responses:
                    raise SiteFailure(f"Moodle did not answer {function}.")
                replies += [self._outcome(function, shape, one) for one in reply.responses[: len(rest)]]
            return replies

        parts = await together(map(send, chunks(asked, _CALLS_IN_A_BATCH)))
        return [reply for part in parts for reply in part]

    async def download(self, path: str) -> bytes:
        self.requests += 1
        address = f"{self.site}/webservice/pluginfile.php/{path}"
        reply = await self._outbound.request("POST", address, limit=_LIMIT, data={"token": self._token})
        if not reply.is_success or reply.content.startswith(b"{"):
            raise SiteFailure("Moodle refused a download.")
        return reply.content

    def _outcome(self, function: str, shape: type[T], outcome: _Outcome) -> T | Refused:
        if outcome.data is not None:
            return read_json(outcome.data, shape, site=self.site, what=function)
        error = read_json(outcome.exception or "{}", _Error, site=self.site, what=function)
        return Refused(error.errorcode, function)

    def _attempt_list(self) -> str:
        return next((name for name in _ATTEMPT_LISTS if name in self.functions), _ATTEMPT_LISTS[0])

    async def _enrolled(self, course: int, capability: str) -> list[User]:
        """By capability and not by role, since a site may name and define its roles as it likes."""
        wanted = {"withcapability": capability, "onlyactive": 1, "limitnumber": _PAGE}
        wanted["userfields"] = "id,fullname,email,username,groups"
        users: dict[int, User] = {}
        for start in range(0, MAX_PEOPLE + 1, _PAGE):
            options = [
                {"name": name, "value": value} for name, value in (wanted | {"limitfrom": start}).items()
            ]
            page = await self.call(
                "core_enrol_get_enrolled_users", list[User], courseid=course, options=options
            )
            users.update((user.id, user) for user in page)
            # Moodle drops the profiles that it may not show from a page, so a short one need not be the last.
            if len(page) < _PAGE // 2:
                return list(users.values())
        raise SiteFailure(f"The Moodle course has more than {MAX_PEOPLE:,} people, which is the limit.")


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Nested arguments as PHP reads them from a form: `options[0][name]`."""
    if isinstance(value, Mapping | list):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flat(part, f"{name}[{key}]" if name else str(key))
    else:
        yield name, str(value)
