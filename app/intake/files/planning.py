"""What importing a file's results would do. A dry run and the import itself both begin here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from app.access.callers import Caller
from app.access.limits import lifted
from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.schemas import QuestionDocument
from app.evidence.precedence import Outcome
from app.formats.results import Results
from app.intake.files import history, quizzes, reading, report, rewording
from app.intake.files.comparing import BATCH, Comparison, compare
from app.intake.files.records import drop_unstorable
from app.intake.files.schemas import ImportOptions, ImportReport
from app.kit.db.database import Database
from app.students.directory import find_students, out_of_reach
from app.students.erased import erased_ids
from app.students.limits import may_fill

_ERASED = "the student was erased from this course"
_OUT_OF_REACH = "the student is not in your sections"


class Plan(NamedTuple):
    quiz: str | None
    is_older: bool
    mappings: Sequence[QuestionDocument]
    joining: Mapping[str, str]
    is_needed: bool  # False if the file is empty, or repeats an import in force
    report: ImportReport


def preview_results(
    database: Database, caller: Caller, course_pk: int, results: Results, options: ImportOptions
) -> ImportReport:
    """The report of a dry run. Raises OptionsNeeded if the teacher must place it among earlier imports."""
    with database.read() as connection:
        plan = plan_import(connection, caller, load_compiled(connection, course_pk), results, options)
    return plan.report.model_copy(update={"dry_run": True})


def plan_import(
    connection: Connection, caller: Caller, compiled: CompiledCourse, results: Results, options: ImportOptions
) -> Plan:
    """It only reads the database, but changes `results` to hold the answers as they are to be stored."""
    course_pk, replies = compiled.course.pk, quizzes.read_replies(options.overlap)
    names = {answer.student for answer in results.answers}
    erased, hidden = erased_ids(connection, course_pk, names), out_of_reach(connection, course_pk, names)
    joining = _joining(connection, course_pk, results, hidden - erased)
    drop_unstorable(
        results, dict.fromkeys(erased, _ERASED) | dict.fromkeys(hidden - joining.keys(), _OUT_OF_REACH)
    )
    names = {answer.student for answer in results.answers}
    enrolled = find_students(connection, course_pk, names)
    earlier = history.imports_in_force(connection, course_pk)
    upload = quizzes.Upload(caller, results, options.quiz, replies, enrolled, earlier)

    def compared(*, is_older: bool = False) -> Comparison:
        with_mappings = _with_mappings(
            compiled, reading.new_mappings(replace(results, warnings=[]), compiled)
        )
        return compare(connection, with_mappings, results, enrolled, quiz=upload.quiz, is_older=is_older)

    found = compared()
    if quiz := quizzes.choose_quiz(connection, upload, found):
        quizzes.rename_quiz(results, upload.quiz, quiz)
        upload = upload._replace(quiz=quiz.name)
        found = compared()
    if rewording.keep_earlier_ids(connection, upload):
        found = compared()
    if is_older := quizzes.is_older(upload, found):
        found = compared(is_older=True)

    mappings = reading.new_mappings(results, compiled)
    described = report.describe(
        results,
        found,
        dry_run=options.dry_run,
        mapped=_with_mappings(compiled, mappings).questions,
        students=len(names - enrolled.keys()) + len(set(enrolled.values())),
        new_students=len(names) - len(enrolled),
    )
    for place, (score, points) in found.kept.items():
        results.answers[place] = results.answers[place]._replace(score=score, points=points)
    # A student's records lie together in every index, so this order touches the fewest pages.
    if len(results.answers) > BATCH:
        results.answers.sort(key=attrgetter("student"))
    total = len(results.answers)
    is_repeat = found.outcomes[Outcome.DUPLICATE] + found.outcomes[Outcome.OVERRULED] == total and any(
        number in earlier and earlier[number].answers == total for number in found.repeated or ()
    )
    return Plan(upload.quiz, is_older, mappings, joining, total > 0 and not is_repeat, described)


def _joining(connection: Connection, course_pk: int, results: Results, hidden: set[str]) -> dict[str, str]:
    """The new students whom the file puts in a section of a limited caller's own, each with that section."""
    with lifted(connection):
        new = hidden - find_students(connection, course_pk, hidden).keys()
    sections = {name: results.people[name].section for name in new & results.people.keys()}
    return {name: section for name, section in sections.items() if section and may_fill(connection, section)}


def _with_mappings(compiled: CompiledCourse, mappings: Sequence[QuestionDocument]) -> CompiledCourse:
    return replace(compiled, questions={**compiled.questions, **{q.id: tuple(q.items) for q in mappings}})
