"""xAPI statements, reduced to what evidence needs. Names and students' own words go no further.

Field names follow xAPI 1.0.3, part two: https://github.com/adlnet/xAPI-Spec/blob/master/xAPI-Data.md
"""

import html
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID, uuid4, uuid5

import orjson

from app.formats.errors import FormatError
from app.formats.sheets.grid import parse_number

MAX_STATEMENTS = 50_000
MAX_TEXT = 500

TOTAL = "This is the total of several parts, which count one by one."
VOIDED = "http://adlnet.gov/expapi/verbs/voided"
# Open edX also sends a scored "attempted" for the same click, which would count the answer twice.
ANSWER_VERBS = ("http://adlnet.gov/expapi/verbs/answered", "https://w3id.org/xapi/acrossx/verbs/evaluated")
COURSE_TYPES = (
    "https://w3id.org/xapi/cmi5/activitytype/course",
    "http://id.tincanapi.com/activitytype/lms/course",
    "http://adlnet.gov/expapi/activities/course",
)
ATTEMPT_TYPES = ("http://adlnet.gov/expapi/activities/attempt",)

# Stored ids derive from this and from the fields in `_derived_id`. Change either, and resends count again.
_ID_NAMESPACE = UUID("6f1d0c52-7a0e-4d0b-9c55-3e8a41b7d2f9")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_PART = re.compile(r"_\d+_\d+")
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(\s+[a-zA-Z-]+=[^<>]*)?\s*/?>")

Json = dict[str, Any]


class Answered(NamedTuple):
    id: str
    course: str | None
    student: str
    question: str
    score: float
    at: datetime | None
    text: str | None
    parent: str | None
    """The problem or H5P container that this question is a part of."""
    id_sent: bool
    attempt: str | None
    points: float | None


class Void(NamedTuple):
    id: str
    course: str | None
    target: str


class Unused(NamedTuple):
    """A statement that gives no evidence. The reason never quotes the statement."""

    id: str
    course: str | None
    reason: str
    rejected: bool
    """True for a faulty statement, false for a sound one that holds no mark."""
    subject: str | None = None
    """The verb of a statement that is no answer, else the question."""
    student: str | None = None


Statement = Answered | Void | Unused


class _Ignored(Exception):
    pass


class _Rejected(Exception):
    pass


def read_statements(body: object) -> list[Statement]:
    """A request's JSON, which is one statement or an array of them."""
    if isinstance(body, dict):
        return [read_statement(body)]
    if not isinstance(body, list):
        raise FormatError("The body must be a statement or an array of statements.")
    if len(body) > MAX_STATEMENTS:
        raise FormatError(f"A batch holds at most {MAX_STATEMENTS:,} statements; this has {len(body):,}.")
    return list(map(read_statement, body))


def statement_id(value: object) -> str | None:
    """A UUID in the spelling that is stored, or None for anything else."""
    return value.lower() if isinstance(value, str) and _UUID.fullmatch(value) else None


def h5p_content(activity: str) -> str | None:
    """The H5P content that an activity is a part of, at whatever depth."""
    content, separator, _ = activity.partition("?subContentId=")
    return content if separator else None


def read_statement(statement: object) -> Statement:
    """Never raises, so that one bad statement cannot lose its batch."""
    if not isinstance(statement, dict):
        return Unused(str(uuid4()), None, "The statement is not a JSON object.", rejected=True)
    sent_id = statement_id(statement.get("id"))
    target = _part(statement, "object")
    activities = _part(_part(statement, "context"), "contextActivities")
    parents = _activities(activities, "parent")
    around = [*parents, *_activities(activities, "grouping")]
    course = _of_type([*around, target], COURSE_TYPES)
    subject = verb = _text(_part(statement, "verb"), "id")
    student = None
    try:
        if sent_id is None and statement.get("id") is not None:
            raise _Rejected("The statement's id is not a UUID.")
        if verb is None:
            raise _Rejected("The statement has no verb id.")
        if verb == VOIDED:
            return Void(sent_id or str(uuid4()), course, _voided(target))
        if verb not in ANSWER_VERBS:
            raise _Ignored("The verb does not report a marked answer.")
        subject = question = _text(target, "id")
        if question is None:
            raise _Rejected("The statement has no object id, so its question is unknown.")
        student = _student(_part(statement, "actor"))
        _check_single_question(target)
        score, points = _score(_part(statement, "result"))
        at = _time(statement.get("timestamp"))
    except (_Ignored, _Rejected) as reason:
        rejected = isinstance(reason, _Rejected)
        return Unused(sent_id or str(uuid4()), course, str(reason), rejected, subject, student)
    attempt = _of_type(around, ATTEMPT_TYPES)
    answer_id = sent_id or _derived_id(student, question, attempt, at)
    text, parent = _wording(target), _parent(question, parents)
    return Answered(
        answer_id, course, student, question, score, at, text, parent, bool(sent_id), attempt, points
    )


