"""Suggested items for the questions that wait for a mapping."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.courses.questions import StoredQuestion, stored_questions
from app.courses.schemas import WaitingQuestion
from app.courses.setup.bank import Bank, is_position, read_bank
from app.courses.setup.schemas import QuestionSuggestions, SuggestedItem, SuggestionPage
from app.formats.courses.sentence_model import load_sentence_model
from app.formats.courses.suggestions import Embed, Example, Labels, Wording, suggest
from app.formats.errors import FormatError
from app.kit.paging import EVERYTHING, Page
from app.settings import Settings


def suggest_items(
    connection: Connection,
    compiled: CompiledCourse,
    waiting: Iterable[WaitingQuestion],
    *,
    page: Page = EVERYTHING,
) -> SuggestionPage:
    """The `waiting` questions, each with the items that its labels or wording point to. It stores nothing."""
    later = sorted((q for q in waiting if q.question > (page.after or "")), key=lambda q: q.question)
    shown = later[: page.limit]
    if not shown:
        return SuggestionPage(questions=[], next=None, notes=[])
    titles, known = compiled.titles, stored_questions(connection, compiled.course.pk)
    labels, entries = Labels(titles), read_bank(connection, compiled.course.pk)
    bank = Bank(entries, labels)
    examples: list[Example] = [
        (_wording(key, known, bank), items) for key, items in compiled.questions.items()
    ]
    examples += [(wording, labels.items(wording.labels)) for wording in map(bank.wording, entries)]
    wordings = [_wording(entry.question, known, bank) for entry in shown]
    embed, notes = _sentence_model()
    listed = [
        QuestionSuggestions(
            **entry.model_dump(),
            labels=list(wording.labels),
            suggested=[
                SuggestedItem(item=k, title=compiled.items[k].title, similarity=found[k]) for k in found
            ],
            by_label=bool(labels.items(wording.labels)),
        )
        for entry, wording, found in zip(
            shown, wordings, suggest(wordings, titles=titles, examples=examples, embed=embed), strict=True
        )
    ]
    return SuggestionPage(questions=listed, next=shown[-1].question if shown != later else None, notes=notes)


def _wording(question_id: str, known: Mapping[str, StoredQuestion], bank: Bank) -> Wording:
    question = known[question_id]
    # A form's question id is its title, but an address or a number says nothing of its question.
    title = "" if "://" in question_id or is_position(question_id) else question_id
    from_bank = bank.find(question_id, question.text) or Wording(title)
    return Wording(question.text or from_bank.text, question.labels or from_bank.labels)


def _sentence_model() -> tuple[Embed | None, list[str]]:
    """A model that cannot be loaded must not keep a teacher from mapping, so it gives only a note."""
    folder = Settings().sentence_model
    try:
        return load_sentence_model(folder).embed if folder else None, []
    except FormatError as error:
        return None, [f"These suggestions are made without the sentence model. {error}"]
