"""The exports that are known, each as a description of its columns. The most particular come first."""

import re
from collections import defaultdict
from datetime import UTC

from app.formats.errors import Choice, Need, listed, quoted
from app.formats.results import canvas, moodle
from app.formats.results.reading import Export, Part, Reading, matching
from app.formats.sheets.cells import DATE, number
from app.formats.sheets.grid import Grid, header_key

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,9})?"
_KC_MODEL = r"KC \((.+)\)"
_FORMS_POINTS = r"(?:points|punkte|puntos|pontos|punti|punten|poäng|point)\s[-–]\s(?P<q>.+)"
_FORMS_MARK = re.compile(r"(--|-?[\d.,]{1,20}) ?/ ?[\d.,]{1,20}")


def datashop_columns(top: Grid) -> list[int] | None:
    """An export has a row for each answer, and some twenty columns that we never read."""
    export = EXPORTS["datashop-step"]
    header = next((row for row in top if export.matches(row, []) and matching("anon student id", row)), None)
    patterns = (*export.columns, *export.students, _KC_MODEL)
    return sorted(matching("|".join(patterns), header)) if header else None


def _datashop_skills(reading: Reading) -> None:
    models = {match[1]: at for at, match in matching(_KC_MODEL, reading.sheet.header).items()}
    if wanted := reading.options.kc_model:
        chosen = [wanted] if wanted in models else [n for n in models if header_key(n) == header_key(wanted)]
    else:
        chosen = [name for name in models if header_key(name) not in ("singlekc", "uniquestep")]
    if len(chosen) == 1:
        reading.sheet.propose_one([models[chosen[0]]], "item")
    elif (chosen or (wanted and models)) and not reading.sheet.having("item"):
        prompt = f"There is no skill model {quoted(wanted)}. " if wanted else ""
        prompt += "Which skill model says what each step tests?"
        reading.sheet.ask(Need("kc_model", "choice", prompt, tuple(Choice(name, name) for name in models)))


def _google_scores(header: list[str], below: list[list[str]]) -> dict[int, str]:
    """Each title T has "T", "T [Score]" and "T [Feedback]". In another language the score is still second."""
    titles = {at: match[1].strip() for at, match in matching(r"(.*)\[[^\[]+\]", header).items()}
    if scores := {at: titles[at] for at in matching(r".*\[score\]", header) if titles[at] in header}:
        return scores
    scores = {at: title for at, title in titles.items() if header[at - 1] == title == titles.get(at + 1)}
    return scores if any(_FORMS_MARK.fullmatch(row[at]) for at in scores for row in below) else {}


def _google_columns(reading: Reading) -> None:
    sheet = reading.sheet
    for at, title in _google_scores(sheet.header, [row for _, row in sheet.rows[:200]]).items():
        sheet.propose(at, "mark")
        sheet.columns[at].question = title
    sheet.propose_one([0], "date")


def _microsoft_times(reading: Reading) -> None:
    """In any language, the start and the end follow the response's number."""
    sheet = reading.sheet
    for at, role in ((2, "date"), (1, "started")):
        if at < len(sheet.header) and any(map(DATE.match, sheet.sample(at))):
            sheet.propose_one([at], role)


def _brightspace_choices(reading: Reading) -> None:
    """A question with choices has a row for each, which repeats its score."""
    sheet = reading.sheet
    same = list(matching("username|org defined id|attempt #|section #|q #", sheet.header))
    score = sheet.first("mark") or 0
    ranked = sorted(sheet.rows, key=lambda entry: (number(entry[1][score]) or 0, -entry[0]))
    kept = {id(row) for row in {tuple(row[at] for at in same): row for _, row in ranked}.values()}
    sheet.set_aside(lambda row: None if id(row) in kept else "another choice of the same question")


def _kahoot_polls(reading: Reading) -> None:
    at = min(matching("question number", reading.sheet.header))
    poll = re.compile("poll|survey|cloud|brainstorm|slide|open.ended|scale", re.IGNORECASE)
    reading.sheet.set_aside(lambda row: "it has no right answer" if poll.search(row[at]) else None)


def _zipgrade_versions(reading: Reading, parts: list[Part]) -> None:
    if len(versions := reading.tally(*reading.sheet.having("quiz"))) > 1:
        reading.warn(
            f"The quiz has the key versions {listed(sorted(cells[0] for cells in versions))}. A "
            "position may be "
            "another question in each, so each version has questions of its own to map."
        )


