"""Which students' attempts at a quiz may have changed since the last sync.

`core_course_check_updates` gives a teacher the ids of a quiz's attempts that were modified after a given
time (`quiz_check_updates_since` in Moodle's `mod/quiz/lib.php`). Submitting, marking and regrading all
modify an attempt. Asked from time 0 it gives every id, which shows a deletion.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from app.intake.moodle.client import Group, Moodle, Quiz, Refused, User

_SEPARATE_GROUPS = 1
# Moodle stamps an attempt when a request starts, and commits it when the request ends.
_MARGIN_SECONDS = 120
_DAY_SECONDS = 86_400


class Checkpoint(NamedTuple):
    """What was true of a quiz when all its attempts were last listed and stored."""

    at: int = 0  # by Moodle's clock, in seconds
    digest: str | None = None  # of its attempts' ids and its students; None if Moodle would not give the ids


class Check(NamedTuple):
    students: list[int]  # whose attempts must be listed
    checkpoint: Checkpoint  # to keep once those attempts are stored


class _Update(BaseModel):
    name: str
    itemids: list[int] = []


class _Instance(BaseModel):
    updates: list[_Update]


class _Updates(BaseModel):
    instances: list[_Instance]

    def attempts(self) -> list[int]:
        updates = [update for instance in self.instances for update in instance.updates]
        return sorted(
            found for update in updates if update.name == "userattempts" for found in update.itemids
        )


class _Groups(BaseModel):
    groups: list[Group]


async def check_quizzes(
    moodle: Moodle, course: int, quizzes: dict[int, tuple[Quiz, Checkpoint]], students: Sequence[User]
) -> dict[int, Check]:
    now, everyone = moodle.clock, sorted(student.id for student in students)
    # On PostgreSQL, Moodle 5.1 fails this call for a quiz with random questions. Ask again only daily.
    checks = {
        quiz.id: Check(everyone, last)
        for quiz, last in quizzes.values()
        if last.digest is None and now < last.at + _DAY_SECONDS
    }
    asked = [pair for quiz_id, pair in quizzes.items() if quiz_id not in checks]
    times = [(quiz, since) for quiz, last in asked for since in (0, max(0, last.at - _MARGIN_SECONDS))]
    calls = [
        {"courseid": course, "tocheck": [{"contextlevel": "module", "id": quiz.coursemodule, "since": since}]}
        for quiz, since in times
    ]
    replies = await moodle.batch("core_course_check_updates", _Updates, calls)
    unwatched = await _unwatched(moodle, [quiz for quiz, _ in asked], students)
    for (quiz, last), every, recent in zip(asked, replies[::2], replies[1::2], strict=True):
        if isinstance(every, Refused) or isinstance(recent, Refused):
            checks[quiz.id] = Check(everyone, Checkpoint(now))
            continue
        digest = hashlib.sha256(repr((every.attempts(), everyone)).encode()).hexdigest()
        # The weekly listing finds what no time stamp showed, and a permission that was quietly withdrawn.
        if digest != last.digest or recent.attempts() or now > last.at + 7 * _DAY_SECONDS:
            checks[quiz.id] = Check(everyone, Checkpoint(now, digest))
        else:
            checks[quiz.id] = Check(unwatched.get(quiz.id, []), last)
    return checks


async def _unwatched(moodle: Moodle, quizzes: list[Quiz], students: Sequence[User]) -> dict[int, list[int]]:
    """With separate groups, Moodle reports no changes for students outside the quiz's groups."""
    grouped = [quiz for quiz in quizzes if quiz.groupmode == _SEPARATE_GROUPS]
    calls = [{"cmid": quiz.coursemodule} for quiz in grouped]
    replies = await moodle.batch("core_group_get_activity_allowed_groups", _Groups, calls)
    unwatched = {}
    for quiz, reply in zip(grouped, replies, strict=True):
        watched = set() if isinstance(reply, Refused) else {group.id for group in reply.groups}
        unwatched[quiz.id] = [s.id for s in students if watched.isdisjoint(group.id for group in s.groups)]
    return unwatched
