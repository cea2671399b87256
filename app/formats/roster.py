"""Class lists: the ids that belong to each student, with a display name and a section."""

from dataclasses import dataclass
from typing import NamedTuple

from app.formats.courses.outline import means_nothing
from app.formats.errors import FormatError, quoted
from app.formats.results.names import student_id
from app.formats.sheets.grid import Grid, data_rows, find_column, find_header, header_key, read_grid
from app.formats.sheets.own_sheets import check_size, unescaped

MAX_ROWS = 20_000
MAX_ID_COLUMNS = 12

# Headers as `header_key` spells them. Moodle's are translated, so the larger languages are listed too.
_OWN_IDS = ("student", "studentid")
_EMAILS = (
    *("email", "emailaddress", "studentemail", "mail", "emailadresse", "adressedecourriel", "courriel"),
    *("direcciondecorreo", "correo", "correoelectronico", "enderecodeemail", "indirizzoemail", "emailadres"),
)
_ACCOUNTS = (
    *("id", "userid", "moodleid", "lmsid", "externaluserid", "username", "anmeldename", "nomdutilisateur"),
    *("nombredeusuario", "identificacaodeusuario", "gebruikersnaam"),
)
_OTHER_IDS = (
    *("idnumber", "studentnumber", "studentno", "sisid", "sisuserid", "sisloginid", "loginid", "login"),
    *("canvasuserid", "anonstudentid", "anonymizeduserid"),
    *("idnummer", "matrikelnummer", "numerodidentification", "numerodeid", "numerodeidentificacao"),
    "codiceidentificativo",
)
_ALIASES = ("alias", "aliases", "otherid", "otherids")
_NAMES = ("display name", "full name", "student name", "name")
_FIRST_NAMES = ("first name", "given name", "forename", "vorname", "prénom", "nombre", "nome", "voornaam")
_LAST_NAMES = (
    *("last name", "surname", "family name", "nachname", "nom de famille", "nom", "apellido(s)", "apellido"),
    *("sobrenome", "cognome", "achternaam", "name"),
)
_SECTIONS = (
    *("section", "sections", "class", "class section", "groups", "group", "cohort", "period", "klasse"),
    *("gruppen", "groupes", "classe", "grupos", "gruppi", "groepen"),
)
_STAFF = {
    "teacher",
    "editingteacher",
    "noneditingteacher",
    "instructor",
    "ta",
    "manager",
    "observer",
    "staff",
}


@dataclass(frozen=True)
class RosterEntry:
    row: int
    ids: tuple[str, ...]
    name: str | None
    section: str | None


class SkippedRow(NamedTuple):
    row: int
    reason: str


@dataclass(frozen=True)
class Roster:
    entries: tuple[RosterEntry, ...]
    id_columns: tuple[str, ...]
    skipped: tuple[SkippedRow, ...]


def read_roster(data: bytes, *, site: str | None = None) -> Roster:
    """With `site`, each user id and username also gets the spelling that xAPI gives it: `SITE|ID`."""
    check_size(data)
    grid = read_grid(data)
    if len(grid) > MAX_ROWS:
        raise FormatError(f"A roster may have at most {MAX_ROWS:,} rows.")
    start = _find_header(grid)
    header = grid[start]
    keys = [header_key(cell).rstrip("0123456789") for cell in header]
    columns, names = _id_columns(keys), _name_columns(header)
    if find_column(header, "prerequisites", "prerequisite", "items") is not None:
        raise FormatError("This is a course sheet or a question map, not a list of students.")
    if len(columns) > MAX_ID_COLUMNS:
        raise FormatError(f"A roster may have at most {MAX_ID_COLUMNS} columns of ids.")
    if len(columns) > 1 and keys[columns[0]] == "student" and _holds_names(grid, start, columns[0]):
        names, columns = names or columns[:1], columns[1:]
    if site and not any(keys[column] in _ACCOUNTS for column in columns):
        raise FormatError("`site` needs a column of the LMS's user ids or usernames: `id` or `username`.")
    section, role = find_column(header, *_SECTIONS), find_column(header, "role", "roles")

    single = [column for column in columns if keys[column] not in _ALIASES]

    entries, skipped = [], []
    seen: dict[str, tuple[int, list[str]]] = {}
    for number, row in data_rows(grid, start):
        if row == header:
            continue
        ids = [found for column in columns for found in _ids(row[column], keys[column], site)]
        if len(ids) > 3 * MAX_ID_COLUMNS:
            raise FormatError(f"Row {number} gives one student more than {3 * MAX_ID_COLUMNS} ids.")
        if role is not None and header_key(row[role]) in _STAFF:
            skipped.append(SkippedRow(number, "The role is not a student's."))
        elif not ids:
            skipped.append(SkippedRow(number, "The row has no id, and a name alone identifies nobody."))
        else:
            first, other = seen.setdefault(ids[0], (number, row))
            if any(row[c] and other[c] and row[c].casefold() != other[c].casefold() for c in single):
                raise _shared_id(first, number, ids[0])
            name = " ".join(" ".join(unescaped(row[column]) for column in names).split())
            group = "" if section is None else " ".join(unescaped(row[section]).split())
            entries.append(RosterEntry(number, tuple(dict.fromkeys(ids)), name or None, group or None))
    if not entries:
        raise FormatError("The roster lists no students with an id.")
    return Roster(_one_entry_each(entries), tuple(header[column] for column in columns), tuple(skipped))


