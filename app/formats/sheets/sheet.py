"""The one way to read a sheet: a role for every row and column, and questions for what is not certain.

    with read_sheet(file, kind, choices) as sheet:
        sheet.propose(0, "student")
        sheet.doubt(3, "mark", "It holds numbers.")
        sheet.settle()  # raises OptionsNeeded while anything is open

Any FormatError that leaves the block carries `layout`, so that a page can show the sheet beside it.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from app.formats.errors import Choice, FormatError, Need, OptionsNeeded, listed, quoted
from app.formats.sheets.cells import is_blank, numbered
from app.formats.sheets.choices import EVERY_TAB, Choices
from app.formats.sheets.grid import ColumnChoice, Grid, Source, data_rows, header_key, read_sheets
from app.formats.sheets.rows import Aside, HeaderTest, Row, Table, find_header, fullest, read_table

Layout = dict[str, Any]  # what templates/parts/sheet.html draws
Memory = Mapping[str, Any]  # a confirmed layout: `format`, `frame`, `columns` and `answers`

TAB = "(tab)"  # the heading of the column that names the tab, where several are read as one

_SHOWN_CELLS = 6_000
_SHOWN_COLUMNS = 300
_SAMPLE_ROWS = 200
_NAME_LENGTH = 200


@dataclass(frozen=True)
class Kind:
    """A kind of sheet, such as a roster."""

    roles: Mapping[str, str]  # the roles of its columns, each with its label. "ignore" goes without saying.
    is_header: HeaderTest  # for a sheet made by hand
    # Known exports by name, tried first. A test is given a row and the rows below it.
    exports: Mapping[str, Callable[[list[str], list[list[str]]], object]] = field(default_factory=dict)
    of_people: bool = True  # whether its rows may be maxima, totals or a test student
    max_rows: int | None = None
    keep: ColumnChoice | None = None


@dataclass
class Column:
    name: str  # its heading, made distinct: what `columns` calls it
    role: str = "ignore"
    reason: str = ""
    given: bool = False  # the sender chose its role, now or in a remembered layout
    doubted: bool = False  # its role is only a suggestion
    question: str = ""  # the question that a column of marks, or its companion, belongs to
    maximum: float | None = None
    points_name: str = ""  # what `max_points` calls it, if it holds the marks of one question


class Sheet:
    """`rows` are the data, each with its number as a user counts. `aside` are all the others."""

    def __init__(self, table: Table, kind: Kind, choices: Choices, tabs: Sequence[str], tab: str) -> None:
        self.table, self.kind, self.choices, self.tabs, self.tab = table, kind, choices, tabs, tab
        self.format = table.format  # the name of a known export, or empty
        self.header = table.header
        self.aside = table.aside
        names = numbered(
            heading[:_NAME_LENGTH] or f"column {place}" for place, heading in enumerate(self.header, 1)
        )
        self.columns = [Column(name) for name in names]
        self.needs = {need.option: need for need in table.needs}
        self.notes: list[str] = []
        self.memory: Memory = {}
        self.is_partial = False  # whether only the top of the file was read
        room = min(60, max(5, _SHOWN_CELLS // len(names)))
        self._shown = {line: list(row) for line, row in table.rows[: room - 3] + table.rows[-3:]}
        self._is_cut = len(table.rows) > room

    @property
    def rows(self) -> list[Row]:
        return self.table.rows

    def find(self, name: str) -> int | None:
        """The column that the sender calls by this name, in any letter case."""
        names = [column.name for column in self.columns]
        if name in names or (name := " ".join(name[:_NAME_LENGTH].split())) in names:
            return names.index(name)
        return next((at for at, own in enumerate(names) if header_key(own) == header_key(name) != ""), None)

    def sample(self, at: int) -> list[str]:
        """What a column holds near the top."""
        filled = (
            row[at] for _, row in itertools.islice(self.rows, 25 * _SAMPLE_ROWS) if not is_blank(row[at])
        )
        return list(itertools.islice(filled, _SAMPLE_ROWS))

    def having(self, *roles: str) -> list[int]:
        return [at for at, column in enumerate(self.columns) if column.role in roles]

    def first(self, role: str) -> int | None:
        return next(iter(self.having(role)), None)

    def propose(self, at: int, role: str, reason: str = "") -> None:
        """Give a column its role, unless the sender has."""
        if not (column := self.columns[at]).given:
            column.role, column.reason, column.doubted = role, reason, False

    def propose_one(self, candidates: Sequence[int], role: str) -> int | None:
        """Give a role to the first candidate that is free, unless some column has it. Gives its holder."""
        free = [at for at in candidates if self.columns[at].role == "ignore" and not self.columns[at].given]
        if free and not self.having(role):
            self.propose(free[0], role)
        return self.first(role)

    def doubt(self, at: int, role: str, reason: str) -> None:
        """Suggest a role, and have `settle` ask about it."""
        self.propose(at, role, reason)
        self.columns[at].doubted = not self.columns[at].given

    def set_aside(self, reason_for: Callable[[list[str]], str | None]) -> None:
        self.table.set_aside("ignore", lambda _, row: reason_for(row), self.choices.rows)

    def doubt_row(self, line: int, role: str, reason: str) -> None:
        if line not in self.choices.rows:
            self.table.set_aside(role, lambda other, _: reason if other == line else None, {})
            self.aside[line] = self.aside[line]._replace(doubted=True)

    def skipped(self) -> list[tuple[int, str]]:
        """The rows below the header that hold no data, each with the reason."""
        return sorted((line, aside.reason) for line, aside in self.aside.items() if aside.reason)

    def row_of(self, role: str) -> list[str]:
        """The row of maxima, or of dates. Its cells are empty if the sheet has none."""
        rows = [aside.cells for aside in self.aside.values() if aside.role == role]
        cells = [set(filter(None, column)) for column in zip(*rows, [""] * len(self.header), strict=True)]
        if any(len(cells[at]) > 1 for at in self.having("mark")):
            raise FormatError(f'Several rows have the role "{role}", and disagree. Send one tab at a time.')
        return [min(column, default="") for column in cells]

    def ask(self, need: Need) -> None:
        self.needs.setdefault(need.option, need)

    def settle(self) -> None:
        """Ask all that is open, at once."""
        columns = {c.name: (c.role, c.reason) for c in self.columns if c.doubted}
        rows = {str(line): (row.role, row.reason) for line, row in self.aside.items() if row.doubted}
        for option, doubts in (("columns", columns), ("rows", rows)):
            if doubts:
                which = f"{option if len(doubts) > 1 else option[:-1]} {listed(doubts)}"
                prompt = f"It is not certain how to read the {which}. {next(iter(doubts.values()))[1]}"
                choices = tuple(Choice(name, reason) for name, (_, reason) in doubts.items())
                self.ask(Need(option, "roles", prompt, choices, {n: role for n, (role, _) in doubts.items()}))
        if self.needs:
            raise OptionsNeeded(*self.needs.values())

    def roles(self) -> dict[str, str]:
        return {column.name: column.role for column in self.columns}

    def to_remember(self, **answers: Any) -> Memory:
        """Its frame is the headings that next week's file will share: those that belong to no question."""
        frame = [c.name for c in self.columns if c.role not in ("mark", "ignore") and not c.question]
        given = {**self.memory.get("columns", {}), **{c.name: c.role for c in self.columns if c.given}}
        answers = {
            **self.memory.get("answers", {}),
            **{name: value for name, value in answers.items() if value},
        }
        return {
            "format": self.format,
            "frame": frame,
            "columns": dict(list(given.items())[-2_000:]),
            "answers": answers,
        }

    def layout(self) -> Layout:
        """The sheet as a page shows it: its first and last rows, with every role. It names students."""
        aside = sorted(self.aside.items(), key=lambda entry: not entry[1].doubted)[:60]
        rows = {line: Aside("data", "", cells) for line, cells in self._shown.items()} | dict(aside)
        shown = [at for at, column in enumerate(self.columns) if at < _SHOWN_COLUMNS or column.doubted]
        shown = shown[: 2 * _SHOWN_COLUMNS]
        return {
            "tab": self.tab,
            "tabs": list(self.tabs),
            "roles": {**self.kind.roles, "ignore": "Ignored"},
            "of_people": self.kind.of_people,
            "remembered": bool(self.memory),
            "columns": [asdict(self.columns[at]) for at in shown],
            "column_count": len(self.columns),
            "is_cut": self._is_cut,
            "is_partial": self.is_partial,
            "rows": [
                row._asdict()
                | {
                    "number": line,
                    "given": line in self.choices.rows,
                    "cells": [row.cells[at][:80] for at in shown],
                }
                for line, row in sorted(rows.items())
            ],
        }

    def _take_choices(self, memories: Sequence[Memory]) -> None:
        columns = {column.name: column for column in self.columns}
        fitting = (m for m in memories if m["format"] == self.format and columns.keys() >= set(m["frame"]))
        self.memory = next(fitting, {})
        for name, role in self.memory.get("columns", {}).items():
            # A role that the sender now gives to another column is not kept from last time.
            if name in columns and (role in ("mark", "ignore") or role not in self.choices.columns.values()):
                columns[name].role, columns[name].given = role, True
        for name, role in self.choices.columns.items():
            if (at := self.find(name)) is None:
                raise FormatError(f"The sheet has no column {quoted(name)}. It has {listed(columns, 40)}.")
            role = "ignore" if role == "ignored" else role
            if role not in (*self.kind.roles, "ignore"):
                raise FormatError(
                    f"{quoted(role)} is not a role. Use {listed([*self.kind.roles, 'ignore'], 40)}."
                )
            self.columns[at].role, self.columns[at].given = role, True


