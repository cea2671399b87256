"""Ids for students and questions, and the column names that more than one format uses."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from app.formats.errors import quoted
from app.formats.sheets.grid import header_key

MAX_ID_LENGTH = 512

EMAIL = ("email", "email address", "e-mail-adresse", "student email", "mail")
STUDENT_ID = ("student id", "student number", "student no", "user id", "learner id", "pupil id")
LOGIN = ("username", "login", "id number", "sis id", "id")

_EMAIL = re.compile(r"[^@\s/|]+@[^@\s/|]+\.\w+")


def keys(*names: str) -> frozenset[str]:
    return frozenset(map(header_key, names))


def is_email(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and _EMAIL.fullmatch(text) is not None


def whole(text: str) -> str:
    """A numeric id without the ".0" that it gains when a program takes it for a number."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def student_id(text: str) -> str:
    """The id in a cell, or "" if there is none. Addresses are in lower case, as from xAPI."""
    text = " ".join(text.split())
    if text in ("-", ".", "..") or len(text) > MAX_ID_LENGTH:
        return ""
    return text.lower() if is_email(text) else whole(text)


def question_id(name: str, quiz: str | None) -> str:
    """A valid id for any title. A long one is cut, and ends in a hash that keeps it distinct."""
    name = " ".join(name.split())
    text = f"{quiz}/{name}" if quiz else name
    if len(text) > MAX_ID_LENGTH or text in ("", ".", ".."):
        return f"{text[: MAX_ID_LENGTH - 13]}~{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    return text


def numbered(titles: Iterable[str]) -> list[str]:
    """Titles made distinct: the second "Why?" becomes "Why? (2)"."""
    seen: Counter[str] = Counter()
    result: dict[str, None] = {}
    for title in titles:
        name = title = " ".join(title.split())
        while name in result:
            seen[title] += 1
            name = f"{title} ({seen[title] + 1})"
        result[name] = None
    return list(result)


def listed(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    names = list(names)
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(quoted, names[:5])) + more
