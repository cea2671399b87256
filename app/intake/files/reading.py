"""From an uploaded file to the records that a course can store. Nothing here writes."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from app.courses.compiled import CompiledCourse
from app.courses.schemas import QuestionDocument
from app.errors import name_some
from app.evidence.records import Record, fault_in
from app.formats.errors import Choice, Need, OptionsNeeded
from app.formats.results import Answer, CourseNames, Options, Results, read_results
from app.intake.files.schemas import ImportOptions
from app.kit import times
from app.kit.db.database import chunks

_BATCH = 5000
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


def batches(results: Results, course: str) -> Iterator[list[Record]]:
    """The answers as records, few enough at a time that other writers get their turn."""
    answers = results.answers
    if len(answers) > _BATCH:
        # A student's records lie together in every index, so this order touches the fewest pages.
        answers = sorted(answers, key=attrgetter("student"))
    for some in chunks(answers, _BATCH):
        yield _records(some, results, course)


def _records(answers: Sequence[Answer], results: Results, course: str) -> list[Record]:
    microseconds = functools.cache(times.to_microseconds)
    identify = record_ids(course)
    records = []
    for row, student, question, item, score, at, attempt in answers:
        record_id = identify(student, question, item, attempt)
        record = Record(
            student, question, item, score, None, None, microseconds(at) if at else None, record_id
        )
        if fault := fault_in(record):
            results.skip(row, fault, question or item)
        else:
            records.append(record)
    return records


def record_ids(course: str) -> Callable[[str, str | None, str | None, str], str]:
    """Later imports find a record by its id alone. Any change to this recipe would double them."""
    prefix = functools.cache(lambda student: _hash(f"{course}\n{student}", 4))

    def identify(student: str, question: str | None, item: str | None, attempt: str) -> str:
        identity = f"{course}\n{student}\n{question or ''}\n{item or ''}\n{attempt}"
        return f"f1-{prefix(student)}{_hash(identity, 10)}"

    return identify


def _hash(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()
