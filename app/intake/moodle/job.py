"""One sync. It commits as it goes, so after a restart it fetches only what is still missing."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection, select, update

from app.errors import Conflict, Invalid
from app.formats.errors import FormatError
from app.formats.moodle_review import read_review
from app.intake.lms import links
from app.intake.lms.class_list import Enrolment, apply_class_list
from app.intake.lms.schemas import LinkState
from app.intake.moodle import labels
from app.intake.moodle.attempts import Change, stamp_of, store_changes, stored_stamps
from app.intake.moodle.changes import Check, Checkpoint, check_quizzes
from app.intake.moodle.client import Moodle, Quiz, Refused, User
from app.intake.moodle.questions import unmapped_questions
from app.intake.moodle.tables import moodle_connections
from app.jobs.work import Job, Result
from app.kit import times
from app.kit.db.database import chunks
from app.kit.fields import as_id
from app.kit.outbound import AT_ONCE, Outbound, SiteBusy, SiteFailure, together
from app.kit.sealing import unseal
from app.mastery.calibration.refit import refit

T = TypeVar("T")
_ATTEMPTS_IN_A_WRITE = 24
_MOST_FAILED_ATTEMPTS = 10
_MOST_PROBLEMS = 20
_COUNTS = ("attempts_added", "attempts_deleted", "questions_added", "marks_added", "marks_changed")


def run(job: Job) -> Result:
    assert job.course_pk is not None
    report = links.run_and_record(job, job.course_pk, "moodle-sync", partial(_run, job, job.course_pk))
    if any(report[name] for name in _COUNTS):
        refit(job.database, job.course_pk)
    return report


async def _run(job: Job, course_pk: int) -> Result:
    with job.database.read() as connection:
        link = links.require_link(connection, course_pk, "moodle-sync")
        state = connection.execute(
            select(moodle_connections).where(moodle_connections.c.course_pk == course_pk)
        ).one()
    if (token := unseal(job.database, state.sealed_token)) is None:
        raise Conflict(
            "The token was stored under another secret, as happens after a restore on another machine. "
            "Enter the token again, or ask the operator to put the old secret back."
        )
    async with Outbound([link.site]) as outbound:
        return await _Sync(job, course_pk, link, Moodle(outbound, link.site, token), state.checkpoints).run()


class _Sync:
    def __init__(
        self, job: Job, course_pk: int, link: LinkState, moodle: Moodle, checkpoints: dict[str, Checkpoint]
    ) -> None:
        self._job, self._course_pk, self._link, self._moodle = job, course_pk, link, moodle
        self._course = int(link.lms_course)
        self._checkpoints = checkpoints
        self._own_row = moodle_connections.c.course_pk == course_pk
        self._pks: dict[str, int] = {}
        self._timed_out = 0
        self._counts: Counter[str] = Counter()
        self._problems: dict[str, None] = {}

    async def run(self) -> Result:
        moodle = self._moodle
        await moodle.begin()
        users, quizzes = await moodle.students(self._course), await moodle.quizzes(self._course)
        enrolments = list(map(_enrolment, users))
        listed = self._write(lambda c: apply_class_list(c, self._course_pk, moodle.site, enrolments))
        self._pks = listed.pks
        lasts = {quiz.id: (quiz, Checkpoint(*self._checkpoints.get(str(quiz.id), ()))) for quiz in quizzes}
        checks = await check_quizzes(
            moodle, self._course, lasts, [u for u in users if str(u.id) in self._pks]
        )
        namesakes = Counter(quiz.name for quiz in quizzes)
        for done, quiz in enumerate(quizzes):
            number = f" {quiz.coursemodule}" if namesakes[quiz.name] > 1 else ""
            try:
                await self._sync_quiz(quiz, f"{as_id(quiz.name[:200])} (Moodle{number})", checks[quiz.id])
            except (SiteFailure, Invalid) as failure:
                self._note(quiz.name, failure)
            self._job.progress((done + 1) / len(quizzes))
        await self._label(quizzes)
        counts = {name: self._counts[name] for name in _COUNTS}
        # Most syncs bring nothing, and the page should still say what came last.
        news = {"at": times.to_datetime(times.now()).isoformat(), **counts}
        return {
            **listed.counts(),
            "quizzes": len(quizzes),
            **counts,
            "last_news": news if any(counts.values()) else (self._link.report or {}).get("last_news"),
            "requests": moodle.requests,
            "problems": list(self._problems)[:_MOST_PROBLEMS],
        }

    async def _sync_quiz(self, quiz: Quiz, label: str, check: Check) -> None:
        def store(changes: Sequence[Change]) -> None:
            site, caller = self._moodle.site, self._job.caller
            self._counts += self._write(
                lambda connection: store_changes(
                    connection,
                    caller,
                    self._course_pk,
                    changes,
                    site=site,
                    quiz=quiz,
                    label=label,
                    pks=self._pks,
                )
            )

        listed_at = self._moodle.clock
        attempts = await self._moodle.attempts(quiz, check.students)
        with self._job.database.read() as connection:
            stamps = stored_stamps(connection, quiz, [self._pks[str(user)] for user in attempts])
        deleted, outdated = [], []
        for user, listed in attempts.items():
            stored = stamps[self._pks[str(user)]]
            finished = {attempt.id: attempt for attempt in listed if attempt.state == "finished"}
            deleted += [Change(user, attempt) for attempt in stored if attempt not in finished]
            outdated += [(user, one.id) for one in finished.values() if stored.get(one.id) != stamp_of(one)]
        # Regraded attempts first, since they show which known question a new wording belongs to.
        outdated.sort(key=lambda pair: pair[1] not in stamps[self._pks[str(pair[0])]])
        for some in chunks(deleted, _ATTEMPTS_IN_A_WRITE):
            store(some)
        failed = 0
        for pairs in chunks(outdated, _ATTEMPTS_IN_A_WRITE):
            read = await together(self._read(quiz, user, attempt, listed_at) for user, attempt in pairs)
            if changes := list(filter(None, read)):
                store(changes)
            if (failed := failed + len(read) - len(changes)) >= _MOST_FAILED_ATTEMPTS:
                return
        if not failed and Checkpoint(*self._checkpoints.get(str(quiz.id), ())) != check.checkpoint:
            self._checkpoints[str(quiz.id)] = check.checkpoint
            saved = {quiz_id: list(checkpoint) for quiz_id, checkpoint in self._checkpoints.items()}
            self._write(
                lambda c: c.execute(update(moodle_connections).where(self._own_row).values(checkpoints=saved))
            )

    async def _read(self, quiz: Quiz, user: int, attempt_id: int, listed_at: int) -> Change | None:
        """None if it cannot be read now. One broken attempt must not keep back the others."""
        try:
            review = await self._moodle.review(attempt_id)
            if review is None or review.attempt.state != "finished":
                return None
            attempt = review.attempt
            answers = read_review(review.questions, total=attempt.sumgrades)
        except SiteBusy as busy:
            # One attempt that is too large to finish in time does not show that the whole site is busy.
            self._timed_out += 1
            if busy.seconds is not None or self._timed_out >= AT_ONCE:
                raise
            self._problems[f"{quiz.name}: {busy}"] = None
            return None
        except (SiteFailure, FormatError) as failure:
            self._note(quiz.name, failure)
            return None
        # Moodle's times are whole seconds, so a second change within this one would leave the stamp as it is.
        stamp = stamp_of(attempt) if attempt.timemodified < listed_at else None
        return Change(user, attempt_id, stamp, attempt.timefinish, answers)

    async def _label(self, quizzes: list[Quiz]) -> None:
        """Labels only propose a mapping, so they are read for unmapped questions, when new and then daily."""
        with self._job.database.read() as connection:
            labelled_at = (
                connection.scalar(select(moodle_connections.c.labelled_at).where(self._own_row)) or 0
            )
            if times.now() < labelled_at + times.DAY:
                return
            by_id = {quiz.id: quiz for quiz in quizzes}
            waiting = unmapped_questions(connection, self._course_pk)
            if not (unmapped := {name: by_id[quiz] for name, quiz in waiting.items() if quiz in by_id}):
                return
            mapped_as = labels.mapped_elsewhere(connection, self._course_pk, unmapped)
        competencies, bank = {}, []
        try:
            if labels.COMPETENCIES in self._moodle.functions:
                competencies = await labels.read_competencies(self._moodle, self._course)
            if self._moodle.functions >= labels.BANK_FUNCTIONS:
                bank = await labels.download_banks(self._moodle, self._course, list(unmapped.values()))
        except (SiteFailure, FormatError) as failure:
            self._problems[f"Categories, tags and competencies: {failure}"] = None
        by_question = {name: competencies.get(quiz.coursemodule, []) for name, quiz in unmapped.items()}

        def store(connection: Connection) -> None:
            labels.store_labels(connection, self._course_pk, bank, by_question, mapped_as)
            connection.execute(
                update(moodle_connections).where(self._own_row).values(labelled_at=times.now())
            )

        self._write(store)

    def _note(self, subject: str, failure: Exception) -> None:
        """Keep a failure for the report and go on, unless every other request would meet it too."""
        if isinstance(failure, SiteBusy) or (isinstance(failure, Refused) and failure.ends_the_sync):
            raise failure
        self._problems[f"{subject}: {failure}"] = None

    def _write(self, change: Callable[[Connection], T]) -> T:
        def while_connected(connection: Connection) -> T:
            links.hold_link(connection, self._course_pk, "moodle-sync", self._link)
            return change(connection)

        return self._job.write(while_connected)


def _enrolment(user: User) -> Enrolment:
    groups = tuple(group.name for group in sorted(user.groups, key=lambda group: group.id))
    return Enrolment(str(user.id), user.fullname, user.email, user.username, groups=groups)
