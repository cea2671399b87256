"""Advice for an author: how well each question works."""

from collections import Counter
from collections.abc import Collection
from math import isnan

import numpy as np
from sqlalchemy import Connection, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version, load_compiled
from app.courses.tables import questions
from app.courses.versions import lock_course, renew_version
from app.errors import NotFound
from app.kit.db.database import chunks
from app.kit.paging import Page
from app.learner.advice.links import questions_on
from app.learner.advice.quality import FEWEST_STUDENTS, Fault, Quality, first_answers, judge_questions
from app.students.directory import list_students
from app.tutoring.classes.cache import digest, read_windows, remembered, student_keys
from app.tutoring.schemas.questions import FlagName, QualityReport, QuestionQuality
from app.tutoring.views import WHOLE, find_item, page_of
from app.tutoring.words import counted

_FLAGS: dict[Fault, tuple[FlagName, str, str]] = {
    Fault.MISKEYED: (
        "miskeyed",
        "possibly mis-keyed",
        "Check the answer key: students who do well on other questions do no better on this one.",
    ),
    Fault.NOT_DISCRIMINATING: (
        "not_discriminating",
        "not telling students apart",
        "Strong and weak students score about the same. It may be ambiguous, or test something else.",
    ),
    Fault.TOO_HARD: (
        "too_hard",
        "too hard",
        "Hardly anyone gets it right. Check the answer key, and whether this has been taught.",
    ),
    Fault.TOO_EASY: ("too_easy", "too easy", "Nearly everyone gets it right, so it tells little."),
}


def question_quality(
    connection: Connection, course_pk: int, *, item: str | None = None, page: Page = WHOLE
) -> QualityReport:
    """Every mapped question, or those of one item."""
    compiled = load_compiled(connection, course_pk)
    model, quality = compiled.model, _judge(connection, compiled)
    chosen = np.arange(len(model.questions))
    if item is not None:
        chosen = chosen[questions_on(model, find_item(compiled, item))]
    counting = ~np.isin(chosen, [model.question_index[name] for name in compiled.left_out])
    chosen = chosen[np.lexsort((quality.students[chosen] < FEWEST_STUDENTS, quality.flag[chosen], counting))]
    places, cursor = page_of(chosen.tolist(), page, cursor=model.questions.__getitem__)
    texts = question_texts(connection, compiled, [model.questions[place] for place in places])
    flags = Counter(quality.flag[chosen].tolist())
    judged = int((quality.students[chosen] >= FEWEST_STUDENTS).sum())
    findings = ", ".join(f"{flags[flag]} {label}" for flag, (_, label, _) in _FLAGS.items() if flags[flag])
    summary = f"No question can be judged until {FEWEST_STUDENTS} students have answered it."
    if judged:
        summary = (
            f"Of {counted(judged, 'question')} with enough answers to judge: {findings or 'none flagged'}."
        )
    return QualityReport(
        summary=summary,
        flagged=len(chosen) - flags[Fault.NONE],
        questions=[_describe(compiled, quality, place, texts) for place in places],
        next=cursor,
    )


def suspect_questions(connection: Connection, compiled: CompiledCourse) -> list[QuestionQuality]:
    """Those that count, and whose answer key may be wrong."""
    quality = _judge(connection, compiled)
    places = np.flatnonzero(quality.flag == Fault.MISKEYED).tolist()
    texts = question_texts(connection, compiled, [compiled.model.questions[place] for place in places])
    return [_describe(compiled, quality, place, texts) for place in places]


def leave_out(connection: Connection, caller: Caller, course_pk: int, question: str, *, out: bool) -> None:
    """Stop counting a question's answers, or count them again. The answers and its mapping stay."""
    course = lock_course(connection, course_pk)
    compiled = compiled_version(connection, course)
    if question not in compiled.questions:
        raise NotFound(f"This course has no mapped question {question!r}.")
    if out != (question in compiled.left_out):
        connection.execute(
            update(questions).filter_by(id=compiled.question_rows[question]).values(left_out=out)
        )
        renew_version(connection, course)
        audit.record(
            connection, caller, "question.leave_out" if out else "question.count_again", course=course.id
        )


def question_texts(
    connection: Connection, compiled: CompiledCourse, names: Collection[str]
) -> dict[str, str | None]:
    query = select(questions.c.name, questions.c.text)
    rows = [compiled.question_rows[name] for name in names if name in compiled.question_rows]
    return {
        name: text
        for some in chunks(rows)
        for name, text in connection.execute(query.where(questions.c.id.in_(some)))
    }


def _judge(connection: Connection, compiled: CompiledCourse) -> Quality:
    students, _ = list_students(connection, compiled.course.pk)
    keys = student_keys(connection, compiled, students)

    def work_out(_: object) -> list[Quality]:
        return [judge_questions(compiled.model, first_answers(read_windows(connection, compiled, keys)))]

    return remembered([("quality", compiled.course, digest(keys))], work_out)[0]


def _describe(
    compiled: CompiledCourse, quality: Quality, place: int, texts: dict[str, str | None]
) -> QuestionQuality:
    name = compiled.model.questions[place]
    students, mean, discrimination, flag = (array[place].item() for array in quality)
    facts = f"{counted(students, 'student')} scored {mean:.0%} on average."
    if name in compiled.left_out:
        reason = "It is left out: its answers are kept, and do not count."
    elif not students:
        reason = "Nobody has answered it yet."
    elif students < FEWEST_STUDENTS:
        reason = f"{facts} That is too few to judge it."
    else:
        reason = f"{facts} {_FLAGS[flag][2] if flag in _FLAGS else 'Nothing looks wrong with it.'}"
    return QuestionQuality(
        question=name,
        text=texts.get(name),
        items=list(compiled.questions[name]),
        students=students,
        mean_score=None if isnan(mean) else mean,
        discrimination=None if isnan(discrimination) else discrimination,
        left_out=name in compiled.left_out,
        judged=students >= FEWEST_STUDENTS,
        flag=_FLAGS[flag][0] if flag in _FLAGS else None,
        reason=reason,
    )
