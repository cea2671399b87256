"""Growth over time, who is slipping, and sections side by side. All three go by raw marks."""

import numpy as np
from sqlalchemy import Connection

from app.access.limits import limit_of
from app.courses.compiled import load_compiled
from app.kit import times
from app.learner.advice import progress as advice
from app.learner.advice.marks import collect_marks
from app.tutoring.classes.marks import read_marks
from app.tutoring.classes.names import name_students
from app.tutoring.classes.schemas import (
    ChapterGrowth,
    Growth,
    Progress,
    ProgressPoint,
    SectionComparison,
    SectionScore,
    SlippingStudent,
    StudentProgress,
)
from app.tutoring.classes.view import Selection, items_in, members
from app.tutoring.views import StudentView
from app.tutoring.words import counted, listed, natural_order

POINTS = 40


def student_progress(
    view: StudentView, *, chapter: str | None = None, points: int = POINTS
) -> StudentProgress:
    marks = collect_marks(view.compiled.model, [view.trail.records])
    marks = marks.where(items_in(view.compiled, Selection(chapter=chapter))[marks.item])
    return StudentProgress(student=view.student.id, **dict(_growth(advice.repeats_in(marks), points)))


def class_progress(
    connection: Connection, course_pk: int, selection: Selection, *, points: int = POINTS
) -> Progress:
    compiled = load_compiled(connection, course_pk)
    students, course = members(connection, compiled, selection), read_marks(connection, compiled, selection)
    repeats = advice.repeats_in(course.marks.where(course.in_section(selection.section)))
    chapters = np.array([compiled.items[item].chapter or "" for item in compiled.model.items], object)
    asked = set(chapters[np.unique(repeats.item)])
    by_chapter = [
        ChapterGrowth(chapter=name, **dict(_growth(repeats.where((chapters == name)[repeats.item]), points)))
        for name in dict.fromkeys(item.chapter for item in compiled.items.values())
        if name and name in asked
    ]
    names = dict(zip((student.pk for student in students), name_students(students), strict=True))
    slipping = [
        SlippingStudent(**dict(named), earlier=earlier, lately=lately)
        for student, earlier, lately in advice.slipping(course.marks, course.section)
        if (named := names.get(course.students[student].pk))
    ]
    overall = _growth(repeats, points)
    heading = selection.heading(class_size=len(students), summary=overall.summary)
    return Progress(**heading | dict(overall), chapters=by_chapter, slipping=slipping)


def compare_sections(connection: Connection, course_pk: int, selection: Selection) -> SectionComparison:
    compiled = load_compiled(connection, course_pk)
    students, course = members(connection, compiled, selection), read_marks(connection, compiled, selection)
    overall, levels = advice.section_levels(course.marks, course.section)
    limit = limit_of(connection)
    found = [
        SectionScore(section=name, **level._asdict())
        for number, level in levels.items()
        if (name := course.sections[number]) and (limit is None or name in (limit.sections or ()))
    ]
    found.sort(key=lambda entry: natural_order(entry.section))
    if apart := [entry.section for entry in found if entry.differs]:
        summary = (
            f"{listed(apart)} {'lies' if len(apart) == 1 else 'lie'} apart from the rest. "
            "Sections start from different places, so this does not measure teaching."
        )
    elif len(found) > 1:
        summary = "No section differs from the rest by more than chance would explain."
    else:
        summary = "There are not two sections with marks to compare."
    return SectionComparison(
        **selection.heading(class_size=len(students), summary=summary), score=overall, sections=found
    )


def _growth(repeats: advice.Repeats, points: int) -> Growth:
    found = [
        ProgressPoint(
            at=times.to_datetime(at), first=first, latest=latest, growth=latest - first, items=items
        )
        for at, first, latest, items in advice.growth_over_time(repeats, most=points)
    ]
    if not found:
        summary = "No item has been asked on two separate days yet, so there is no growth to measure."
        return Growth(growth=None, margin=None, points=[], summary=summary)
    last, margin = found[-1], advice.growth_margin(repeats)
    items = counted(last.items, "item")
    summary = f"On {items} asked again, marks went from {last.first:.0%} to {last.latest:.0%}."
    if margin is None or abs(last.growth) <= margin:
        summary += " That is no clear change."
    return Growth(growth=last.growth, margin=margin, points=found, summary=summary)
