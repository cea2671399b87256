"""The roles of a sheet's rows: which one is the header, and which hold no data."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.formats.errors import Choice, FormatError, Need, quoted
from app.formats.sheets.cells import DATE, is_blank, is_email, is_summary, number, read_mark
from app.formats.sheets.choices import Choices
from app.formats.sheets.grid import HEADER_SEARCH_ROWS, Grid, data_rows, header_key
from app.formats.sheets.headings import IDS, NAMES, columns_meaning, meaning, names_people

Row = tuple[int, list[str]]  # with its number, as a spreadsheet program counts
HeaderTest = Callable[[list[str]], object]

_EXTREMES = {"max", "min"}
_GROUPS = {"class", "group", "set", "year"}  # "Class" and "Average" may take a column each
_NO_NAME = re.compile(
    r"(class )?(target|weight(ing)?|(answer )?key|pass mark|expected|goal|example|range|mode)s?|[ø∅σ]|.*%.*",
    re.IGNORECASE,
)


class Aside(NamedTuple):
    """A row that holds no data."""

    role: str
    reason: str
    cells: list[str]
    doubted: bool = False


@dataclass
class Table:
    format: str
    header: list[str]
    header_row: int
    rows: list[Row]
    aside: dict[int, Aside] = field(default_factory=dict)
    needs: list[Need] = field(default_factory=list)

    def set_aside(
        self, role: str, reason_for: Callable[[int, list[str]], str | None], given: Mapping[int, str]
    ) -> None:
        """Take out the rows that `reason_for` gives a reason for, unless the sender calls them data."""
        kept = []
        for entry in self.rows:
            if (reason := reason_for(*entry)) and given.get(entry[0]) != "data":
                self.aside[entry[0]] = Aside(role, reason, entry[1])
            else:
                kept.append(entry)
        self.rows = kept


def find_header(rows: Sequence[Row], is_header: HeaderTest) -> int | None:
    """The position of the first row that passes the test and is neither a title nor a line of details."""
    passing = [
        at
        for at, (_, row) in enumerate(rows[:HEADER_SEARCH_ROWS])
        if is_header(row) and not any(map(is_email, row))
    ]
    if not passing:
        return None
    found = passing[0]
    for at in range(found + 1, min(found + 6, len(rows))):
        (above, first), (line, row) = rows[found], rows[at]
        if at in passing and row != first and _filled(row) > 1:
            is_details = line - above > at - found or any(
                cell.endswith(":") or read_mark(cell) for cell in first
            )
            # A column of roles says "Student" on every row.
            recurs = any(
                meaning(c) and o[i] == c
                for _, o in rows[at + 1 : at + 30]
                if o != row
                for i, c in enumerate(row)
            )
            if not recurs and (is_details or _filled(row) + names_people(row[:2]) > _filled(first)):
                found = at
        elif any(map(read_mark, row)):
            break
    is_title = _filled(rows[found][1]) == 1 and any(_filled(row) > 2 for _, row in rows[found : found + 30])
    return None if is_title else found


def fullest(rows: Sequence[Row]) -> int:
    """The position of the header where its names are unknown: the first row about as full as any."""
    # The corner above the names is often left empty.
    filled = [_filled(row) + (not row[0] and _filled(row) > 1) for _, row in rows[: 10 * HEADER_SEARCH_ROWS]]
    return next(at for at, count in enumerate(filled) if count > 0.75 * max(filled))


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def read_table(
    grid: Grid, name: str, header_row: int, choices: Choices, *, offset: int, by_hand: bool, of_people: bool
) -> Table:
    """`offset` is the number of rows in the tabs before this one. A sheet `by_hand` is no known export."""
    given = choices.rows
    header = grid[header_row - 1]
    rows = [(offset + line, row) for line, row in data_rows(grid, header_row - 1)]
    table = Table(name, header, offset + header_row, rows)
    for line, row in itertools.takewhile(lambda entry: entry[0] <= header_row, data_rows(grid, -1)):
        table.aside[offset + line] = Aside("heading" if line == header_row else "ignore", "", row)
    if by_hand:
        _join_headings(table, given)
    for role in set(given.values()) - {"data"}:
        _take(table, role, "you left it out", [line for line in given if given[line] == role], given)
    # Exports pasted under one another repeat their header.
    table.set_aside("heading", lambda _, row: "repeats the header" if row == header else None, given)
    if of_people:
        _take_maxima_and_dates(table, choices, by_hand=by_hand)
        _take_summaries(table, given)
        if by_hand:
            _doubt_odd_rows(table, given)
    return table


def _take(table: Table, role: str, reason: str, lines: Sequence[int], given: Mapping[int, str]) -> None:
    if wanted := set(lines):
        table.set_aside(role, lambda line, _: reason if line in wanted else None, given)


def _doubt(table: Table, role: str, line: int, reason: str, given: Mapping[int, str]) -> None:
    if line not in given:
        _take(table, role, reason, [line], given)
        table.aside[line] = table.aside[line]._replace(doubted=True)


def _join_headings(table: Table, given: Mapping[int, str]) -> None:
    """One header from two rows, as where "Fractions" spans Q1 and Q2, and "Name" spans both rows."""
    upper, lower = table.aside.get(table.header_row - 1), table.header
    if table.rows and given.get(table.rows[0][0], "heading") == "heading":
        line, row = table.rows[0]
        people = columns_meaning(lower, *IDS, *NAMES)
        nobody = people and all(row[at] in ("", lower[at]) for at in people)
        fills_gaps = any(cell and not heading for cell, heading in zip(row, lower, strict=True))
        if line in given or (nobody and fills_gaps and not any(map(read_mark, row))):
            upper, lower, table.header_row = table.aside[table.header_row], row, line
            table.aside[line] = Aside("heading", "", table.rows.pop(0)[1])
    if upper is None or given.get(table.header_row - 1, "heading") != "heading":
        return
    groups: Iterable[str] = itertools.accumulate(upper.cells, lambda left, cell: cell or left)
    repeated = len(set(filter(None, lower))) < _filled(lower) and _filled(upper.cells) > 1
    table.header = [
        f"{group} {cell}".strip()
        if repeated and cell and (lower.count(cell) > 1 or not meaning(cell))
        else cell or above
        for group, above, cell in zip(groups, upper.cells, lower, strict=True)
    ]
    if table.header != lower and table.header_row - 1 in table.aside:
        table.aside[table.header_row - 1] = upper._replace(role="heading")


def _take_maxima_and_dates(table: Table, choices: Choices, *, by_hand: bool) -> None:
    people = columns_meaning(table.header, *IDS, *NAMES) or [0]
    top = table.rows[:3]
    for line, row in dict([*top, *table.rows[-2:]]).items():
        label = next((cell for cell in row[:4] + row[-1:] if meaning(cell) in ("maximum", "date")), "")
        cells = [cell for cell in row if cell and cell != label]
        if line in choices.rows or not cells or any(row[at] not in ("", label) for at in people if label):
            continue
        key, is_top = header_key(label), (line, row) in top
        unnamed = by_hand and line == top[0][0] and not any(row[at] for at in people)
        if is_top and (label or unnamed) and all(map(DATE.match, cells)):
            _take(table, "date", "the row of dates", [line], {})
        elif unnamed and not label and all(number(cell.lstrip("/ ")) is not None for cell in cells):
            if all(cell.startswith("/") for cell in cells):
                _take(table, "maximum", "the row of maxima", [line], {})
            else:
                _doubt(table, "maximum", line, "It has numbers but no student.", {})
        # Beneath the marks, a maximum may as well be the best mark.
        elif meaning(label) == "maximum" and (is_top or key not in ("max", "maximum")):
            first = not any(aside.role == "maximum" for aside in table.aside.values())
            if first and (
                key not in ("max", "maxmark")
                or ((line, row) in table.rows[:2] and _max_is_no_name(table, line, row, label, choices))
            ):
                _take(table, "maximum", "the row of maxima", [line], {})


def _max_is_no_name(table: Table, line: int, row: list[str], label: str, choices: Choices) -> bool:
    tops = {at: top for at, cell in enumerate(row) if (top := number(cell)) is not None}
    beaten = any((number(other[at]) or 0) > top for _, other in table.rows for at, top in tops.items())
    if beaten or _filled(row) > len(tops) + 1:
        return False
    others = (other[row.index(label)] for _, other in table.rows[:200] if other is not row)
    if not any(cell.isalpha() and cell.istitle() == label.istitle() for cell in others):
        return True
    if not choices.max_row:
        answers = (Choice("maxima", "each question's maximum"), Choice("student", "a student"))
        table.needs.append(Need("max_row", "choice", f"What is {quoted(label)} in row {line}?", answers))
    return choices.max_row != "student"


def _take_summaries(table: Table, given: Mapping[int, str]) -> None:
    header = table.header
    people = columns_meaning(header, *IDS, *NAMES)
    # A first column of items may well say "Mean".
    places = people if meaning(header[0]) in ("question", "item", "quiz", "text") else [*people, 0]
    labels = {row[at] for at in places for _, row in table.rows}
    if people and header[people[0]] in labels:
        _refuse_second_table(table, people[0], given)
    summaries = set(filter(is_summary, labels))

    def is_labelled(row: list[str], wanted: Callable[[str], bool]) -> bool:
        """Mark Total is a student: a summary has nothing else where names go, but for a count."""
        rest = [row[at] for at in people if not wanted(row[at]) and header_key(row[at]) not in _GROUPS]
        return any(wanted(row[at]) for at in places) and all(is_blank(c) or read_mark(c) for c in rest)

    # Max and Min are names, unless they end the table together, or beneath a row of totals.
    foot: list[Row] = []
    for entry in reversed(table.rows):
        if not is_labelled(entry[1], lambda cell: cell in summaries or header_key(cell) in _EXTREMES):
            break
        foot.insert(0, entry)
    if not {header_key(row[at]) for _, row in foot for at in places} >= _EXTREMES:
        foot = list(itertools.dropwhile(lambda entry: summaries.isdisjoint(entry[1]), foot))
    rows = (
        [entry for entry in table.rows if is_labelled(entry[1], summaries.__contains__)] if summaries else []
    )
    _take(table, "summary", "a row of totals", [line for line, _ in rows + foot], given)

    from_canvas = any(header_key(heading).startswith(("sis", "sectionid")) for heading in header)
    if testers := labels & ({"Student, Test", "Test Student"} if from_canvas else {"Student, Test"}):
        lines = [line for line, row in table.rows if any(row[at] in testers for at in places)]
        _take(table, "ignore", "Canvas's Test Student", lines, given)


def _refuse_second_table(table: Table, at: int, given: Mapping[int, str]) -> None:
    """Its cells would be read under the first table's headings."""
    for line, row in table.rows:
        if (
            row[at] == table.header[at]
            and line not in given
            and _filled(row) > 1
            and not any(map(read_mark, row))
        ):
            raise FormatError(f"Row {line} begins another table, with other columns. Send each by itself.")


