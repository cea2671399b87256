"""Class lists: the ids that belong to each student, with a display name and a section."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from app.formats.errors import Choice, FormatError, Need, listed, quoted
from app.formats.sheets.cells import is_blank, is_email, student_id
from app.formats.sheets.choices import Choices, Line
from app.formats.sheets.grid import find_column, header_key
from app.formats.sheets.headings import columns_meaning, meaning, names_people
from app.formats.sheets.own_sheets import check_size, unescaped
from app.formats.sheets.people import (
    KnownStudents,
    counts_rows,
    find_people,
    in_name_order,
    joined,
    name_words,
)
from app.formats.sheets.sheet import TAB, Kind, Memory, Sheet, read_sheet

MAX_ROWS = 20_000
MAX_ID_COLUMNS = 12

_ROLES = {"student": "Student", "alias": "Other ids", "name": "Name", "section": "Section", "role": "Role"}
_ROSTER = Kind(_ROLES, names_people, max_rows=MAX_ROWS)
# By `header_key`. A role that is neither is asked about.
_STAFF = re.compile(
    r"teach|assist|instruct|tutor|grader|design|observ|manag|admin|staff|coach|lectur|profes|mentor|creator"
    r"|builder|guest|parent|trainer|lehr|dozent|enseign|docent|^[gu]?ta(enrollment)?$"
)
_LEARNERS = re.compile(
    r"student|learner|pupil|member|teilnehm|schul|etudiant|eleve|alumn|estud|aluno|leerling|^$"
)


class RosterOptions(Choices):
    site: Line | None = Field(None, description="The LMS's address, to match the ids in its xAPI feed.")
    same_ids: Literal["others", "renamed"] | None = Field(
        None, description="Whether ids that the course has under other names are `others`, or `renamed`."
    )
    match_names: Literal["yes", "no"] | None = Field(
        None, description="Whether to join a row to the student who is known only by that name."
    )


@dataclass(frozen=True)
class RosterEntry:
    row: int
    ids: tuple[str, ...]
    name: str | None
    section: str | None


@dataclass(frozen=True)
class Roster:
    entries: tuple[RosterEntry, ...]
    sheet: Sheet
    id_columns: list[str]


def read_roster(
    data: bytes,
    options: RosterOptions | None = None,
    *,
    known: KnownStudents | None = None,
    memories: Sequence[Memory] = (),
) -> Roster:
    """With `site`, each user id and username also gets the spelling that xAPI gives it: `SITE|ID`."""
    check_size(data)
    options, known = options or RosterOptions(), known or KnownStudents()
    with read_sheet(data, _ROSTER, options, memories=memories) as sheet:
        columns = _propose(sheet)
        _leave_out_staff(sheet)
        names, section = in_name_order(sheet, sheet.having("name")), sheet.having("section")[:1]
        columns = _keep_lists_apart(sheet, columns, names, known, options)
        if options.site and not any(meaning(sheet.header[at]) == "account" for at in columns):
            raise FormatError("`site` needs a column of the LMS's user ids or usernames: `id` or `username`.")
        sheet.settle()

        def ids_of(row: list[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(own for at in columns for own in _ids(sheet, row, at, options.site)))

        sheet.set_aside(
            lambda row: None if ids_of(row) else "The row has no id, and a name alone identifies nobody."
        )
        entries = [
            RosterEntry(line, ids_of(row), joined(row, names) or None, joined(row, section) or None)
            for line, row in sheet.rows
        ]
        entries = _one_entry_each(sheet, [entry for entry in entries if entry.ids])
        if not entries:
            raise FormatError("The roster lists no students with an id.")
        entries = _join_by_name(sheet, entries, known, options)
    return Roster(tuple(entries), sheet, [sheet.columns[at].name for at in columns])


def _propose(sheet: Sheet) -> list[int]:
    """The columns of ids, best first, since a student is shown under the first."""
    if not sheet.rows:
        raise FormatError("The roster lists no students.")
    if find_column(sheet.header, "prerequisites", "prerequisite", "items") is not None and not sheet.having(
        "student"
    ):
        raise FormatError("This is a course sheet or a question map, not a list of students.")
    people = find_people(sheet)
    for at in people.ids:
        sheet.propose(at, "alias" if meaning(sheet.header[at]) == "alias" else "student")
    for at in people.names if not sheet.having("name") else ():
        sheet.propose(at, "name")
    sheet.propose_one(people.sections + [len(sheet.header) - 1] * (sheet.header[-1] == TAB), "section")
    sheet.propose_one(columns_meaning(sheet.header, "role"), "role")
    chosen = sheet.having("student", "alias")
    if not chosen:
        raise FormatError(
            "No column of ids was found, and a name alone identifies nobody. Name a column Student, Email, "
            "Username or ID, or give one the role Student."
        )
    if len(chosen) > MAX_ID_COLUMNS:
        raise FormatError(f"A roster may have at most {MAX_ID_COLUMNS} columns of ids.")
    return [at for at in dict.fromkeys([*people.ids, *chosen]) if at in chosen]


def _leave_out_staff(sheet: Sheet) -> None:
    if (at := sheet.first("role")) is None:
        return
    sheet.set_aside(
        lambda row: "The role is not a student's." if _STAFF.search(header_key(row[at])) else None
    )
    odd = [(line, row[at]) for line, row in sheet.rows if not _LEARNERS.search(header_key(row[at]))]
    # A role that most rows have is the students', in whatever language.
    for line, role in odd[:50] if 2 * len(odd) < len(sheet.rows) else ():
        sheet.doubt_row(line, "ignore", f"The role {quoted(role)} may not be a student's.")
    if 2 * len(odd) >= len(sheet.rows) and len(roles := {role for _, role in odd}) > 1:
        usual = max(roles, key=[role for _, role in odd[:500]].count)
        for line, role in [entry for entry in odd if entry[1] != usual][:50]:
            sheet.doubt_row(line, "ignore", f"The role {quoted(role)} may not be a student's.")


def _keep_lists_apart(
    sheet: Sheet, columns: list[int], names: list[int], known: KnownStudents, options: RosterOptions
) -> list[int]:
    """Two class lists may both number from 1. Gives the columns of ids that remain."""
    section = sheet.having("section")[:1]
    with_address = {student for own, student in known.by_id.items() if is_email(own)}

    def is_taken(row: list[str], at: int, *, is_counter: bool) -> bool:
        student, name = known.by_id.get(own := student_id(row[at])), joined(row, names)
        addresses = [student_id(row[other]) for other in columns if is_email(row[other])]
        if not student or student in map(known.by_id.get, addresses):
            return False
        if addresses and student in with_address:
            return is_counter or name_words(name) != name_words(student.name or "")
        if name and student.name:
            return known.is_someone_else(own, name) or (
                is_counter and name_words(name) != name_words(student.name)
            )
        return (
            is_counter
            and header_key(joined(row, section)) not in ("", header_key(student.section or ""))
            and bool(student.section)
        )

    for at in list(columns):
        cells = [row[at] for _, row in sheet.rows]
        is_counter, heading = counts_rows(list(set(cells))), quoted(sheet.header[at])
        taken = [(line, row) for line, row in sheet.rows if is_taken(row, at, is_counter=is_counter)]
        has_more = all(any(is_email(row[other]) for other in columns) for _, row in taken or sheet.rows)
        if (
            is_counter
            and has_more
            and not sheet.columns[at].given
            and (taken or len(set(cells)) < len(cells))
        ):
            sheet.propose(at, "ignore")
            columns.remove(at)
            sheet.notes.append(f"{heading} was left out: it numbers each class from 1, so it is no id.")
        elif taken and has_more and options.same_ids != "renamed":
            sheet.notes.append(
                f"{heading} was left out in row {listed(str(line) for line, _ in taken)}: other "
                "students have those ids."
            )
            for _, row in taken:
                row[at] = ""
        elif taken and not options.same_ids:
            prompt = (
                f"The course has other students under the ids in {heading}, first in row "
                f"{taken[0][0]}. Who are these?"
            )
            answers = (
                Choice("others", "Other students, in another class"),
                Choice("renamed", "The same students"),
            )
            sheet.ask(Need("same_ids", "choice", prompt, answers))
        elif taken and options.same_ids == "others":
            sheet.notes.append(
                f"To keep them apart, the ids in {heading} begin with the student's section or name."
            )
            for _, row in sheet.rows if is_counter else taken:
                row[at] = f"{joined(row, section) or joined(row, names)} {row[at]}"
    return columns


def _ids(sheet: Sheet, row: list[str], at: int, site: str | None) -> list[str]:
    parts = re.split(r"[\n,;]", row[at]) if sheet.columns[at].role == "alias" else [row[at]]
    parts = [unescaped(part.strip()) for part in parts if not is_blank(part) and part.casefold() != "none"]
    ids = [student_id(part) or part for part in parts]
    if site and meaning(sheet.header[at]) == "account":
        ids += [f"{site.rstrip('/')}|{own}" for own in parts]
    return ids


def _one_entry_each(sheet: Sheet, entries: list[RosterEntry]) -> list[RosterEntry]:
    """Rows with the same first id and name are one student. Any other shared id is a mistake."""
    rows, single = dict(sheet.rows), sheet.having("student", "name")
    students: dict[str, RosterEntry] = {}
    owners: dict[str, RosterEntry] = {}
    for entry in entries:
        for known_as in entry.ids:
            owner = owners.setdefault(known_as, entry)
            pairs = ((rows[owner.row][at].casefold(), rows[entry.row][at].casefold()) for at in single)
            if owner.ids[0] != entry.ids[0] or any(one and other and one != other for one, other in pairs):
                raise FormatError(
                    f"Rows {owner.row} and {entry.row} look like two students but share the id "
                    f"{quoted(known_as)}. Correct one of them, or leave out that column."
                )
        first = students.get(entry.ids[0], entry)
        ids = tuple(dict.fromkeys(first.ids + entry.ids))
        if len(ids) > 3 * MAX_ID_COLUMNS:
            raise FormatError(f"Row {entry.row} gives one student more than {3 * MAX_ID_COLUMNS} ids.")
        students[ids[0]] = RosterEntry(
            first.row, ids, first.name or entry.name, first.section or entry.section
        )
    return list(students.values())


def _join_by_name(
    sheet: Sheet, entries: list[RosterEntry], known: KnownStudents, options: RosterOptions
) -> list[RosterEntry]:
    """A mark book that came before the roster knew its students only by name."""
    rows_of: dict[str, list[int]] = {}
    for place, entry in enumerate(entries):
        for student in known.named(entry.name or ""):
            if name_words(student.id) == name_words(entry.name or "") and student not in map(
                known.by_id.get, entry.ids
            ):
                rows_of.setdefault(student.id, []).append(place)
    single = {places[0]: own for own, places in rows_of.items() if len(places) == 1}
    if single and not options.match_names:
        prompt = (
            f"The course has results for {len(single):,} of these students under their names alone. "
            "Are they the same people?"
        )
        answers = (Choice("yes", "Yes: join them"), Choice("no", "No: they are other students"))
        sheet.ask(Need("match_names", "choice", prompt, answers))
    for place, own in single.items() if options.match_names == "yes" else ():
        entries[place] = replace(entries[place], ids=(*entries[place].ids, own))
    return entries
