"""Moodle's quiz reports: Grades for the marks, Responses for the wording of the questions.

Headers are translated, so columns are known by their shape. The total reads "Grade/10.00" and follows
status, start, finish and duration; a question reads "Q. 1 /2.50".
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from app.formats.errors import FormatError, Need, quoted
from app.formats.results import names
from app.formats.results.reading import Moment, Reading, number
from app.formats.sheets.grid import data_rows, find_column, find_header, header_key, read_grid

_QUESTION = re.compile(r"\D{0,20}(\d{1,4})\D{0,2}\s/\s?(\d+(?:[.,٫]\d+)?)")
_TOTAL = re.compile(r"\D{0,40}[^\d\s]/\d+(?:[.,٫]\d+)?")
_RESPONSE = re.compile(r"(\D{1,40}?)\s?(\d{1,4})")
_YEAR = re.compile(r"\d{4}|\d[/.-]\d+[/.-]\d")
_QUESTION_WORDS = names.keys(
    *("question", "frage", "pregunta", "questão", "pergunta", "domanda", "vraag", "pytanie"),
    *("otázka", "fråga", "spørsmål", "spørgsmål", "kysymys", "soru", "вопрос", "問題", "câu hỏi"),
)
_TAKE_GRADES = (
    'In the quiz, open Results > Grades, set "Marks for each question" to Yes, and download that table.'
)


@dataclass(frozen=True)
class QuestionTexts:
    """By question id: the wording that most students saw, and the positions where it varied."""

    texts: dict[str, str]
    random: tuple[str, ...]


def is_report(header: list[str], below: list[list[str]]) -> bool:
    columns = _time_columns(header)
    if columns is None:
        return False
    named = None not in (
        find_column(header, "duration", "time taken"),
        find_column(header, "state", "status"),
    )
    return named or any(all(_YEAR.search(row[column]) for column in columns) for row in below)


def read_grades(reading: Reading) -> None:
    header = reading.header
    questions = [
        (column, int(match[1]), number(match[2]) or 0.0)
        for column, title in enumerate(header)
        if (match := _QUESTION.fullmatch(title))
    ]
    if not questions:
        if _response_columns(header):
            raise FormatError(
                f"This is Moodle's Responses report, which has no marks for each question. {_TAKE_GRADES} "
                "To take the wording of the questions from this one, upload it as the question map."
            )
        raise FormatError(f"This Moodle report has no marks for each question. {_TAKE_GRADES}")
    positions = Counter(position for _, position, _ in questions)
    if len(positions) < len(questions):
        raise FormatError(f"Question {positions.most_common(1)[0][0]} has two columns. Delete one.")
    start, finish = _time_columns(header) or (0, 0)

    def unfinished(row: list[str]) -> str | None:
        if _has_time(row[finish]):
            return None
        return "the attempt is not finished" if _has_time(row[start]) else "not an attempt"

    reading.drop_rows(unfinished)
    reading.require_quiz()
    identity = range(start - 1) if start < finish else range(start + 2, len(header))
    student = _student_column(reading, identity)
    if student is not None and _is_shared(reading, student, identity):
        student = None
    reading.choose_students(student, among=identity)
    finished, started = reading.moments(finish), reading.moments(start)
    random = _random_positions(reading, set(positions))
    reading.settle()

    # Attempts that share a starting minute are ranked by their finish, however the table is sorted.
    attempts = {
        line: reading.attempt(
            line,
            row,
            Moment(finished[row[finish]].at, started.get(row[start], finished[row[finish]]).written),
        )
        for line, row in sorted(reading.rows, key=lambda entry: finished[entry[1][finish]].written)
    }
    questions.sort(key=lambda question: question[1])
    marks = [(column, reading.question(f"Q{n}"), maximum, n in random) for column, n, maximum in questions]
    for line, row in reading.rows:
        if attempt := attempts[line]:
            for column, question, maximum, is_random in marks:
                if is_random:
                    reading.skip(line, "a random question", question)
                elif row[column][:1].isalpha():
                    reading.skip(line, "not marked yet", question)
                else:
                    reading.add(attempt, question, row[column], maximum)


def read_question_texts(data: bytes, *, quiz: str | None = None) -> QuestionTexts | None:
    """The questions of a Responses report, under the ids that the Grades report gives them.

    None if the file is not a Responses report.
    """
    grid = read_grid(data)
    header = find_header(grid, lambda row: _time_columns(row) and _response_columns(row))
    if header is None:
        return None
    texts, random = {}, []
    rows = [row for _, row in data_rows(grid, header)]
    for position, columns in sorted(_response_columns(grid[header]).items()):
        named = [column for column, word in columns if word in _QUESTION_WORDS]
        # A position has up to three columns: question, response and right answer.
        if not named and len(columns) < 3:
            continue
        column = named[0] if named else columns[0][0]
        seen = Counter(_stem(row[column]) for row in rows if row[column].strip("'-"))
        if seen:
            question = names.question_id(f"Q{position}", quiz)
            texts[question] = seen.most_common(1)[0][0]
            # A calculated question changes its numbers, yet stays one question.
            if len({re.sub(r"[\d\W]+", "", text) for text in seen}) > 1:
                random.append(question)
    if not texts:
        raise FormatError(
            'This Responses report has no question text. Tick "question text" above the table, '
            "show the report again and download it."
        )
    return QuestionTexts(texts, tuple(random))


def _stem(summary: str) -> str:
    """A question without its list of choices, which Moodle shuffles for each student."""
    stem, _, choices = summary.partition("\n:")
    if not choices and ";" in summary.rpartition(": ")[2]:
        stem = summary.rpartition(": ")[0] or summary
    return " ".join(stem.split())


def _time_columns(header: list[str]) -> tuple[int, int] | None:
    total = next((column for column, title in enumerate(header) if _TOTAL.fullmatch(title)), None)
    start, finish = find_column(header, "started", "started on"), find_column(header, "completed")
    if start is not None and finish is not None and find_column(header, "state", "status") is not None:
        return start, finish
    return (total - 3, total - 2) if total is not None and total >= 5 else None


def _response_columns(header: list[str]) -> dict[int, list[tuple[int, str]]]:
    columns = defaultdict(list)
    for column, title in enumerate(header):
        if match := _RESPONSE.fullmatch(title):
            columns[int(match[2])].append((column, header_key(match[1])))
    return columns


def _has_time(cell: str) -> bool:
    return bool(cell.strip("'-"))


def _student_column(reading: Reading, identity: range) -> int | None:
    """The address, in any language, or else a column of ids. Names are never taken unasked."""
    for column in identity:
        if (cells := reading.sample(column)) and all(map(names.is_email, cells)):
            return column
    candidates = (reading.column(title) for title in (*names.EMAIL, *names.LOGIN))
    return next((column for column in candidates if column is not None and reading.sample(column)), None)


def _is_shared(reading: Reading, column: int, identity: range) -> bool:
    """A site may let accounts share an address, as brothers and sisters do a parent's."""
    accounts = {
        (row[column].casefold(), *(row[c].casefold() for c in identity))
        for _, row in reading.rows
        if names.student_id(row[column])
    }
    return len(accounts) > len({account[0] for account in accounts})