def _find_header(grid: Grid) -> int:
    start = find_header(
        grid, lambda row: _id_columns([header_key(cell).rstrip("0123456789") for cell in row])
    )
    if start is None:
        raise FormatError(
            "No column of ids was found, and a name alone identifies nobody. Name a column `student`, "
            "`email`, `username`, `id` or `id number`."
        )
    return start


def _id_columns(keys: list[str]) -> list[int]:
    """Best first, since a student is shown under the first id."""
    kinds = (_OWN_IDS, _EMAILS, _ACCOUNTS, _OTHER_IDS, _ALIASES)
    return [index for kind in kinds for index, key in enumerate(keys) if key in kind]


def _name_columns(header: list[str]) -> list[int]:
    first = find_column(header, *_FIRST_NAMES)
    whole = find_column(header, *(_NAMES if first is None else _NAMES[:-1]))
    if whole is not None:
        return [whole]
    return [column for column in (first, find_column(header, *_LAST_NAMES)) if column is not None]


def _holds_names(grid: Grid, start: int, column: int) -> bool:
    """Canvas, and many teachers, head the names "Student". As ids they would merge namesakes."""
    cells = [row[column] for _, row in data_rows(grid, start) if row[column]]
    return 2 * sum(" " in cell or (cell.isalpha() and cell.istitle()) for cell in cells) >= len(cells)


def _ids(cell: str, key: str, site: str | None) -> list[str]:
    ids = []
    parts = cell.replace("\n", ";").replace(",", ";").split(";") if key in _ALIASES else [cell]
    for part in (unescaped(part.strip()) for part in parts):
        if means_nothing(part):
            continue
        ids.append(student_id(part.removeprefix("mailto:")) or part)
        if site and key in _ACCOUNTS:
            ids.append(f"{site.strip().rstrip('/')}|{part}")
    return ids


def _one_entry_each(entries: list[RosterEntry]) -> tuple[RosterEntry, ...]:
    """Rows with the same first id and name are one student. Any other shared id is a mistake."""
    students: dict[str, RosterEntry] = {}
    owners: dict[str, RosterEntry] = {}
    for entry in entries:
        for known_as in entry.ids:
            owner = owners.setdefault(known_as, entry)
            owner = students.get(owner.ids[0], owner)
            names = {name.casefold() for name in (owner.name, entry.name) if name}
            if owner.ids[0] != entry.ids[0] or len(names) > 1:
                raise _shared_id(owner.row, entry.row, known_as)
        first = students.setdefault(entry.ids[0], entry)
        if first is not entry:
            ids = tuple(dict.fromkeys(first.ids + entry.ids))
            if len(ids) > 3 * MAX_ID_COLUMNS:
                raise FormatError(f"Row {entry.row} gives one student more than {3 * MAX_ID_COLUMNS} ids.")
            students[ids[0]] = RosterEntry(
                first.row, ids, first.name or entry.name, first.section or entry.section
            )
    return tuple(students.values())


def _shared_id(first: int, second: int, shared: str) -> FormatError:
    return FormatError(
        f"Rows {first} and {second} look like two students but share the id {quoted(shared)}. "
        "Correct one of them, or leave out that column."
    )