def _name_by_wording(reading: Reading, parts: list[Part]) -> None:
    """Where students met the questions in different orders, or different ones, a position names none."""
    texts: defaultdict[object, set[str]] = defaultdict(set)
    for part in (part for part in parts if "text" in part.companions):
        for text, *name in reading.tally(*part.companions["text"][:1], *part.companions.get("question", ())):
            texts[part.name, *name] |= {text} - {""}
    if any(len(seen) > 1 for seen in texts.values()):
        reading.warn(
            "Students got different questions in one position, so questions are named by their wording."
        )
        for part in (part for part in parts if "text" in part.companions):
            part.companions["question"] = part.companions["text"]


EXPORTS = {
    "datashop-step": Export(
        signs=("step name", "(correct )?first attempt"),
        columns={
            "problem hierarchy|problem name|step name": "question",
            "first transaction time": "date",
            "(correct )?first attempt": "mark",
        },
        students=("anon student id",),
        has_question_ids=True,
        bare_attempts=True,
        maximum=1,
        words={"hint": 0},
        propose=_datashop_skills,
    ),
    "canvas-new-quizzes": Export(
        signs=("item id", "earned points"),
        columns={"(?P<q>)item id": "question", "(?P<q>)earned points": "mark", "submitted": "date"},
        students=("id",),
        has_question_ids=True,
        bare_attempts=True,
        zone=UTC,
        amend=canvas.amend_new_quizzes,
    ),
    "google-forms": Export(
        test=_google_scores,
        columns={"timestamp": "date"},
        students=("username",),
        bare_attempts=True,
        propose=_google_columns,
    ),
    "canvas-classic": Export(
        test=canvas.is_classic,
        columns={"submitted": "date"},
        students=("id",),
        has_question_ids=True,
        bare_attempts=True,
        propose=canvas.propose_classic,
        amend=canvas.amend_classic,
    ),
    "moodle-grades": Export(
        test=moodle.is_report,
        students=("username", "id number"),
        bare_attempts=True,
        propose=moodle.propose,
        amend=moodle.amend,
    ),
    "microsoft-forms": Export(
        signs=("id|(start|completion) time", _FORMS_POINTS),
        columns={"start time": "started", "completion time": "date", _FORMS_POINTS: "mark"},
        propose=_microsoft_times,
    ),
    "blackboard-test": Export(
        signs=(r"possible points \d*", r"auto score \d*"),
        columns={
            "question id": "question",
            r"question( (?P<q>\d+))?": "text",
            r"possible points( (?P<q>\d+))?": "maximum",
            r"auto score( (?P<q>\d+))?": "mark",
            r"manual score( (?P<q>\d+))?": "override",
        },
        students=("username",),
        numbers_questions=True,
        amend=_name_by_wording,
    ),
    "blackboard-grade-center": Export(
        signs=("username", r".+\[total pts:.*"),
        columns={rf"(?!(weighted )?total \[)(?P<q>.+?) \[total pts: (?P<max>{_AMOUNT})[^\]]*\].*": "mark"},
        students=("username",),
    ),
    "brightspace": Export(
        signs=("attempt #", "q #", "score", "out of"),
        columns={
            "attempt #": "attempt",
            "attempt end": "date",
            "q #": "question",
            "q text": "text",
            "score": "mark",
            "out of": "maximum",
        },
        students=("username", "org defined id"),
        numbers_questions=True,
        propose=_brightspace_choices,
        amend=_name_by_wording,
    ),
    "gradescope": Export(
        signs=("sid", rf"\d.*\({_AMOUNT} pts\)"),
        columns={"submission time": "date", rf"(?P<q>\d.*?) \((?P<max>{_AMOUNT}) pts\)": "mark"},
        students=("email", "sid"),
    ),
    "gradescope-gradebook": Export(
        signs=("sid", ".+ - max points"),
        columns={"(?P<q>.+?) - max points": "maximum", "(?P<q>.+?) - submission time": "date"},
        students=("email", "sid"),
        propose=lambda reading: reading.propose_marks_beside("maximum"),
    ),
    "zipgrade": Export(
        signs=(r"pri key \d+", r"points \d+"),
        columns={"quiz created": "date", "key version": "quiz", r"points (?P<q>\d+)": "mark"},
        students=("student id", "custom id", "external id"),
        numbers_questions=True,
        amend=_zipgrade_versions,
    ),
    "kahoot": Export(
        signs=("question number", "player", "correct"),
        columns={"question number": "question", "question": "text", "correct": "mark"},
        students=("player identifier", "player"),
        numbers_questions=True,
        maximum=1,
        propose=_kahoot_polls,
        amend=_name_by_wording,
    ),
}
