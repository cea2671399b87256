"""From a file's answers to claims."""

import functools
import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from app.evidence.claims import FILE, MARK, Claim
from app.evidence.records import Record, fault_in
from app.formats.results import Answer, Results
from app.kit import times

_MOST_LABEL = 400


class AttemptKey(NamedTuple):
    """The parts of `Answer.attempt`, which a reader writes as `TIME#RANK` or `TIME|QUIZ|LABEL...#RANK`."""

    written: str
    labels: str  # from a sheet's own columns for the quiz and the attempt, each after a `|`
    rank: str

    @classmethod
    def read(cls, key: str, quiz: str | None) -> "AttemptKey":
        head, _, rank = key.rpartition("#")
        written, _, rest = head.partition("|")
        return cls(written, rest.removeprefix(quiz or ""), rank)

    def write(self, quiz: str | None) -> str:
        return f"{self.written}{'|' if quiz or self.labels else ''}{quiz or ''}{self.labels}#{self.rank}"


def drop_unstorable(results: Results, refused: Mapping[str, str]) -> None:
    """Skip the answers that no record could hold, and those of the `refused` students, with the reason."""
    answers = results.answers
    by_student = {name: refused.get(name) or _fault(student=name) for name in {a.student for a in answers}}
    by_target = {
        (q, item): _fault(question=q, item=item) for q, item in {(a.question, a.item) for a in answers}
    }
    moments = {answer.at for answer in answers if answer.at}
    suspect = (
        moments
        if any(_fault(at=times.to_microseconds(end(moments))) for end in (min, max) if moments)
        else ()
    )
    by_time = {at: _fault(at=times.to_microseconds(at)) for at in suspect}
    if any(fault for faults in (by_student, by_target, by_time) for fault in faults.values()):
        results.answers = []
        for a in answers:
            if (
                fault := by_student[a.student]
                or by_target[a.question, a.item]
                or (a.at and by_time.get(a.at))
            ):
                results.skip(a.row, fault, a.question or a.item)
            else:
                results.answers.append(a)


def _fault(
    student: str = "s", question: str | None = "q", item: str | None = None, at: int | None = None
) -> str | None:
    return fault_in(Record(student, question, item, score=0, at=at))


def time_span(answers: Collection[Answer]) -> int:
    """How exact the file's times are. Saving a file again often drops its seconds."""
    if all(
        key.partition("|")[0].partition("#")[0].endswith("T00:00:00") for key in {a.attempt for a in answers}
    ):
        return times.DAY
    is_exact = any(at.second or at.microsecond for at in {answer.at for answer in answers} if at)
    return times.SECOND if is_exact else 60 * times.SECOND


def to_claims(
    answers: Iterable[Answer],
    receipts: Iterable[int],
    *,
    course: str,
    quiz: str | None,
    span: int,
    kind: int = MARK,
    import_id: int | None = None,
) -> list[Claim]:
    """An answer without a time takes its time from `receipts`."""
    microseconds, identify = functools.cache(times.to_microseconds), record_ids(course)

    @functools.cache
    def names(key: str) -> tuple[str, str]:
        written, labels, rank = AttemptKey.read(key, quiz)
        test = "".join(filter(str.isprintable, f"{quiz or ''}{labels}"))[:_MOST_LABEL]
        return test, f"{test}/{written}#{rank}"

    claims = []
    for answer, received in zip(answers, receipts, strict=False):
        student, question, item = answer.student, answer.question, answer.item
        test, attempt = names(answer.attempt)
        at = microseconds(answer.at) if answer.at else received
        record_id = identify(student, question, item, answer.attempt)
        record = Record(
            student, question, item, answer.score, None, None, at, record_id, attempt, answer.points
        )
        claims.append(Claim(record, FILE, kind, answer.at is not None, span, test, import_id))
    return claims


def record_ids(course: str) -> Callable[[str, str | None, str | None, str], str]:
    """The recipe must not change: in another time zone, only its id finds a record of release 0.1.0."""
    prefix = functools.cache(lambda student: _hash(f"{course}\n{student}", 4))

    def identify(student: str, question: str | None, item: str | None, attempt: str) -> str:
        identity = f"{course}\n{student}\n{question or ''}\n{item or ''}\n{attempt}"
        return f"f1-{prefix(student)}{_hash(identity, 10)}"

    return identify


def _hash(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()