@contextmanager
def read_sheet(
    source: Source,
    kind: Kind,
    choices: Choices | None = None,
    *,
    memories: Sequence[Memory] = (),
    first_cells: int | None = None,
) -> Iterator[Sheet]:
    """`memories` are a course's confirmed layouts, newest first. `first_cells` reads only the top."""
    choices = choices or Choices()
    grids = read_sheets(source, keep=None if choices.columns else kind.keep, first_cells=first_cells)
    tabs = [name for name, grid in grids.items() if len(grids) == 1 or len(grid) > 1] or list(grids)
    if kind.max_rows and sum(map(len, grids.values())) > kind.max_rows:
        raise FormatError(f"The file has more than {kind.max_rows:,} rows, which is the limit for its kind.")
    tab, chosen = _choose_tabs({name: grids[name] for name in tabs}, kind, choices.sheet)
    tables, offset = [], 0
    for name in chosen:
        tables.append(_table(grids[name], kind, choices, offset))
        offset += len(grids[name])
    is_partial = any(first_cells and len(grids[n]) * len(grids[n][0]) >= first_cells for n in chosen)
    del grids  # so that a reader can free the rows as it goes
    sheet = Sheet(
        tables[0] if len(tables) == 1 else _joined(dict(zip(chosen, tables, strict=True))),
        kind,
        choices,
        tabs,
        tab,
    )
    if (unread := [name for name in tabs if name not in chosen]) and not choices.sheet and not sheet.format:
        sheet.notes.append(
            f"These tabs do not look like the same kind of table, and were not read: {listed(unread)}."
        )
    sheet.is_partial = is_partial
    try:
        sheet._take_choices(memories)
        yield sheet
        sheet.settle()
    except FormatError as error:
        error.layout, error.remembered = sheet.layout(), sheet.memory.get("answers")
        raise


