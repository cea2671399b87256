"""What a page shows before an import. It names students, so it is made in the request and never stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from app.access.callers import Caller
from app.errors import validated
from app.formats.errors import Need, OptionsNeeded
from app.formats.results import Results
from app.intake.files.planning import preview_results
from app.intake.files.reading import read_file
from app.intake.files.schemas import ImportOptions, ImportReport
from app.kit.db.database import Database

# Enough for a year group's quiz, and little enough not to hold up the server.
_PREVIEW_CELLS = 100_000


class Preview(NamedTuple):
    results: Results
    report: ImportReport
    assumed: Sequence[Need]  # questions whose `suggestion`, from last time, was taken as the answer

    @property
    def students(self) -> dict[str, list[str]]:
        """Those who are `new`, and those matched by `name`."""
        stored = {answer.student for answer in self.results.answers}
        found: dict[str, list[str]] = {"new": [], "name": [], "id": []}
        for own, person in self.results.people.items():
            if own in stored:
                found[person.match].append(
                    f"{person.name} ({own})" if person.name not in (None, own) else own
                )
        return found


def preview_file(
    database: Database,
    caller: Caller,
    course_pk: int,
    file: BinaryIO,
    given: Mapping[str, Any],
    *,
    file_name: str,
) -> Preview:
    """A remembered layout has its questions answered as last time, for the teacher to check."""
    options, assumed = validated(ImportOptions, given), []
    try:
        results = read_file(database, course_pk, file, options, first_cells=_PREVIEW_CELLS)
    except OptionsNeeded as asked:
        answers = {**(asked.remembered or {}), "quiz": PurePosixPath(file_name).stem[:60].strip()}
        asked.needs = tuple(
            replace(need, suggestion=_as_before(need, answers) or need.suggestion) for need in asked.needs
        )
        if asked.remembered is None or not all(_as_before(need, answers) for need in asked.needs):
            raise
        assumed = list(asked.needs)
        try:
            options = validated(
                ImportOptions, {**given, **{need.option: need.suggestion for need in assumed}}
            )
            results = read_file(database, course_pk, file, options, first_cells=_PREVIEW_CELLS)
            return Preview(results, preview_results(database, caller, course_pk, results, options), assumed)
        except OptionsNeeded:
            raise asked from None
    try:
        return Preview(results, preview_results(database, caller, course_pk, results, options), assumed)
    except OptionsNeeded as asked:
        asked.layout = results.layout
        raise


def _as_before(need: Need, answers: Mapping[str, Any]) -> Any:
    before = answers.get(need.option)
    if need.kind == "choice":
        return before if before in [choice.value for choice in need.choices] else None
    if not isinstance(need.suggestion, dict):
        return before
    if not isinstance(before, dict) or not before.keys() >= need.suggestion.keys():
        return None
    # A mark above last time's maximum shows that it has changed.
    fits = need.kind != "points" or all(before[name] >= best for name, best in need.suggestion.items())
    return {name: before[name] for name in need.suggestion} if fits else None