def _doubt_odd_rows(table: Table, given: Mapping[int, str]) -> None:
    """Rows of marks at the table's edges that do not look like a student's, in whatever language."""
    people = columns_meaning(table.header, *IDS, *NAMES) or [0]
    totals = [line for line, row in table.aside.items() if row.role == "summary"]
    below = [line for line, _ in table.rows[-4:] if totals and line > max(totals)]
    for line, row in dict(table.rows[:2] + table.rows[-4:]).items():
        if not any(read_mark(cell) for at, cell in enumerate(row) if at not in people):
            continue
        if any(_NO_NAME.fullmatch(row[at]) for at in people) and sum(bool(row[at]) for at in people) == 1:
            _doubt(table, "ignore", line, "Its label does not look like a student's name.", given)
        elif (
            line in below
            and len(below) < 3
            and 2 * len(below) <= len(table.rows)
            and any(row[at] for at in people)
        ):
            _doubt(table, "summary", line, "It stands below the totals.", given)
    if 3 <= len(table.rows) <= 5_000 and _is_computed(table):
        _doubt(table, "summary", table.rows[-1][0], "It is the mean or the sum of the rows above.", given)


def _is_computed(table: Table) -> bool:
    *others, (_, last) = table.rows
    telling = 0
    for at, cell in enumerate(last):
        values = [value for _, row in others if (value := number(row[at])) is not None]
        if (value := number(cell)) is None or len(values) < 2 or meaning(table.header[at]) in (*IDS, "other"):
            continue
        places = len(cell.replace(",", ".").partition(".")[2])
        if min(abs(value - sum(values)), abs(value - sum(values) / len(values))) > 0.51 * 10**-places:
            return False
        telling += value > max(values) or (places > 0 and value not in values)
    return telling >= 2
