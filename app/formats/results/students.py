"""Whose each row of results is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from unicodedata import normalize

from app.formats.errors import Choice, FormatError, Need, quoted
from app.formats.results.model import Match, Person
from app.formats.results.reading import Reading, cells_at, matching
from app.formats.sheets.cells import is_email, student_id
from app.formats.sheets.grid import header_key
from app.formats.sheets.headings import NAMES, columns_meaning, meaning
from app.formats.sheets.people import counts_rows, find_people, holds_names, in_name_order, joined, name_words
from app.formats.sheets.sheet import TAB

# In a teacher's own sheet, these come before an address, and these after it.
_BEFORE_EMAIL = (
    "student id",
    "student n(umber|o\\.?)",
    "(user|learner|pupil) id",
    "student",
    "learner|pupil|user",
)
_AFTER_EMAIL = ("username", "login", "id number", "sis id", "id")

Identity = tuple[str, str]  # the id and the name on a row


class Students:
    """`of_row` gives a row's student, or "" and the reason why it has none."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.sheet = reading, reading.sheet
        people = find_people(self.sheet)
        self.names = in_name_order(self.sheet, self.sheet.having("name")) or [
            at for at in people.names if self._is_free(at)
        ]
        self.columns = self._choose(self._candidates(people.ids))
        for at in self.names:
            self.sheet.propose(at, "name")
        for at in self.columns:
            self.sheet.columns[at].role, self.sheet.columns[at].doubted = "student", False
        self._propose_tab()
        self.section = self.sheet.propose_one(people.sections, "section")
        reading.results.student_column = "+".join(self.sheet.columns[at].name for at in self.columns)
        self.by_name = bool(self.columns) and self._are_names(self.columns)
        self.found = self._match() if self.columns else {}

    def of_row(self) -> Callable[[list[str]], tuple[str, str]]:
        cells = cells_at([*self.columns, *self.names])
        return lambda row: self.found[cells(row)]

    def _is_free(self, at: int) -> bool:
        column = self.sheet.columns[at]
        return column.role == "student" or (not column.given and (column.role == "ignore" or column.doubted))

    def _are_names(self, columns: Sequence[int]) -> bool:
        cells = self.sheet.sample(columns[0])
        named = all(meaning(self.sheet.header[at]) in NAMES for at in columns)
        return named or (len(columns) == 1 and holds_names(cells))

    def _candidates(self, ids: list[int]) -> list[list[int]]:
        """The likeliest first. An export's names are never taken unasked."""
        header, reading = self.sheet.header, self.reading

        def headed(patterns: Sequence[str]) -> list[int]:
            return [at for pattern in patterns for at in matching(pattern, header)]

        emails = columns_meaning(header, "email") + [at for at in ids if not meaning(header[at])]
        if reading.by_hand:
            order = [*headed(_BEFORE_EMAIL), *emails, *headed(_AFTER_EMAIL), *ids]
        elif reading.sheet.format == "moodle-grades":
            order = [*emails, *headed(reading.export.students)]
        else:
            order = [*headed(reading.export.students), *emails]
        order += [at for at, column in enumerate(self.sheet.columns) if column.role == "student"]
        found = [
            [at]
            for at in dict.fromkeys(order)
            if self._is_free(at) and any(map(student_id, self.sheet.sample(at)))
        ]
        return found + [self.names] * (reading.by_hand and bool(self.names) and self.names not in found)

    def _identities(self, columns: Sequence[int]) -> dict[tuple[str, ...], Identity]:
        own, names = range(len(columns)), range(len(columns), len(columns) + len(self.names))
        return {
            cells: (student_id(" ".join(cells[at] for at in own)), joined(list(cells), names))
            for cells in self.reading.tally(*columns, *self.names)
        }

    def _choose(self, candidates: list[list[int]]) -> list[int]:
        sheet, options = self.sheet, self.reading.options
        given = in_name_order(sheet, [at for at in sheet.having("student") if sheet.columns[at].given])
        if "student" in options.columns.values():
            return given
        if given and options.student_column:
            for at in given:
                sheet.columns[at].role, sheet.columns[at].given = "ignore", False
        elif given:
            return given if not (doubt := self._clash(given)) else self._ask(doubt, candidates)
        if wanted := options.student_column or sheet.memory.get("answers", {}).get("student_column"):
            found = (
                [sheet.find(wanted)]
                if sheet.find(wanted) is not None
                else list(map(sheet.find, wanted.split("+")))
            )
            columns = [at for at in found if at is not None]
            doubt = f"There is no column {quoted(wanted)}." if None in found else self._clash(columns)
            if doubt and options.student_column and None not in found:
                self.reading.warn(f"{doubt} If they are other children, undo this import.")
            elif doubt:
                return self._ask(doubt, candidates)
            return columns
        if not candidates:
            return self._ask("", candidates)
        # Ids that the course has already are better than ids that would make everybody new.
        known = self.reading.course.students.by_id
        best = next((c for c in candidates if known and self._share_known(c) > 0.5), candidates[0])
        best = candidates[0] if known and self._share_known(candidates[0]) else best
        doubt = self._clash(best) or self._merges(best, candidates)
        return self._ask(doubt, candidates) if doubt else best

    def _share_known(self, columns: list[int]) -> float:
        ids = {own for own, _ in self._identities(columns).values()}
        return len(ids & self.reading.course.students.by_id.keys()) / len(ids or "-")

    def _clash(self, columns: list[int]) -> str:
        """Two class lists may both number from 1."""
        known = self.reading.course.students
        pairs = self._identities(columns).values() if known.by_id and self.names else ()
        if any(known.is_someone_else(own, name) and not is_email(own) for own, name in pairs):
            return (
                f"Some ids under {quoted(self.sheet.header[columns[0]])} belong to students with other names."
            )
        return ""

    def _merges(self, columns: list[int], candidates: list[list[int]]) -> str:
        """Why this column might make one student of two."""
        header = self.sheet.header

        def is_counter(at: int) -> bool:
            own = self.reading.by_hand and header_key(header[at]) == "id"
            return own and counts_rows([row[at] for _, row in self.sheet.rows])

        if len(candidates) > 1 and is_counter(columns[0]):
            return f"{quoted(header[columns[0]])} may only number the rows."
        # Names, and numbers that start again in each class, are only unique within a section.
        is_local = self._are_names(columns) or all(len(cell) < 3 for cell in self.sheet.sample(columns[0]))
        sections = (
            [] if self.sheet.having("date", "quiz") or not is_local else columns_meaning(header, "section")
        )
        for other in (*candidates, self.names, sections[:1]):
            if other and other != columns and not is_counter(other[0]):
                split = len(columns)
                pairs = {
                    (c[:split], name_words(" ".join(c[split:]))) for c in self.reading.tally(*columns, *other)
                }
                pairs = {(own, words) for own, words in pairs if student_id(own[0]) and words}
                if len(pairs) > len(dict(pairs)):
                    return (
                        f"Rows that agree in {quoted(header[columns[0]])} differ in "
                        f"{quoted(header[other[0]])}."
                    )
        return ""

    def _ask(self, doubt: str, candidates: list[list[int]]) -> list[int]:
        sheet = self.sheet
        free = [[at] for at in range(len(sheet.header)) if self._is_free(at) and sheet.sample(at)]
        if not free and not candidates:
            raise FormatError("No column says which student a row belongs to. Add one named Student.")
        within = [[at, *own] for at in columns_meaning(sheet.header, "section")[:1] for own in candidates[:1]]
        # What may only number the rows comes after the names.
        free.sort(key=lambda own: ("name" not in header_key(sheet.header[own[0]]), own[0] == 0))
        others = [own for own in candidates if is_email(sheet.sample(own[0])[0])]
        options = [own for own in (*others, self.names, *free[:50], *within) if own]
        titles = dict.fromkeys("+".join(sheet.columns[at].name for at in own) for own in options)
        prompt = f"{doubt} Which column tells the students apart? Rows that agree in it count as one student."
        sheet.ask(
            Need("student_column", "choice", prompt.strip(), tuple(Choice(title, title) for title in titles))
        )
        return []

    def _propose_tab(self) -> None:
        """Tabs are classes, unless they list the same students: then they are tests."""
        if self.sheet.header[-1] == TAB and self.columns:
            tabs = Counter(
                cells[1:] for cells in self.reading.tally(len(self.sheet.header) - 1, *self.columns)
            )
            if 2 * sum(count > 1 for count in tabs.values()) > len(tabs):
                self.sheet.propose_one([len(self.sheet.header) - 1], "quiz")

    def _match(self) -> dict[tuple[str, ...], tuple[str, str]]:
        known, options = self.reading.course.students, self.reading.options
        identities = self._identities(self.columns)
        present = {known.by_id[own] for own, _ in identities.values() if own in known.by_id}
        holders = defaultdict(set)
        for own, name in identities.values():
            holders[name_words(name)].add(own)
        found, likely = {}, {}
        for cells, (own, name) in identities.items():
            found[cells] = (own, "" if own else "no student id")
            if own in known.by_id:
                continue
            named = known.named(own if self.by_name or not name else name)
            if (self.by_name or not name) and named:
                found[cells] = (
                    (named[0].id, "") if len(named) == 1 else ("", "several students have this name")
                )
            elif len(named) == 1 and named[0] not in present and len(holders[name_words(name)]) == 1:
                likely[cells] = (named[0].id, "")
        unknown = sum(own not in known.by_id for own, _ in identities.values())
        # One namesake among many new students is chance. Most of a class is not.
        if likely and 2 * len(likely) >= unknown and not options.match_names:
            prompt = (
                f"The course does not know the ids of {len(likely):,} of these students, but has "
                "students with the "
                "same names. Are they the same people?"
            )
            answers = (Choice("yes", "Yes: match them by name"), Choice("no", "No: they are new students"))
            self.sheet.ask(Need("match_names", "choice", prompt, answers))
        found |= likely if options.match_names == "yes" else {}
        self._describe(identities, found)
        return found

    def _describe(
        self, identities: dict[tuple[str, ...], Identity], found: dict[tuple[str, ...], tuple[str, str]]
    ) -> None:
        results, known = self.reading.results, self.reading.course.students.by_id
        places = [*self.columns, *self.names]
        sections = (
            {} if self.section is None else {c[1:]: c[0] for c in self.reading.tally(self.section, *places)}
        )
        for cells, (own, name) in identities.items():
            if student := found[cells][0]:
                section = joined([sections.get(cells, "")], [0])
                match: Match = "id" if own in known else "name" if student in known else "new"
                results.people.setdefault(student, Person(name or None, section or None, match))
        reasons = {
            reason
            for (_, name), (_, reason) in zip(identities.values(), found.values(), strict=True)
            if name or reason != "no student id"
        }
        if "no student id" in reasons:
            self.reading.warn(
                f"Some students have nothing under {quoted(results.student_column)}, and were left "
                "out. Choose "
                "another column, or download the file with email addresses."
            )
        if "several students have this name" in reasons:
            self.reading.warn(
                "Namesakes were left out. Add a column of ids or email addresses to tell them apart."
            )
        if len({normalize("NFKC", own).casefold().rstrip(".") for own in results.people}) < len(
            results.people
        ):
            self.reading.warn(
                "Two students are spelt almost alike, and count as two. If they are one, declare "
                "their ids one student."
            )
