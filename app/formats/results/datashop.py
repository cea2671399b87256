"""DataShop's student-step export, and its KDD Cup variant."""

import re

from app.formats.errors import Choice, Need, quoted
from app.formats.results import names
from app.formats.results.reading import Reading
from app.formats.sheets.grid import Grid, find_column, header_key

_STUDENT = "Anon Student Id"
_TIME = "First Transaction Time"
_STEP = ("Problem Hierarchy", "Problem Name", "Step Name")
_OUTCOME = ("First Attempt", "Correct First Attempt")
_SCORES = {"correct": 1.0, "incorrect": 0.0, "hint": 0.0, "1": 1.0, "0": 0.0}
_MODEL = re.compile(r"KC ?\((.+)\)", re.IGNORECASE)
_AUTOMATIC_MODELS = {"singlekc", "uniquestep"}


def is_student_step(header: list[str], below: list[list[str]]) -> bool:
    return find_column(header, "Step Name") is not None and find_column(header, *_OUTCOME) is not None


def needed_columns(top: Grid, *, student_column: str | None) -> list[int] | None:
    """An export has a row for each answer, and some twenty columns that we never read."""
    header = next((row for row in top if is_student_step(row, [])), None)
    if header is None or student_column or find_column(header, _STUDENT) is None:
        return None
    needed = names.keys(_STUDENT, _TIME, *_STEP, *_OUTCOME)
    return [
        c for c, title in enumerate(header) if header_key(title) in needed or _MODEL.fullmatch(title.strip())
    ]


def read_student_step(reading: Reading) -> None:
    step = [reading.required_column(title) for title in _STEP]
    outcome = reading.required_column(*_OUTCOME)
    time = reading.required_column(_TIME)
    reading.choose_students(reading.column(_STUDENT), among=range(len(reading.header)))
    moments = reading.moments(time)
    skills = _skill_column(reading)
    reading.settle()

    items = reading.results.question_items
    for line, row in reading.take_rows():
        question = reading.question("|".join([row[column] for column in step]))
        score = _SCORES.get(row[outcome].casefold().rstrip(".").removesuffix(".0"))
        if score is None:
            reading.skip(line, "the first attempt is neither correct, incorrect nor a hint", question)
        elif attempt := reading.attempt(line, row, moments.get(row[time]), question):
            reading.add(attempt, question, score, 1)
            if skills is not None and row[skills] and question not in items:
                parts = (skill.strip() for skill in row[skills].split("~~"))
                items[question] = list(dict.fromkeys(filter(None, parts)))


def _skill_column(reading: Reading) -> int | None:
    models = {m[1]: column for column, title in enumerate(reading.header) if (m := _MODEL.fullmatch(title))}
    if wanted := reading.options.kc_model:
        chosen = [name for name in models if header_key(name) == header_key(wanted)]
        chosen = [wanted] if wanted in models else chosen
    else:
        chosen = [name for name in models if header_key(name) not in _AUTOMATIC_MODELS]
    if len(chosen) == 1:
        return models[chosen[0]]
    if chosen or (wanted and models):
        prompt = f"There is no skill model {quoted(wanted)}. " if wanted else ""
        prompt += "Which skill model says what each step tests?"
        reading.ask(Need("kc_model", "choice", prompt, tuple(Choice(name, name) for name in models)))
    return None
