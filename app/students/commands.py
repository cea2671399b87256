from pathlib import Path
from typing import Annotated

import typer

from app.access.callers import COMMAND_LINE
from app.admin.terminal import open_database
from app.errors import Conflict

commands = typer.Typer()
student_commands = typer.Typer(help="Export or erase what is held about a student.", no_args_is_help=True)
commands.add_typer(student_commands, name="students")

Student = Annotated[str, typer.Argument(help="Any of the student's ids.")]
Course = Annotated[str | None, typer.Option(help="Only this course. Without it, every course with that id.")]


@student_commands.command()
def export(
    student: Student,
    file: Annotated[Path, typer.Argument(help="A new file: .html for a parent to read, or .json.")],
    course: Course = None,
) -> None:
    """Write everything that is held about a student."""
    from app.admin import privacy
    from app.admin.schemas import WholeExport
    from app.courses.versions import find_course
    from app.web.readable_export import readable_export

    if file.suffix.lower() not in (".html", ".json"):
        raise typer.BadParameter("its name must end in .html or .json", param_hint="FILE")
    if file.exists():
        raise Conflict(f"{file} exists. Choose a new name.")
    with open_database() as database, database.read() as connection:
        if course is None:
            whole = privacy.export_everywhere(database, student)
        else:
            found = privacy.export_student(database, connection, find_course(connection, course).pk, student)
            whole = WholeExport(courses=[found], elsewhere=[])
        is_page = file.suffix.lower() == ".html"
        text = (
            readable_export(connection, whole, student=student)
            if is_page
            else whole.model_dump_json(exclude_unset=True, indent=2)
        )
    file.touch(mode=0o600)
    file.write_text(text, encoding="utf-8")
    print(f"Wrote {file}, from {', '.join(part.course for part in whole.courses) or 'waiting answers'}.")
    for other in whole.elsewhere:
        print(f"Not included: {other.id!r} in {other.course}, who may be the same student.")


@student_commands.command()
def erase(
    student: Student,
    course: Course = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a student under all their ids. It cannot be undone."""
    from app.admin import privacy
    from app.courses.versions import find_course, get_course
    from app.students.directory import find_student

    with open_database() as database:
        with database.read() as connection:
            course_pks = (
                [find_course(connection, course).pk]
                if course
                else list(privacy.courses_knowing(connection, student))
            )
            # Two courses may use one id for two children, so each is named first.
            for course_pk in course_pks:
                found = find_student(connection, course_pk, student)
                where = ", ".join(filter(None, [get_course(connection, course_pk).id, found.section]))
                print(f"{found.display_name or found.id} ({where})")
        if not yes:
            typer.confirm("Erase for good?", abort=True)
        if course:
            is_delayed = privacy.erase(database, COMMAND_LINE, course_pks[0], student) is not None
        else:
            erasure = privacy.erase_everywhere(database, COMMAND_LINE, student)
            is_delayed = erasure.job is not None
            for other in erasure.elsewhere:
                print(f"Left alone: {other.id!r} in {other.course}, who may be the same student.")
    print("Erased. A running server clears the disk once a long read has ended." if is_delayed else "Erased.")
