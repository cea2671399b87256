"""A form names its questions by title, so a reworded one must be known again by its marks."""

from collections import defaultdict
from itertools import islice

from sqlalchemy import Connection

from app.evidence.claims import FILE, MARKS
from app.evidence.history import claims_by_student
from app.formats.errors import quoted
from app.intake.files.quizzes import SAMPLED_STUDENTS, Upload
from app.kit import times

_NAMED_BY_TITLE = ("google-forms", "microsoft-forms")
# Rewording a question often comes with a new key, which changes some of its marks.
_LEAST_AGREEMENT = 0.5

# From a student's pk and the time of their response to their score.
Marks = dict[tuple[int, int], float | None]


def keep_earlier_ids(connection: Connection, upload: Upload) -> bool:
    """Give reworded questions the ids that they were stored under. Tells whether there were any.

    A question that is added to a form has no marks in the earlier responses. So a new title that has such
    marks is an old question, and it can only be one whose title has gone.
    """
    results = upload.results
    if results.format not in _NAMED_BY_TITLE:
        return False
    sampled = {student.pk for student in islice(upload.enrolled.values(), SAMPLED_STUDENTS)}
    stored, filed = _stored_marks(connection, upload, sampled), defaultdict[str, Marks](dict)
    for answer in results.answers:
        student = upload.enrolled.get(answer.student)
        if answer.question and answer.at and student and student.pk in sampled:
            filed[answer.question][student.pk, times.to_microseconds(answer.at)] = answer.score
    present = {answer.question for answer in results.answers}
    gone = {question: marks for question, marks in stored.items() if question not in present}
    fresh = [question for question in filed if question not in stored]
    agreements = {(new, old): _agreement(filed[new], gone[old]) for new in fresh for old in gone}
    earlier: dict[str, str] = {}
    # The best matches first, since an essay that was marked only now also has a title that is not stored.
    for (new, old), agreement in sorted(agreements.items(), key=lambda entry: -entry[1]):
        if agreement >= _LEAST_AGREEMENT and new not in earlier and old in gone:
            earlier[new] = old
            del gone[old]
            results.warnings.append(f"{quoted(new)} was reworded, and is still stored as {quoted(old)}.")
    if earlier:
        results.answers = [
            a._replace(question=earlier.get(a.question or "", a.question)) for a in results.answers
        ]
        results.question_texts = {earlier.get(q, q): text for q, text in results.question_texts.items()}
    return bool(earlier)


def _stored_marks(connection: Connection, upload: Upload, student_pks: set[int]) -> dict[str, Marks]:
    """Those that earlier files of this quiz gave, by question in the order of the form."""
    same_quiz = {number for number, entry in upload.earlier.items() if entry.quiz == upload.quiz}
    stored = defaultdict[str, Marks](dict)
    for student_pk, claims in claims_by_student(connection, student_pks if same_quiz else ()):
        for claim in claims:
            if claim.source == FILE and claim.kind in MARKS and claim.import_id in same_quiz:
                stored[claim.record.question or ""][student_pk, claim.at] = claim.record.score
    return stored


def _agreement(ones: Marks, others: Marks) -> float:
    shared = ones.keys() & others.keys()
    return sum(ones[response] == others[response] for response in shared) / max(len(shared), 1)
