"""Moodle XML, in which a question bank is exported: https://docs.moodle.org/en/Moodle_XML_format."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Comment, Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from app.formats.courses.outline import Outline, OutlineItem, check_item_count
from app.formats.courses.suggestions import Labels, label_key
from app.formats.errors import FormatError
from app.formats.html import plain_text

MAX_QUESTIONS = 20_000
ItemsFrom = Literal["tags", "categories"]

_NOT_QUESTIONS = ("category", "description", "random")
_MAX_CHARACTERS = 1000
# A byte order mark and the zero bytes of UTF-16 may stand before the bracket.
_XML_START = re.compile(
    rb"[\xef\xbb\xbf\xff\xfe\0\s]*<\0?(\?\0?x|q\0?u|!\0?-|!\0?D\0?O\0?C\0?T\0?Y\0?P\0?E\0? \0?q)"
)
# An embedded answer, such as {1:NUMERICAL:=5:0}, or a gap, such as [[1]]. Moodle's reports show a blank.
_CLOZE_GAP = re.compile(r"\{\d*:[A-Z_]+:(?:\\.|[^\\}]){0,2000}\}|\[\[\d+\]\]")


class BankQuestion(NamedTuple):
    id: str | None  # Moodle's own number, which its feed and web services also use
    name: str
    type: str
    text: str
    category: Sequence[str]  # from the outermost inwards
    tags: Sequence[str]
    idnumber: str | None = None


def is_xml(data: bytes) -> bool:
    return _XML_START.match(data) is not None


def read_moodle_xml(data: bytes) -> list[BankQuestion]:
    """The questions that can be answered, in the file's order."""
    found: list[BankQuestion] = []
    category: tuple[str, ...] = ()
    number = None
    for element in _parse(data):
        if element.tag is Comment:  # type: ignore[comparison-overlap]
            number = re.fullmatch(r"\s*question: (\d{1,18})\s*", element.text or "") or number
        elif element.tag == "question":
            if element.get("type") == "category":
                category = _category(_line(element, "category/text"))
            elif element.get("type") not in _NOT_QUESTIONS:
                found.append(_question(element, number and number[1], category))
            number = None
        if len(found) > MAX_QUESTIONS:
            raise FormatError(f"A question bank may hold at most {MAX_QUESTIONS:,} questions.")
    if not found:
        raise FormatError("The Moodle XML file holds no questions.")
    return found


def bank_outline(
    bank: Sequence[BankQuestion], *, onto: Mapping[str, str], items_from: ItemsFrom | None = None
) -> Outline:
    """The items of `onto`, given as id and title, and one for each tag or category that names none."""
    tagged = sum(bool(question.tags) for question in bank)
    chosen = items_from or ("tags" if 2 * tagged > len(bank) else "categories")
    known = Labels(onto)
    spellings: dict[str, str] = {}
    chapters: dict[str, Counter[str]] = defaultdict(Counter)
    for question in bank:
        path = question.category
        own, above = (question.tags, path[-1:]) if chosen == "tags" else (path[-1:], path[-2:-1])
        for label in own:
            if not known.items([label]):
                chapters[spellings.setdefault(label_key(label), label)].update(above)
    if not (chapters or onto):
        raise FormatError(
            f"The bank's questions have no {chosen} to make items of. Export it again with "
            '"Write category to file" ticked, or tag its questions.'
        )
    check_item_count(len(chapters) + len(onto))
    new = [
        OutlineItem(label, chapter=max(seen, key=seen.__getitem__, default=None))
        for label, seen in chapters.items()
    ]
    other = "categories" if chosen == "tags" else "tags"
    note = f"The items are the bank's {chosen}. You can choose its {other} instead."
    notes = (note,) if tagged and not items_from and any(question.category for question in bank) else ()
    return Outline("moodle-xml", (*map(OutlineItem, onto), *new), notes=notes)


def _parse(data: bytes) -> Element:
    parser = XMLParser(target=TreeBuilder(insert_comments=True))
    try:
        parser.feed(data)
        root: Element = parser.close()
    except ParseError as error:
        raise FormatError(f"The XML is broken or cut short: {error}. Export it again.") from None
    except (DefusedXmlException, LookupError, ValueError):
        raise FormatError("The XML declares entities or an encoding that Moodle's export does not.") from None
    if root.tag != "quiz":
        raise FormatError('This is not a question bank. In Moodle, export one in "Moodle XML format".')
    return root


def _question(element: Element, number: str | None, category: tuple[str, ...]) -> BankQuestion:
    text = _CLOZE_GAP.sub("_____", element.findtext("questiontext/text", ""))
    is_plain = element.find("questiontext[@format='plain_text']") is not None
    tags = (_line(tag, "text") for tag in element.iterfind("*/tag"))
    return BankQuestion(
        id=number,
        name=_line(element, "name/text"),
        type=element.get("type", ""),
        text=(" ".join(text.split()) if is_plain else plain_text(text))[:_MAX_CHARACTERS],
        category=category,
        tags=tuple(dict.fromkeys(filter(None, tags))),
        idnumber=_line(element, "idnumber") or None,
    )


def _category(path: str) -> tuple[str, ...]:
    """Without the context and the categories that Moodle makes itself. `//` is a slash in a name."""
    names = [name.replace("//", "/").strip() for name in re.split("(?<!/)/(?!/)", path)]
    if re.fullmatch(r"\$\w+\$", names[0]):
        del names[0]
    if names[:1] == ["top"]:
        del names[0]
    return tuple(name for name in names if name and not name.startswith("Default for "))


def _line(element: Element, path: str) -> str:
    return " ".join(element.findtext(path, "").split())[:_MAX_CHARACTERS]
