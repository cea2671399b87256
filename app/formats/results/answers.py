"""From a sheet whose columns have their roles to its answers. Every layout takes this one path."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from app.formats.errors import Choice, FormatError, Need, listed
from app.formats.results.marks import NO_MARK, Scorer, find_parts, score_parts
from app.formats.results.model import MAX_ANSWERS, Answer, Example, Results
from app.formats.results.reading import Part, Reading
from app.formats.results.students import Students
from app.formats.results.times import Clock, clock
from app.formats.sheets.cells import is_blank
from app.formats.sheets.rows import Row

_EXAMPLES = 6


def read_answers(reading: Reading) -> Results:
    sheet, results = reading.sheet, reading.results
    students = Students(reading)
    parts = find_parts(reading)
    clocks, dated = _clocks(reading, parts)
    is_long = len(parts) == 1 and bool(parts[0].companions.keys() & {"question", "item"})
    if students.by_name and not is_long and parts:
        _ask_about_namesakes(reading, students, clocks[0])
    if reading.export.amend:
        reading.export.amend(reading, parts)
    scorers = score_parts(reading, parts)
    sheet.settle()

    for line, reason in sheet.skipped():
        results.skip(line, reason)
    if sheet.having("started"):
        # Attempts that share a starting minute are ranked by their finish, however the table is sorted.
        sheet.rows.sort(key=lambda entry: str(moment.at) if (moment := clocks[0](entry[1])) else "")
    sittings = [
        (moment_of, [s for s, own in zip(scorers, dated, strict=True) if own == place])
        for place, moment_of in enumerate(clocks)
    ]
    _read_rows(reading, students, sittings, is_long=is_long)
    results.answers.sort(key=itemgetter(0))
    results.skipped.sort(key=lambda skip: skip.row)
    return results


def _clocks(reading: Reading, parts: Sequence[Part]) -> tuple[list[Clock], list[int]]:
    """The sources of time, and which of them each column of marks has. Most sheets have one."""
    sheet = reading.sheet
    shared = next((at for at in sheet.having("date") if not sheet.columns[at].question), None)
    dates = sheet.row_of("date")
    own = [(None, dates[p.at]) if dates[p.at] else (p.companions.get("date", [shared])[0], "") for p in parts]
    sources = list(dict.fromkeys(own)) or [(shared, "")]
    return [clock(reading, at, fixed=fixed) for at, fixed in sources], [
        sources.index(source) for source in own
    ]


def _ask_about_namesakes(reading: Reading, students: Students, moment_of: Clock) -> None:
    """Rows with one name may be two students. In a mark book, a new date makes a second attempt likelier."""
    student_of = students.of_row()
    lines = defaultdict(list)
    for line, row in reading.sheet.rows:
        if (student := student_of(row)[0]) and (moment := moment_of(row)):
            lines[student, moment.written if reading.by_hand else ""].append(line)
    clashes = {student: own for (student, _), own in lines.items() if len(own) > 1}
    if clashes and not reading.options.repeated:
        rows = "Rows {} and {}".format(*next(iter(clashes.values())))
        answers = (
            Choice("namesakes", "Two students: leave them out until the file has ids"),
            Choice("attempts", "One student, with two attempts"),
        )
        reading.sheet.ask(Need("repeated", "choice", f"{rows} have the same name. Whose are they?", answers))
    elif clashes and reading.options.repeated == "namesakes":
        reading.sheet.set_aside(
            lambda row: "several students have this name" if student_of(row)[0] in clashes else None
        )
        reading.warn("Namesakes were left out. Add a column of ids or email addresses to tell them apart.")


def _read_rows(
    reading: Reading, students: Students, sittings: Sequence[tuple[Clock, list[Scorer]]], *, is_long: bool
) -> None:
    results, student_of = reading.results, students.of_row()
    rows: list[Row] = reading.sheet.rows
    ranks: dict[tuple[object, ...], int] = {}
    over: dict[str, int] = {}
    examples: dict[object, Example] = {}
    rows.reverse()
    while rows:
        line, row = rows.pop()  # so that it gives up its memory to the answers made from it
        student, reason = student_of(row)
        if not student:
            results.skip(line, reason)
            continue
        taken = set()
        for place, (moment_of, scorers) in enumerate(sittings):
            if (moment := moment_of(row)) is None:
                has_marks = any(not is_blank(row[scorer.part.at]) for scorer in scorers)
                results.skip(line, "no date" if has_marks else NO_MARK)
                continue
            attempt = ""
            for part, cells, verdicts in scorers:
                question, item, score, points, rounding, reason, is_over = verdicts[cells(row)]
                if not attempt:
                    # Rows that agree in student, time and question are told apart by their order.
                    attempt = f"{moment.written}#1"
                    group = (student, attempt, question, item) if is_long else (student, attempt, place)
                    ranks[group] = rank = ranks.get(group, 0) + 1
                    attempt = attempt if rank == 1 else f"{moment.written}#{rank}"
                key = attempt
                if (attempt, question, item) in taken:  # Two tests of one item differ in their headings.
                    written, _, place_in_file = attempt.rpartition("#")
                    label = reading.sheet.columns[part.at].name
                    key = f"{written}{'' if '|' in written else '|'}|{label}#{place_in_file}"
                taken.add((attempt, question, item))
                if score is None:
                    results.skip(line, reason, question or item)
                    continue
                results.answers.append(
                    Answer(line, student, question, item, score, moment.at, key, points, rounding)
                )
                if is_over:
                    over.setdefault(question or item or "", line)
                if len(examples) < _EXAMPLES and score not in examples:
                    cell = next(
                        (row[at] for at in part.companions.get("override", ()) if row[at]), row[part.at]
                    )
                    examples[score] = Example(cell, results.answers[-1])
        if len(results.answers) > MAX_ANSWERS:
            raise FormatError(f"The file has more than {MAX_ANSWERS:,} answers. Split it into parts.")
    results.examples = list(examples.values())
    if over:
        reading.warn(
            f"Marks on {listed(over)} exceed the maximum, first in row {min(over.values())}. "
            "They count as full marks: check that the maximum is right."
        )
