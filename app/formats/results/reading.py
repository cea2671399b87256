"""The steps that every reader of results takes: who, when, out of how much, and what to ask."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple
from unicodedata import normalize

from app.formats.errors import Choice, FormatError, Need, OptionsNeeded, quoted
from app.formats.results import names
from app.formats.results.model import MAX_ANSWERS, Answer, CourseNames, Options, Results
from app.formats.sheets.dates import UnreadableDate, find_zone, read_dates
from app.formats.sheets.grid import Grid, data_rows, find_column, parse_number

NO_MARK = "no mark"
NOT_A_MARK = "not a number"
WORTH_NOTHING = "the question is worth 0 points"

number = functools.lru_cache(maxsize=4096)(parse_number)


class Moment(NamedTuple):
    at: datetime | None
    written: str  # the same for every spelling of a date, and under every time zone option


Moments = dict[str, Moment]


class Attempt(NamedTuple):
    row: int
    student: str
    at: datetime | None
    key: str


class Reading:
    """One table on its way to results.

    A step that lacks an option notes the need and carries on, so that `settle` can ask for
    everything at once.
    """

    def __init__(self, name: str, grid: Grid, header: int, options: Options, course: CourseNames) -> None:
        self.header = grid[header]
        self.rows = list(data_rows(grid, header))
        self.options = options
        self.course = course
        self.results = Results(name)
        self.needs: dict[str, Need] = {}
        self.skip = self.results.skip
        self.question = functools.cache(lambda name: names.question_id(name, options.quiz))
        self._student = functools.cache(names.student_id)
        self.student_columns: list[int] = []
        self._ranks: Counter[tuple[str | None, ...]] = Counter()
        self._above_maximum: dict[str, int] = {}
        # Exports pasted under one another repeat their header.
        self.drop_rows(lambda row: "repeats the header" if row == self.header else None)

    def drop_rows(self, reason_for: Callable[[list[str]], str | None]) -> None:
        kept = []
        for entry in self.rows:
            if reason := reason_for(entry[1]):
                self.skip(entry[0], reason)
            else:
                kept.append(entry)
        self.rows = kept

    def take_rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows, for the last time: each gives up its memory to the answers made from it."""
        self.rows.reverse()
        while self.rows:
            yield self.rows.pop()

    def column(self, *titles: str) -> int | None:
        return find_column(self.header, *titles)

    def required_column(self, *titles: str) -> int:
        column = self.column(*titles)
        if column is None:
            raise FormatError(f'The column "{titles[0]}" is missing. Download the file again.')
        return column

    def sample(self, column: int) -> list[str]:
        """What a column holds near the top."""
        return [row[column] for _, row in self.rows[:200] if row[column] not in ("", "-")]

    def ask(self, need: Need) -> None:
        self.needs.setdefault(need.option, need)

    def settle(self) -> None:
        if self.needs:
            raise OptionsNeeded(*self.needs.values())

    def require_quiz(self) -> None:
        if not self.options.quiz:
            prompt = (
                "The file names its questions only by position or title. "
                "Which quiz is it? Give it a short name, and use that name whenever you import it."
            )
            self.ask(Need("quiz", "text", prompt))

    def choose_students(self, default: int | None, *, among: Iterable[int]) -> None:
        """Settle the column that names students. The option may join several, as in "First+Last"."""
        wanted = self.options.student_column
        found = [default]
        if wanted:
            whole = self.header.index(wanted) if wanted in self.header else self.column(wanted)
            found = [self.column(part) for part in wanted.split("+")] if whole is None else [whole]
        self.student_columns = [column for column in found if column is not None]
        self.results.student_column = "+".join(self.header[column] for column in self.student_columns)
        if None not in found:
            return
        titles = [self.header[column] for column in among if self.header[column]][:50]
        if not titles:
            raise FormatError("No column says which student a row belongs to. Add one named Student.")
        first, last = self.column("first name"), self.column("last name", "surname")
        if first is not None and last is not None:
            titles.append(f"{self.header[first]}+{self.header[last]}")
        prompt = f"There is no column {quoted(wanted)}. " if wanted else ""
        prompt += "Which column tells the students apart? Rows that agree in it count as one student."
        self.ask(Need("student_column", "choice", prompt, tuple(Choice(title, title) for title in titles)))

    def moments(self, column: int, *, zone: tzinfo | None = None) -> Moments:
        """The time that each cell of a column spells. `zone` is the format's own, if it has one."""
        texts = (row[column] for _, row in self.rows)
        try:
            return self.read_moments(texts, zone=zone)
        except UnreadableDate as error:
            line = next(line for line, row in self.rows if row[column] == error.text)
            raise FormatError(f"Row {line}, column {quoted(self.header[column])}: {error}") from None

    def read_moments(self, texts: Iterable[str], *, zone: tzinfo | None = None) -> Moments:
        options = self.options
        zone = zone or (find_zone(options.timezone) if options.timezone else None)
        present = [text for text in dict.fromkeys(texts) if text.lstrip("'") not in ("", "-", ".")]
        try:
            dates = read_dates(present, order=options.date_order, language=options.language)
        except OptionsNeeded as asked:
            self.ask(asked.needs[0])
            # Whether a date has a zone does not depend on the answer, so any will do to find out.
            need = asked.needs[0]
            trial = {"order": options.date_order, "language": options.language}
            trial["order" if need.option == "date_order" else "language"] = need.choices[0].value
            dates = read_dates(present, **trial)
        if zone is None and (local := next((text for text in dates if not dates[text].tzinfo), None)):
            prompt = f"Times such as {quoted(local)} do not say their time zone. Which is it?"
            self.ask(Need("timezone", "timezone", prompt))
        moments = {}
        for text, date in dates.items():
            at = (date if date.tzinfo else date.replace(tzinfo=zone or UTC)).astimezone(UTC)
            moments[text] = Moment(at, (at if date.tzinfo else date).isoformat())
        return moments

    def attempt(self, line: int, row: list[str], moment: Moment | None, *same: str | None) -> Attempt | None:
        """The attempt that a row records, or None once the row is skipped.

        Rows that agree in student, time and `same` are told apart by their order.
        """
        if moment is None:
            self.skip(line, "no date")
            return None
        columns = self.student_columns
        student = self._student(row[columns[0]] if len(columns) == 1 else " ".join(row[c] for c in columns))
        if not student:
            self.skip(line, "no student id")
            return None
        first = f"{moment.written}#1"
        group = (student, first, *same)
        self._ranks[group] = rank = self._ranks.get(group, 0) + 1
        return Attempt(line, student, moment.at, first if rank == 1 else f"{moment.written}#{rank}")

    def given_maximum(self, name: str) -> float | None:
        given = self.options.max_points
        return given.get(self.question(name), given.get(name)) if isinstance(given, Mapping) else given

    def ask_maxima(self, best: Mapping[str, float], labels: Mapping[str, str] | None = None) -> None:
        """Ask for the maximum of each question in `best`, which holds the best marks seen."""
        if best:
            prompt = (
                f"The file does not say what {names.listed(best)} can earn. What is the maximum of each? "
                "The best mark in the file is only a guess at it."
            )
            choices = tuple(Choice(name, (labels or {}).get(name, name)[:200]) for name in best)
            self.ask(Need("max_points", "points", prompt, choices, suggestion=dict(best)))

    def add(
        self,
        attempt: Attempt,
        question: str | None,
        points: float | str,
        maximum: float,
        *,
        item: str | None = None,
    ) -> None:
        """Record a mark, given as a number or as the cell that should hold one."""
        name = question or item or ""
        if maximum <= 0:
            return self.skip(attempt.row, WORTH_NOTHING, name)
        value = number(points) if isinstance(points, str) else points
        if value is None:
            return self.skip(attempt.row, NOT_A_MARK if str(points).strip("'-") else NO_MARK, name)
        if value > maximum:
            self._above_maximum.setdefault(name, attempt.row)
        answers = self.results.answers
        if len(answers) == MAX_ANSWERS:
            raise FormatError(f"The file has more than {MAX_ANSWERS:,} answers. Split it into parts.")
        score = 0.0 if value <= 0 else 1.0 if value >= maximum else value / maximum
        return answers.append(
            Answer(attempt.row, attempt.student, question, item, score, attempt.at, attempt.key)
        )

    def finish(self) -> Results:
        if over := self._above_maximum:
            self.results.warnings.append(
                f"Marks on {names.listed(over)} exceed the maximum, first in row {min(over.values())}. "
                "They count as full marks: check that the maximum is right."
            )
        spellings: dict[str, Answer] = {}
        for answer in {answer.student: answer for answer in self.results.answers}.values():
            other = spellings.setdefault(normalize("NFKC", answer.student).casefold().rstrip("."), answer)
            if other is not answer:
                self.results.warnings.append(
                    f"The students in rows {other.row} and {answer.row} are spelt almost alike, and count "
                    "as two. If they are one, declare their ids one student."
                )
                break
        self.results.skipped.sort(key=lambda skip: skip.row)
        return self.results