def _random_positions(reading: Reading, positions: set[int]) -> set[int]:
    """The report cannot show which positions hold random questions, so only the sender can say."""
    answer = (reading.options.random_questions or "").strip().casefold()
    if answer == "ask" or (not answer and reading.needs):
        prompt = (
            "Does the quiz draw random questions? Then a position is not the same "
            'question for every student. Answer "no", or list the positions to leave out, such as 3, 7-9.'
        )
        reading.ask(Need("random_questions", "text", prompt))
    elif not answer:
        reading.results.warnings.append(
            "Each position was taken to be one question. If the quiz draws random questions, undo this "
            "import and list their positions in `random_questions`."
        )
    if answer in ("", "ask", "no", "none", "false"):
        return set()
    random = positions if answer in ("yes", "all", "true") else _listed_positions(answer, positions)
    if random == positions:
        raise FormatError(
            "Every position is a random question, and the Grades report does not say which question a "
            "student got. Send this quiz by xAPI, or use fixed questions."
        )
    return random


def _listed_positions(answer: str, positions: set[int]) -> set[int]:
    found: set[int] = set()
    for part in re.split(r"[,;\s]+", re.sub(r"\s*-\s*", "-", answer.replace("q", "")).strip(",; ")):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        span = set(range(int(match[1]), int(match[2] or match[1]) + 1)) if match else set()
        if not span & positions:
            raise FormatError(f"`random_questions`: {quoted(part)} is not a position in this quiz.")
        found |= span & positions
    return found