def _part(holder: Json, name: str) -> Json:
    value = holder.get(name)
    return value if isinstance(value, dict) else {}


def _text(holder: Json, name: str) -> str | None:
    value = holder.get(name)
    return value if isinstance(value, str) and value.strip() else None


def _activities(activities: Json, name: str) -> list[Json]:
    value = activities.get(name)
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]


def _of_type(activities: list[Json], types: tuple[str, ...]) -> str | None:
    for activity in activities:
        if _part(activity, "definition").get("type") in types:
            return _text(activity, "id")
    return None


def _voided(target: Json) -> str:
    voided = statement_id(target.get("id"))
    if voided is None or target.get("objectType") != "StatementRef":
        raise _Rejected("A voiding statement's object must be a StatementRef with a UUID.")
    return voided


def _student(actor: Json) -> str:
    if actor.get("objectType") == "Group":
        raise _Ignored("A group's answer cannot be credited to one student.")
    account = _part(actor, "account")
    site, name = _text(account, "homePage"), account.get("name")
    if site and (_text(account, "name") or type(name) is int):
        return f"{site}|{name}"
    address = (_text(actor, "mbox") or "").strip().lower().removeprefix("mailto:")
    student = address or _text(actor, "mbox_sha1sum") or _text(actor, "openid")
    if student is None:
        raise _Rejected("The actor has no account, mbox, mbox_sha1sum or openid.")
    return student


def _check_single_question(target: Json) -> None:
    kind = target.get("objectType") or "Activity"
    if kind == "GroupActivity" or _part(target, "definition").get("interactionType") == "compound":
        raise _Ignored(TOTAL)
    if kind != "Activity":
        raise _Rejected("The object of an answer must be an Activity.")


def _score(result: Json) -> tuple[float, float | None]:
    """The score, and the marks available if the statement gives them."""
    score = _part(result, "score")
    raw, low, high, scaled = (_number(score, name) for name in ("raw", "min", "max", "scaled"))
    low = low or 0.0
    if high is not None and high <= low:
        raise _Ignored("The question is worth no marks.")
    if raw is None and high is not None and scaled == 0:
        raise _Ignored("The answer came without a mark, as H5P's free text does.")
    # Raw marks come first because Moodle's `scaled` runs from -1 to 1.
    if raw is not None and high is not None:
        scaled = (raw - low) / (high - low)
    if scaled is not None:
        return min(1.0, max(0.0, scaled)), high if high and high > 0 else None
    success = result.get("success")
    if success is not None and not isinstance(success, bool):
        raise _Rejected("The result's success is neither true nor false.")
    if not success and result.get("response", "absent") in ("", None):
        raise _Ignored("The question was left unanswered.")
    if success is None:
        raise _Ignored("The answer came without a mark, as Moodle's essays and short answers do.")
    return float(success), None


def _number(score: Json, name: str) -> float | None:
    value: Any = score.get(name)
    if value is None:
        return None
    if isinstance(value, str):  # PHP hands on a database's numbers as text.
        value = parse_number(value)
    if type(value) not in (int, float) or not abs(value) < 1e15:
        raise _Rejected(f"The score's {name} is not a usable number.")
    return float(value)


def _time(timestamp: Any) -> datetime | None:
    if timestamp is None:
        return None
    try:
        at = datetime.fromisoformat(timestamp.upper())
        # The standard only recommends a zone, and a live sender cannot be asked for one.
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (AttributeError, ValueError, OverflowError):
        raise _Rejected("The timestamp is not an ISO 8601 time.") from None


def _derived_id(student: str, question: str, attempt: str | None, at: datetime | None) -> str:
    """Moodle sends no ids, so a resend is known by who answered what, in which attempt, and when."""
    if at is None and attempt is None:
        return str(uuid4())
    return str(uuid5(_ID_NAMESPACE, orjson.dumps([student, question, attempt, at]).decode()))


def _wording(target: Json) -> str | None:
    definition = _part(target, "definition")
    name, description = (_any_language(_part(definition, field)) for field in ("name", "description"))
    # Moodle's question name is often the first words of its text.
    wording = description if name in description else f"{name}: {description}" if description else name
    return wording[:MAX_TEXT] or None


def _any_language(translations: Json) -> str:
    text = next((text for text in translations.values() if isinstance(text, str)), "")[: 4 * MAX_TEXT]
    return " ".join(html.unescape(_TAG.sub(" ", text)).replace("\0", "").split())


def _parent(question: str, parents: list[Json]) -> str | None:
    for parent in parents:
        name = _text(parent, "id")
        # Open edX's client sends a GroupActivity as a plain one, but a part's id extends its problem's.
        is_problem = parent.get("objectType") == "GroupActivity" or (
            name and _PART.fullmatch(question.removeprefix(name))
        )
        if (
            (is_problem or h5p_content(question))
            and not _of_type([parent], COURSE_TYPES)
            and name != question
        ):
            return name
    return h5p_content(question)
