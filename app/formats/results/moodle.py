"""Moodle's quiz reports: Grades for the marks, Responses for the wording of the questions.

Headers are translated, so columns are known by their shape. The total reads "Grade/10.00" and follows
status, start, finish and duration; a question reads "Q. 1 /2.50".
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from app.formats.errors import FormatError, Need, OptionsNeeded, quoted
from app.formats.results.model import question_id
from app.formats.results.reading import Part, Reading, matching
from app.formats.sheets.cells import is_blank, number
from app.formats.sheets.grid import Source, find_column, header_key
from app.formats.sheets.sheet import Kind, read_sheet

_AMOUNT = r"\d+(?:[.,٫](\d+))?"
_QUESTION = rf"(?:\D{{0,20}}(\d{{1,4}})\D{{0,2}}|.{{1,40}})\s/\s?({_AMOUNT})"
_TOTAL = rf"\D{{0,40}}[^\d\s]/({_AMOUNT})"
_RESPONSE = r"(\D{1,40}?)\s?(\d{1,4})|(question|response|right answer)\s(.{1,20})"
_YEAR = re.compile(r"\d{4}|\d[/.-]\d+[/.-]\d")
_QUESTION_WORDS = {
    *("question", "frage", "pregunta", "questao", "pergunta", "domanda", "vraag", "pytanie"),
    *("otazka", "fraga", "spørsmal", "spørgsmal", "kysymys", "soru", "вопрос", "問題", "cauhoi"),
}
_TAKE_GRADES = (
    'In the quiz, open Results > Grades, set "Marks for each question" to Yes, and download that table.'
)
_MORE_PLACES = (
    'In the quiz\'s settings, under Appearance, set "Decimal places in marks for questions" to 4, '
    "and download again."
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
    named = matching("duration|time taken", header) and matching("state|status", header)
    return bool(named) or any(all(_YEAR.search(row[at]) for at in columns) for row in below)


def propose(reading: Reading) -> None:
    sheet = reading.sheet
    questions = matching(_QUESTION, sheet.header)
    if not questions and not sheet.having("mark"):
        if _response_columns(sheet.header):
            raise FormatError(
                f"This is Moodle's Responses report, which has no marks for each question. {_TAKE_GRADES} "
                "To take the wording of the questions from this one, upload it as the question map."
            )
        zero = (
            ""
            if matching(_TOTAL, sheet.header)
            else "Under Questions, set the quiz's Maximum grade above 0. "
        )
        raise FormatError(f"This Moodle report has no marks for each question. {zero}{_TAKE_GRADES}")
    positions = _positions([match[1] or "" for match in questions.values()])
    if any(
        position != int(match[1] or 0) for position, match in zip(positions, questions.values(), strict=True)
    ):
        reading.warn(
            "The quiz has question numbers of its own. Q1, Q2 and so on count its questions in order."
        )
    for position, (at, match) in zip(positions, questions.items(), strict=True):
        sheet.propose(at, "mark")
        sheet.columns[at].question, sheet.columns[at].maximum = f"Q{position}", number(match[2])
    start, finish = _time_columns(sheet.header) or (0, 0)
    sheet.propose(start, "started")
    sheet.propose(finish, "date")

    def unfinished(row: list[str]) -> str | None:
        if not is_blank(row[finish]):
            return None
        return "not an attempt" if is_blank(row[start]) else "the attempt is not finished"

    sheet.set_aside(unfinished)


def _positions(numbers: list[str]) -> list[int]:
    """A teacher may number questions 2.1 or Bonus, at any time. Their order is what stays."""
    plain = all(map(str.isdecimal, numbers)) and len(set(map(int, numbers))) == len(numbers)
    return list(map(int, numbers)) if plain else list(range(1, len(numbers) + 1))


def amend(reading: Reading, parts: list[Part]) -> None:
    """Moodle scales every mark to the quiz's maximum grade, and then rounds it."""
    sheet = reading.sheet
    headings = matching(_QUESTION, sheet.header)
    own = {int(part.name[1:]): part for part in parts if part.at in headings and part.name[1:].isdigit()}
    parts.sort(key=lambda part: (len(part.name), part.name))
    least = min((part.maximum for part in own.values() if part.maximum), default=1)
    last_digit = min((10.0 ** -len(match[3] or "") for match in headings.values()), default=0)
    for part in own.values():
        part.unit, part.last_digit = least, last_digit
    if last_digit > 0.2 * least and not _adds_up(reading, list(own.values())):
        raise FormatError(
            f"Moodle has rounded these marks too far to tell right from partly right. {_MORE_PLACES}"
        )
    if last_digit > 0.05 * least:
        reading.warn(
            f"Moodle has rounded these marks, so part marks may be out by {last_digit / 2:g}. {_MORE_PLACES}"
        )
    for position in _random_positions(reading, set(own)):
        own[position].left_out = "a random question"


