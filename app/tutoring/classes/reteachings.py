"""Marking an item as retaught, and judging from later marks whether it worked."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from app.access import audit
from app.access.callers import Caller
from app.access.limits import lifted, limit_of
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.versions import lock_course
from app.errors import Invalid, NotFound
from app.formats.sheets.dates import find_zone
from app.kit import times
from app.kit.paging import Page
from app.learner.advice import reteaching as advice
from app.learner.advice.marks import Marks
from app.learner.advice.standing import Flags, Standing
from app.students.directory import list_sections, list_students
from app.tutoring.classes.marks import CourseMarks, read_marks
from app.tutoring.classes.schemas import Results, Reteaching, ReteachingRequest, Reteachings
from app.tutoring.classes.tables import reteachings
from app.tutoring.classes.view import ClassView, Selection
from app.tutoring.questions import suspect_questions
from app.tutoring.views import WHOLE, find_item, name_item, page_of
from app.tutoring.words import counted, is_or_are

# Between these chances, the verdict says "probably".
_DOUBT = (0.2, 0.8)


class Lesson(NamedTuple):
    id: int
    item: str
    section: str | None
    day: date
    at: int


def mark_retaught(connection: Connection, caller: Caller, course_pk: int, request: ReteachingRequest) -> int:
    """Gives the reteaching's id. Marking the same lesson again changes nothing."""
    course = lock_course(connection, course_pk)
    if request.item not in compiled_version(connection, course).items:
        raise Invalid(f"This course has no `item` {request.item!r}.")
    section, own = request.section, caller.sections
    if section is None and own is not None:
        if len(own) != 1:
            raise Invalid("Say in which `section` it was retaught.")
        section = own[0]
    if section is not None and section not in list_sections(connection, course_pk):
        raise Invalid(f"This course has no `section` {section!r}.")
    now, zone = times.now(), find_zone(request.timezone)
    today = times.to_datetime(now).astimezone(zone).date()
    day = request.date or today
    if not date(1900, 1, 1) <= day <= today:
        raise Invalid("The `date` of a reteaching must be today or earlier, and not before 1900.")
    lesson = {"course_pk": course_pk, "item": request.item, "section": section, "day": day.isoformat()}
    if known := connection.scalar(select(reteachings.c.id).filter_by(**lesson)):
        return int(known)
    at = now if day == today else times.to_microseconds(datetime.combine(day, time.min, zone))
    audit.record(connection, caller, "reteaching.mark", course=course.id)
    return int(
        connection.scalars(insert(reteachings).values(**lesson, at=at).returning(reteachings.c.id)).one()
    )


def unmark_retaught(connection: Connection, caller: Caller, course_pk: int, reteaching_id: int) -> None:
    course = lock_course(connection, course_pk)
    removal = delete(reteachings).filter_by(course_pk=course_pk, id=reteaching_id)
    if caller.sections is not None:
        removal = removal.where(reteachings.c.section.in_(caller.sections))
    if not connection.execute(removal).rowcount:
        raise NotFound(f"This course has no reteaching {reteaching_id}.")
    audit.record(connection, caller, "reteaching.unmark", course=course.id)


def last_retaught(connection: Connection, view: ClassView) -> dict[str, date]:
    """By item. A lesson for one section does not count for the whole class."""
    lessons = _lessons(connection, view.compiled, until=view.selection.at)
    return {lesson.item: lesson.day for lesson in lessons if lesson.section in (None, view.selection.section)}


def check_reteachings(
    connection: Connection, view: ClassView, *, item: str | None = None, page: Page = WHOLE
) -> Reteachings:
    compiled, (section, _, since, at) = view.compiled, view.selection
    if item is not None:
        find_item(compiled, item)
    lessons, limit = _lessons(connection, compiled, until=at), limit_of(connection)
    sections = limit and limit.sections if section is None else (section,)
    wanted = [
        lesson
        for lesson in reversed(lessons)
        if item in (None, lesson.item)
        and (lesson.section is None or sections is None or lesson.section in sections)
        and (since is None or lesson.at >= since)
        and view.scope[compiled.model.item_index[lesson.item]]
    ]
    found = _check(connection, view, wanted, lessons) if wanted else []
    outcomes = Counter(entry.outcome for entry in found)
    summary = "Nothing has been marked as retaught."
    if found:
        worked, failed, waiting = (outcomes[name] for name in ("worked", "did_not_work", "not_checked"))
        summary = f"Of {counted(len(found), 'reteaching')}, {worked} worked and {failed} did not."
        summary += f" {waiting} {is_or_are(waiting)} not checked yet." if waiting else ""
    shown, cursor = page_of(found, page, cursor=lambda entry: str(entry.id))
    return Reteachings(**view.heading(summary), reteachings=list(shown), next=cursor)


