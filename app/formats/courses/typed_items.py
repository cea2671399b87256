"""Items as a teacher types them.

# Fractions
Compare fractions
Add fractions <- Compare fractions; Common denominators
"""

from collections import defaultdict
from collections.abc import Mapping

from app.formats.courses.outline import ItemNames, Outline, OutlineItem, check_item_count, loosely
from app.formats.errors import FormatError


def read_typed_items(text: str, *, onto: Mapping[str, str]) -> Outline:
    """The items of `onto`, given as id and title, then the new ones. A line may name one by either."""
    titles: dict[str, str | None] = dict(onto)
    ids = {loosely(title): key for key, title in titles.items() if title} | {loosely(k): k for k in titles}
    chapters: dict[str, str | None] = {}
    chapter, cells = None, defaultdict(list)
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("#"):
            chapter = line.lstrip("# ") or None
        elif line:
            typed, arrow, cell = (part.strip() for part in line.replace("←", "<-").partition("<-"))
            if not typed:
                raise FormatError(f"Row {number} has prerequisites but no item.")
            key = typed if typed in titles else ids.setdefault(loosely(typed), typed)
            titles.setdefault(key, None)
            chapters[key] = chapter or chapters.get(key)
            if arrow:
                cells[key].append((number, cell))
    if not chapters:
        raise FormatError("Type at least one item.")
    check_item_count(len(titles))
    names = ItemNames(titles.items())
    needs = {
        key: tuple(dict.fromkeys(found for row, cell in own for found in names.in_cell(cell, row=row)))
        for key, own in cells.items()
    }
    items = (OutlineItem(key, prerequisites=needs.get(key), chapter=chapters.get(key)) for key in titles)
    return Outline("typed", tuple(items))
