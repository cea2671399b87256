"""From an uploaded file to its answers. Nothing here writes."""

from app.courses.compiled import CompiledCourse
from app.courses.schemas import QuestionDocument
from app.errors import name_some
from app.formats.errors import Choice, Need, OptionsNeeded
from app.formats.results import CourseNames, Options, Results, read_results
from app.intake.files.schemas import ImportOptions

_OVERLAP = Need(
    "not_in_xapi",
    "choice",
    "This course already gets answers by xAPI, and any that are also in this file would count twice. "
    "Go on only if the feed never sent them.",
    (Choice("true", "The feed did not send these answers"),),
)


def read_file(
    data: bytes, options: ImportOptions, compiled: CompiledCourse, *, questions: set[str], fed_by_xapi: bool
) -> Results:
    """`questions` are all that the course has seen, mapped or not."""
    needs = [_OVERLAP] if fed_by_xapi and not options.not_in_xapi else []
    names = CourseNames({name: item.title for name, item in compiled.items.items()}, questions)
    try:
        results = read_results(data, Options(**options.model_dump(exclude={"dry_run", "not_in_xapi"})), names)
    except OptionsNeeded as asked:
        raise OptionsNeeded(*asked.needs, *needs) from None
    if needs:
        raise OptionsNeeded(*needs)
    return results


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
