"""From an uploaded file to its answers, and what a course keeps of a file besides them."""

from typing import BinaryIO

from sqlalchemy import Connection, select

from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.layouts import read_layouts, remember_layout
from app.courses.schemas import QuestionDocument
from app.courses.tables import questions
from app.errors import name_some
from app.formats.results import CourseNames, Results, read_results
from app.intake.files.history import former_titles
from app.intake.files.schemas import ImportOptions
from app.kit.db.database import Database
from app.kit.fields import is_id
from app.students.directory import find_students
from app.students.moves import move_students
from app.students.rosters.known import known_students, spell_sections
from app.students.rosters.loading import set_names


def read_file(
    database: Database,
    course_pk: int,
    file: BinaryIO,
    options: ImportOptions,
    *,
    first_cells: int | None = None,
) -> Results:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        former = {**former_titles(connection, course_pk), **{old: old for old in compiled.renamed}}
        present = {name: compiled.renamed.get(item, item) for name, item in former.items()}
        names = CourseNames(
            {item.id: item.title for item in compiled.items.values()},
            set(connection.scalars(select(questions.c.name).where(questions.c.course_pk == course_pk))),
            {name: item for name, item in present.items() if item in compiled.items},
            known_students(connection, course_pk),
            read_layouts(connection, course_pk, "results"),
        )
    return read_results(file, options, names, first_cells=first_cells)


def keep_details(connection: Connection, course_pk: int, results: Results) -> None:
    """Remember the layout, and give new students the file's name and section. The course must be locked."""
    remember_layout(connection, course_pk, "results", results.memory)
    new = {own: person for own, person in results.people.items() if person.match == "new"}
    sections = spell_sections(connection, course_pk, (person.section for person in new.values()))
    found = [(student, new[own]) for own, student in find_students(connection, course_pk, new).items()]
    names = {
        s.pk: p.name for s, p in found if p.name and p.name != s.id and is_id(p.name) and not s.display_name
    }
    set_names(connection, names)
    move_students(
        connection,
        {s.pk: sections[p.section] for s, p in found if p.section and is_id(p.section) and not s.section},
    )


def new_mappings(results: Results, compiled: CompiledCourse) -> list[QuestionDocument]:
    """What the file says its unmapped questions test, where the course has all those items."""
    mappings, unknown, differing = [], set(), []
    for question, items in results.question_items.items():
        if question in compiled.questions:
            if set(items) != set(compiled.questions[question]):
                differing.append(question)
        elif missing := {item for item in items if item not in compiled.items}:
            unknown |= missing
        elif items:
            mappings.append(QuestionDocument(id=question, items=items))
    if unknown:
        results.warnings.append(
            f"The course has no items {name_some(sorted(name[:80] for name in unknown))}, so answers on "
            "them are held. Add the items and import the file again, or map the questions."
        )
    if differing:
        results.warnings.append(f"The course maps {name_some(differing)} to other items, and its map stands.")
    return mappings
