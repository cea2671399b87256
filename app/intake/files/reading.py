"""From an uploaded file to its answers. Nothing here writes."""

from app.courses.compiled import CompiledCourse
from app.courses.schemas import QuestionDocument
from app.errors import name_some
from app.formats.results import CourseNames, Options, Results, read_results
from app.intake.files.schemas import ImportOptions


def read_file(
    data: bytes, options: ImportOptions, compiled: CompiledCourse, *, questions: set[str]
) -> Results:
    """`questions` are all that the course has seen, mapped or not."""
    names = CourseNames({name: item.title for name, item in compiled.items.items()}, questions)
    return read_results(
        data, Options(**options.model_dump(exclude={"dry_run", "not_in_xapi", "overlap"})), names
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