def _adds_up(reading: Reading, parts: list[Part]) -> bool:
    """Whether every total is the sum of its marks, which it seldom is once they are rounded."""
    for at, match in list(matching(_TOTAL, reading.sheet.header).items())[:1]:
        sums = [(number(match[1]), [part.maximum for part in parts])]
        sums += [(number(row[at]), [number(row[part.at]) for part in parts]) for _, row in reading.sheet.rows]
        return all(total is None or abs(total - sum(filter(None, marks))) < 1e-6 for total, marks in sums)
    return False


def read_question_texts(source: Source, *, quiz: str | None = None) -> QuestionTexts | None:
    """The questions of a Responses report, under the ids that the Grades report gives them.

    None if the file is not a Responses report.
    """
    tests = {"moodle": lambda header, _: _time_columns(header) and _response_columns(header)}
    try:
        with read_sheet(source, Kind({}, any, tests, of_people=False)) as sheet:
            if not sheet.format:
                return None
    except OptionsNeeded:  # it has several tabs, and a report has one
        return None
    texts, random = {}, []
    groups = _response_columns(sheet.header)
    for position, columns in sorted(zip(_positions(list(groups)), groups.values(), strict=True)):
        named = [at for at, word in columns if word in _QUESTION_WORDS]
        # A position has up to three columns: question, response and right answer.
        at = named[0] if named else columns[0][0]
        seen = Counter(_stem(row[at]) for _, row in sheet.rows if not is_blank(row[at]))
        if seen and (named or len(columns) >= 3):
            texts[question := question_id(f"Q{position}", quiz)] = seen.most_common(1)[0][0]
            # A calculated question looks just like a pool that differs only in numbers, so it is named too.
            random += [question] if len(seen) > 1 else []
    if not texts:
        raise FormatError(
            'This Responses report has no question text. Tick "question text" above the table, '
            "show the report again and download it."
        )
    return QuestionTexts(texts, tuple(random))


def _stem(summary: str) -> str:
    """A question without its choices or things to match, which Moodle shuffles for each student."""
    stem = re.split(r"\n[:;]|\s\{[^{}]*\} -> \{|; \[\[\d+\]\] -> \{", summary)[0]
    if stem == summary and ";" in summary.rpartition(": ")[2]:
        stem = summary.rpartition(": ")[0] or summary
    return " ".join(stem.split())


def _time_columns(header: list[str]) -> tuple[int, int] | None:
    total = next(iter(matching(_TOTAL, header)), 0)
    start, finish = find_column(header, "started", "started on"), find_column(header, "completed")
    if start is not None and finish is not None and matching("state|status", header):
        return start, finish
    return (total - 3, total - 2) if total >= 5 else None


def _response_columns(header: list[str]) -> dict[str, list[tuple[int, str]]]:
    columns = defaultdict(list)
    for at, match in matching(_RESPONSE, header).items():
        if "/" not in match[0]:
            columns[match[2] or match[4]].append((at, header_key(match[1] or match[3])))
    return columns


def _random_positions(reading: Reading, positions: set[int]) -> set[int]:
    """The report cannot show which positions hold random questions, so only the sender can say."""
    answer = (reading.options.random_questions or "").casefold()
    if answer == "ask" or (not answer and (reading.sheet.needs or not reading.options.quiz)):
        prompt = (
            "Does the quiz draw random questions? Then a position is not the same "
            'question for every student. Answer "no", or list the positions to leave out, such as 3, 7-9.'
        )
        reading.sheet.ask(Need("random_questions", "text", prompt))
    elif not answer:
        reading.warn(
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
