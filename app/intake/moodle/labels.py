"""Competencies, categories, tags and earlier mappings, which propose the items that a question tests."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from pydantic import BaseModel
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import Connection

from app.courses.compiled import load_compiled
from app.courses.questions import Description, describe_questions, stored_questions
from app.courses.setup.bank import Bank, add_to_bank, read_bank
from app.evidence.history import claims_by_student
from app.evidence.identity import group_by_answer
from app.formats.courses.moodle_xml import BankQuestion, read_moodle_xml
from app.formats.courses.suggestions import Labels
from app.intake.moodle.client import Moodle, Quiz, Refused
from app.kit.outbound import together
from app.kit.paging import Page
from app.students.directory import list_students

COMPETENCIES = "tool_lp_data_for_course_competencies_page"
# The export needs a category's id, which only one of the quiz editor's forms gives.
BANK_FUNCTIONS = {"core_course_get_contents", "core_get_fragment"}
_MOST_EXPORTS = 100
_SAMPLED_STUDENTS = 100


class _Competency(BaseModel):
    shortname: str
    idnumber: str = ""


class _Module(BaseModel):
    id: int
    modname: str = ""
    contextid: int = 0


class _Use(BaseModel):
    competency: _Competency
    coursemodules: list[_Module]


class _Uses(BaseModel):
    competencies: list[_Use]


class _Section(BaseModel):
    modules: list[_Module]


class _Fragment(BaseModel):
    html: str


async def read_competencies(moodle: Moodle, course: int) -> dict[int, list[str]]:
    """The names and id numbers of each activity's competencies."""
    labels: dict[int, list[str]] = defaultdict(list)
    try:
        uses = (await moodle.call(COMPETENCIES, _Uses, courseid=course)).competencies
    except Refused:  # Many sites turn competencies off.
        uses = []
    for use in uses:
        names = [html.unescape(name) for name in (use.competency.shortname, use.competency.idnumber) if name]
        for module in use.coursemodules:
            labels[module.id] += names
    return labels


async def download_banks(moodle: Moodle, course: int, quizzes: Collection[Quiz]) -> list[BankQuestion]:
    """The questions in the course's shared banks, and in the own banks of `quizzes`."""
    sections = await moodle.call("core_course_get_contents", list[_Section], courseid=course)
    modules = [module for section in sections for module in section.modules]
    own = [module for module in modules if module.id in {quiz.coursemodule for quiz in quizzes}]
    banks = [*own, *(module for module in modules if module.modname == "qbank")] if own else []
    listed = await together(_top_categories(moodle, own[0], bank) for bank in banks)
    questions = []
    for category, context in sorted({pair for pairs in listed for pair in pairs})[:_MOST_EXPORTS]:
        path = f"{context}/question/export/{category}/xml/withcategories/withcontexts/questions.xml"
        questions += read_moodle_xml(await moodle.download(path))
    return questions


async def _top_categories(moodle: Moodle, quiz: _Module, bank: _Module) -> list[tuple[str, str]]:
    """Those with questions in or below them, since Moodle refuses to export an empty one."""
    values = {"addonpage": 0, "returnurl": "/", "quizcmid": quiz.id, "bankcmid": bank.id}
    form = await moodle.call(
        "core_get_fragment",
        _Fragment,
        component="mod_quiz",
        callback="add_random_question_form",
        contextid=quiz.contextid,
        args=[{"name": name, "value": value} for name, value in values.items()],
    )
    found, top = [], None
    # A subcategory is indented, and a category's name is followed by its number of questions.
    for option in LexborHTMLParser(form.html).css("select[name=parentcategory] option"):
        if not option.text().startswith("\xa0"):
            top = re.fullmatch(r"(\d+),(\d+)", option.attributes.get("value") or "")
        if top and re.search(r"\(\d+\)\s*$", option.text()):
            found.append((top[1], top[2]))
    return found


def mapped_elsewhere(
    connection: Connection, course_pk: int, names: Collection[str]
) -> dict[str, Sequence[str]]:
    """The items of these questions under a file's or a feed's name for them, by most matched answers."""
    mapped = load_compiled(connection, course_pk).questions
    students, _ = list_students(connection, course_pk, page=Page(limit=_SAMPLED_STUDENTS))
    votes: dict[str, Counter[Sequence[str]]] = defaultdict(Counter)
    for _, claims in claims_by_student(connection, [student.pk for student in students]):
        for answer in group_by_answer(claims, mapped):
            known_as = {claim.record.question or "" for claim in answer}
            for name in filter(names.__contains__, known_as):
                votes[name].update(tuple(mapped[other]) for other in known_as if other in mapped)
    return {name: counted.most_common(1)[0][0] for name, counted in votes.items() if counted}


def store_labels(
    connection: Connection,
    course_pk: int,
    entries: Sequence[BankQuestion],
    competencies: Mapping[str, list[str]],
    mapped_as: Mapping[str, Sequence[str]],
) -> None:
    """A teacher's earlier mapping comes first, then a question's own tags, then its quiz's competencies."""
    if entries:
        add_to_bank(connection, course_pk, entries)
    items = Labels(load_compiled(connection, course_pk).titles)
    bank, described = Bank(read_bank(connection, course_pk), items), {}
    for name, question in stored_questions(connection, course_pk, competencies).items():
        own = found.labels if (found := bank.find(name, question.text)) else ()
        # A question without labels takes the bank's, even from one that is uploaded later.
        shared = (*own, *competencies[name]) if competencies[name] and not items.items(own) else ()
        described[name] = Description(labels=mapped_as.get(name, shared))
    describe_questions(connection, course_pk, described)