def _top(grid: Grid) -> list[Row]:
    return list(itertools.islice(data_rows(grid, -1), 300))


def _recognise(top: list[Row], kind: Kind) -> tuple[str, int] | None:
    """The export's name, which is empty for a sheet made by hand, and the header's position."""
    rows = [row for _, row in top]
    for name, test in kind.exports.items():
        for at, row in enumerate(rows[:30]):
            if test(row, rows[at + 1 : at + 101]):
                return name, at
    found = find_header(top, kind.is_header)
    return None if found is None else ("", found)


def _table(grid: Grid, kind: Kind, choices: Choices, offset: int) -> Table:
    given = {line - offset: role for line, role in choices.rows.items() if 0 < line - offset <= len(grid)}
    top = [(line, row) for line, row in _top(grid) if given.get(line, "heading") == "heading"] or _top(grid)
    name, at = _recognise(top, kind) or ("", fullest(top))
    header_row = top[at][0]
    # A heading that the sender names beside the one found is its other half.
    headings = [line for line, role in given.items() if role == "heading"]
    if headings and abs(min(headings) - header_row) > 1:
        name, header_row = "", min(headings)
    return read_table(
        grid, name, header_row, choices, offset=offset, by_hand=not name, of_people=kind.of_people
    )


def _choose_tabs(grids: Mapping[str, Grid], kind: Kind, wanted: str | None) -> tuple[str, list[str]]:
    """What the `sheet` option is, or would be, and the tabs that it stands for."""
    if len(grids) == 1 or wanted in grids:
        tab = wanted if wanted and wanted in grids else next(iter(grids))
        return tab, [tab]
    formats = {name: found[0] for name, grid in grids.items() if (found := _recognise(_top(grid), kind))}
    # An export such as Kahoot's has other tabs, which repeat its marks.
    names = [name for name in formats if formats[name]] or list(formats) or list(grids)
    if wanted == EVERY_TAB or (len(names) == 1 and not wanted):
        return wanted or names[0], names
    prompt = f"There is no tab {quoted(wanted)}. " if wanted else ""
    choices = [Choice(name, name) for name in grids] + [Choice(EVERY_TAB, f"All of {listed(names)}")]
    raise OptionsNeeded(
        Need("sheet", "choice", f"{prompt}Which tab of the workbook should be read?", tuple(choices))
    )


def _joined(tables: Mapping[str, Table]) -> Table:
    """Several tabs as one table. Columns meet by their headings, and a last column names the tab."""
    places: dict[str, int] = {}
    first = next(iter(tables.values()))
    joined = Table(first.format, [], first.header_row, [])
    keys = {tab: numbered(heading.casefold() for heading in table.header) for tab, table in tables.items()}
    for tab, table in tables.items():
        for key, heading in zip(keys[tab], table.header, strict=True):
            if places.setdefault(key, len(places)) == len(joined.header):
                joined.header.append(heading)
    for tab, table in tables.items():
        own = {key: at for at, key in enumerate(keys[tab])}
        order = [own.get(key) for key in places]

        def aligned(row: list[str], order: list[int | None] = order, tab: str = tab) -> list[str]:
            return [*("" if at is None else row[at] for at in order), tab]

        joined.rows += [(line, aligned(row)) for line, row in table.rows]
        joined.aside |= {line: row._replace(cells=aligned(row.cells)) for line, row in table.aside.items()}
        joined.needs += table.needs
    joined.header.append(TAB)
    return joined