def check_reteaching(connection: Connection, view: ClassView, reteaching_id: int) -> Reteaching:
    lessons = _lessons(connection, view.compiled, until=None)
    if wanted := [lesson for lesson in lessons if lesson.id == reteaching_id]:
        return _check(connection, view, wanted, lessons)[0]
    raise NotFound(f"This course has no reteaching {reteaching_id}.")


def _lessons(connection: Connection, compiled: CompiledCourse, *, until: int | None) -> list[Lesson]:
    """The oldest first."""
    query = (
        select(*reteachings.c[Lesson._fields])
        .filter_by(course_pk=compiled.course.pk)
        .order_by(*reteachings.c["at", "id"])
    )
    rows = connection.execute(query if until is None else query.where(reteachings.c.at <= until))
    lessons = (
        Lesson(pk, compiled.renamed.get(item, item), section, date.fromisoformat(day), at)
        for pk, item, section, day, at in rows
    )
    return [lesson for lesson in lessons if lesson.item in compiled.items]


def _check(
    connection: Connection, view: ClassView, wanted: Sequence[Lesson], lessons: Sequence[Lesson]
) -> list[Reteaching]:
    model = view.compiled.model
    seen = {student.pk for student in list_students(connection, view.compiled.course.pk, leavers=True)[0]}
    # How hard each question is comes from every section, so that the verdict does not depend on who asks.
    with lifted(connection):
        course = read_marks(connection, view.compiled, Selection(at=view.selection.at))
        doubted = [
            model.question_index[entry.question] for entry in suspect_questions(connection, view.compiled)
        ]
    visible = np.array([student.pk in seen for student in course.students], np.bool_)
    course = _only(course, ~np.isin(course.marks.question, doubted))
    spread = advice.course_spread(course.marks, course.section)
    rows = {student.pk: row for row, student in enumerate(view.students)}
    found = {}
    for item in {lesson.item for lesson in wanted}:
        place = model.item_index[item]
        on_item = _only(course, course.marks.item == place)
        marks = on_item.marks
        teachings = {
            lesson.id: advice.Teaching(lesson.day.toordinal(), lesson.at, on_item.in_section(lesson.section))
            for lesson in lessons
            if lesson.item == item
        }
        shown = on_item.in_section(view.selection.section) & visible[marks.student]
        for lesson in (lesson for lesson in wanted if lesson.item == item):
            own = teachings[lesson.id]._replace(taught=teachings[lesson.id].taught & shown)
            before, after, effect = advice.check_lesson(
                marks, on_item.section, own, [*teachings.values()], spread
            )
            pupils = {
                rows.get(course.students[student].pk) for student in np.unique(marks.student[own.taught])
            }
            weak = [
                int(row) for row in np.flatnonzero(view.standing[:, place] == Standing.WEAK) if row in pupils
            ]
            found[lesson.id] = _describe(
                view, lesson, _results(marks, before), _results(marks, after), effect, weak
            )
    return [found[lesson.id] for lesson in wanted]


def _only(course: CourseMarks, chosen: Flags) -> CourseMarks:
    return course._replace(marks=course.marks.where(chosen), section=course.section[chosen])


def _results(marks: Marks, chosen: Flags) -> Results | None:
    if not chosen.any():
        return None
    students = len(np.unique(marks.student[chosen]))
    return Results(students=students, answers=int(chosen.sum()), score=marks.score[chosen].mean())


def _describe(
    view: ClassView,
    lesson: Lesson,
    before: Results | None,
    after: Results | None,
    effect: advice.Effect | None,
    weak: list[int],
) -> Reteaching:
    outcome: Any = "not_checked"
    if not before:
        summary = "Not checked: there are no marks from before it to compare with."
    elif not after:
        summary = "Not checked yet: ask two or more new questions on it."
    elif not effect:
        summary = f"Not checked yet: only {after.students} of {before.students} have answered since."
    else:
        outcome = "worked" if effect.chance >= 0.5 else "did_not_work"
        hedge = "probably " if _DOUBT[0] < effect.chance < _DOUBT[1] else ""
        summary = (
            f"It {hedge}{outcome.replace('_', ' ')}: marks went from {before.score:.0%} to "
            f"{after.score:.0%}. Without the lesson, about {effect.expected_without:.0%} was to be expected."
        )
    return Reteaching(
        **dict(name_item(view.compiled, view.compiled.model.item_index[lesson.item])),
        id=lesson.id,
        section=lesson.section,
        date=lesson.day,
        outcome=outcome,
        chance=effect and effect.chance,
        before=before,
        after=after,
        expected_without=effect and effect.expected_without,
        still_weak=view.named(weak),
        summary=summary,
    )
