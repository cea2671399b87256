"""Which quiz a file is, where its name or marks meet an earlier import's. In doubt, the teacher is asked."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple

from sqlalchemy import Connection

from app.access.callers import Caller
from app.errors import Invalid
from app.evidence.claims import FILE, MARKS, Claim
from app.evidence.history import claims_by_student
from app.evidence.imported import sample_claims
from app.formats.errors import Choice, Need, OptionsNeeded, quoted
from app.formats.results import Answer, Results
from app.intake.files.comparing import Comparison
from app.intake.files.history import StoredImport, uploader_of
from app.intake.files.records import AttemptKey, time_span
from app.kit import times
from app.students.directory import Student

_REPLIES = ("same", "another", "newer", "older")
SAMPLED_STUDENTS = 50
_SAMPLED_CLAIMS = 2000
_MINUTE = 60 * times.SECOND
# Classes that sit one quiz do so within about a week.
_SITTING_WINDOW = 7 * times.DAY


class Quiz(NamedTuple):
    name: str | None
    names_questions: bool  # whether the name is the first part of its questions' ids


class Upload(NamedTuple):
    """A file that has been read, and what is needed to place it among the imports in force."""

    caller: Caller
    results: Results
    quiz: str | None
    replies: Sequence[str]  # to the questions asked here
    enrolled: Mapping[str, Student]
    earlier: Mapping[int, StoredImport]


def read_replies(option: str | None) -> list[str]:
    replies = [reply.strip() for reply in (option or "").casefold().split(",") if reply.strip()]
    if not set(replies) <= set(_REPLIES) or len({_REPLIES.index(reply) // 2 for reply in replies}) < len(
        replies
    ):
        raise Invalid(
            "`overlap` is `same` or `another`, `newer` or `older`, or one of each pair with a comma."
        )
    return replies


def choose_quiz(connection: Connection, upload: Upload, found: Comparison) -> Quiz | None:
    """The quiz to store the file under, unless that is the one it came with."""
    may_be_second_test = _may_be_second_test(upload, found)
    if not upload.earlier or (found.in_earlier_files and not may_be_second_test):
        return None
    another = Quiz(_free_name(upload), names_questions=upload.quiz is not None)
    if twin := _twin(connection, upload):
        entry, quiz = twin
        # A name that was made up here for this very file needs no second question.
        if re.fullmatch(rf"{re.escape(upload.quiz or 'test')} \(\d+\)", quiz.name or ""):
            return quiz
        if not may_be_second_test:
            prompt = f"This looks like the quiz that was imported {_described(entry)}. Is it the same one?"
            same = f"The same quiz: count it once{f', as {quoted(entry.quiz)}' if entry.quiz else ''}"
            return (
                quiz
                if _ask(upload, prompt, same=same, another="Another quiz: count both") == "same"
                else None
            )
    if may_be_second_test:
        prompt = (
            f"{found.replaced:,} of these marks differ from those of an earlier file, and the file gives "
            "no time to tell two tests apart. Is it the same test, marked again?"
        )
        reply = _ask(
            upload, prompt, same="The same test: replace the marks", another="Another test: keep both"
        )
    elif used := _other_quiz_of_this_name(connection, upload):
        prompt = (
            f"The name {quoted(used.quiz or '')} is in use for a quiz imported on {used.date} by "
            f"{used.key_name}, and this file has none of its attempts. Is it the same quiz, with the same "
            "questions?"
        )
        other = f"Another quiz: store it as {quoted(another.name or '')}"
        reply = _ask(upload, prompt, same="The same quiz: count it on the same items", another=other)
    else:
        return None
    return another if reply == "another" else None


def is_older(upload: Upload, found: Comparison) -> bool:
    """Whether the file was made before those whose marks it would replace."""
    if "older" in upload.replies or not (found.reverted or found.replaced):
        return "older" in upload.replies
    own = max((answer.at for answer in upload.results.answers if answer.at), default=None)
    theirs = [entry.last_at for number in found.replaced_imports if (entry := upload.earlier.get(number))]
    last = max(filter(None, theirs), default=None) if all(theirs) else None
    has_more = found.in_earlier_files < len(upload.results.answers)
    is_ahead = bool(own and last and own > last and has_more)
    # An LMS's report has every attempt so far, but a teacher's sheet may have only the marks to change.
    is_behind = bool(own and last and own < last) and not _is_own_sheet(upload.results)
    if is_ahead or not (found.reverted or is_behind):
        return False
    cause = (
        f"would put {found.reverted:,} of the marks back to what they were before a regrade"
        if found.reverted
        else "changes marks, and ends before an earlier file of this quiz does"
    )
    prompt = f"This file {cause}. Is it newer than what was imported before, or an older download?"
    reply = _ask(
        upload, prompt, newer="Newer: its marks replace the others", older="Older: the later marks stand"
    )
    return reply == "older"


def rename_quiz(results: Results, old: str | None, new: Quiz) -> None:
    """Make the results what they would be had the file been read with the new name."""
    prefix = f"{new.name}/" if new.names_questions else ""

    @functools.cache
    def question(name: str) -> str:
        return prefix + _bare(name, old)

    @functools.cache
    def attempt(key: str) -> str:
        return AttemptKey.read(key, old).write(new.name) if "|" in key or _is_own_sheet(results) else key

    results.answers = [
        a._replace(question=a.question and question(a.question), attempt=attempt(a.attempt))
        for a in results.answers
    ]
    results.question_texts = {question(name): text for name, text in results.question_texts.items()}
    results.question_items = {question(name): items for name, items in results.question_items.items()}
    if new.name:
        results.warnings.append(f"The file is stored under the quiz name {quoted(new.name)}.")


def _ask(upload: Upload, prompt: str, **labels: str) -> str:
    if given := next((reply for reply in upload.replies if reply in labels), None):
        return given
    choices = tuple(Choice(",".join([*upload.replies, reply]), label) for reply, label in labels.items())
    raise OptionsNeeded(Need("overlap", "choice", prompt, choices))


def _may_be_second_test(upload: Upload, found: Comparison) -> bool:
    """Whether the file has no time of day, and changes more marks than putting a few right would."""
    answers = upload.results.answers
    is_undated = bool(answers) and answers[0].at is None
    if not found.replaced or not (is_undated or time_span(answers) == times.DAY):
        return False
    if upload.quiz is None and found.replaced_on_items:
        return found.replaced > 0.1 * found.in_earlier_files
    return is_undated and upload.quiz is not None and found.replaced > max(5, 0.3 * found.in_earlier_files)


def _twin(connection: Connection, upload: Upload) -> tuple[StoredImport, Quiz] | None:
    """An import under another name that has nearly the same marks, or else nearly the same name."""
    others = {number: entry for number, entry in upload.earlier.items() if entry.quiz != upload.quiz}
    sampled = (
        {student.pk for student in islice(upload.enrolled.values(), SAMPLED_STUDENTS)} if others else set()
    )
    own = {
        _mark(
            student.pk,
            _bare(a.question, upload.quiz),
            a.item,
            times.to_microseconds(a.at) if a.at else None,
            a.score,
        )
        for a in upload.results.answers
        if (student := upload.enrolled.get(a.student)) and student.pk in sampled
    }
    theirs: defaultdict[int, set[tuple[object, ...]]] = defaultdict(set)
    prefixed = set()
    for student_pk, claims in claims_by_student(connection, sampled):
        for claim in claims:
            if claim.source == FILE and claim.kind in MARKS and claim.import_id in others:
                record, quiz = claim.record, others[claim.import_id].quiz
                name, at = _bare(record.question, quiz), claim.at if claim.at_sent else None
                theirs[claim.import_id].add(_mark(student_pk, name, record.item, at, record.score))
                prefixed.update([claim.import_id] if name != (record.question or "") else [])
    has_clock = bool(own) and upload.results.answers[0].at and time_span(upload.results.answers) < times.DAY
    for number, marks in theirs.items():
        # A later download has more attempts and a few regrades. Without a clock, only the marks can tell.
        needed = 0.7 * min(len(own), len(marks)) if has_clock else 0.95 * max(len(own), len(marks))
        if len(own & marks) >= needed:
            return others[number], Quiz(others[number].quiz, names_questions=number in prefixed)
    if upload.quiz and len(others) == len(upload.earlier):
        for entry in others.values():
            if entry.quiz and _letters(entry.quiz) == _letters(upload.quiz):
                return entry, Quiz(entry.quiz, names_questions=True)
    return None


def _other_quiz_of_this_name(connection: Connection, upload: Upload) -> StoredImport | None:
    """The last import under the file's name, unless the file is plainly another class's sitting of it."""
    named = [entry for entry in upload.earlier.values() if upload.quiz and entry.quiz == upload.quiz]
    if not named:
        return None
    entry, answers = named[-1], upload.results.answers
    claims = sample_claims(connection, entry.id, limit=_SAMPLED_CLAIMS)
    own, theirs = (
        {a.question for a in answers if a.question},
        {c.record.question for c in claims if c.record.question},
    )
    if own.isdisjoint(theirs):
        return None
    is_same_uploader = (
        entry.uploader == uploader_of(upload.caller)
        if entry.uploader
        else entry.key_name == upload.caller.name
    )
    is_same_layout = _same_points(answers, claims) and (
        own == theirs or upload.results.format == "long-sheet"
    )
    is_other_class = {a.student for a in answers}.isdisjoint(claim.record.student for claim in claims)
    return (
        None
        if is_same_uploader and is_same_layout and is_other_class and _same_week(answers, claims)
        else entry
    )


def _same_points(answers: Collection[Answer], claims: Collection[Claim]) -> bool:
    stored = {claim.record.question: claim.record.points for claim in claims if claim.record.points}
    own = {answer.question: answer.points for answer in answers if answer.points}
    return all(stored.get(question, points) == points for question, points in own.items())


def _same_week(answers: Collection[Answer], claims: Collection[Claim]) -> bool:
    own = min(
        (times.to_microseconds(a.at) for a in islice(answers, _SAMPLED_CLAIMS) if a.at), default=times.now()
    )
    return abs(own - min(claim.at for claim in claims)) < _SITTING_WINDOW


def _free_name(upload: Upload) -> str:
    used = {entry.quiz for entry in upload.earlier.values()}
    return next(name for number in count(2) if (name := f"{upload.quiz or 'test'} ({number})") not in used)


def _mark(
    student_pk: int, question: str | None, item: str | None, at: int | None, score: float | None
) -> tuple[object, ...]:
    return student_pk, question, item, at and at // _MINUTE, round(score or 0, 1)


def _bare(question: str | None, quiz: str | None) -> str:
    return (question or "").removeprefix(f"{quiz}/") if quiz else question or ""


def _letters(name: str) -> list[str]:
    return [part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]", name.casefold())]


def _described(entry: StoredImport) -> str:
    return f"{f'as {quoted(entry.quiz)}' if entry.quiz else 'without a name'} on {entry.date}"


def _is_own_sheet(results: Results) -> bool:
    return results.format.endswith("-sheet")
