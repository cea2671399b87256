"""Items as a teacher types them.

# Fractions
Compare fractions
Add fractions <- Compare fractions; Common denominators
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from app.courses.schemas import ItemDocument
from app.errors import Invalid
from app.formats.courses.outline import ItemNames, check_item_count, loosely


def typed_course_file(text: str, *, onto: Iterable[ItemDocument] = ()) -> bytes:
    """The items of `onto` and the typed ones, as JSON. A line may name one of `onto` by its id or title."""
    items: dict[str, dict[str, Any]] = {item.id: item.model_dump(exclude_unset=True) for item in onto}
    ids = {loosely(item["title"]): key for key, item in items.items() if item.get("title")}
    ids |= {loosely(key): key for key in items}
    chapter, typed, needs = "", False, defaultdict(list)
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("#"):
            chapter = line.lstrip("# ")
        elif line:
            name, arrow, cell = (part.strip() for part in line.replace("←", "<-").partition("<-"))
            if not name:
                raise Invalid(f"Row {number} has prerequisites but no item.")
            key, typed = name if name in items else ids.setdefault(loosely(name), name), True
            items.setdefault(key, {"id": key}).update({"chapter": chapter} if chapter else {})
            if arrow:
                needs[key].append((number, cell))
    if not typed:
        raise Invalid("Type at least one item.")
    check_item_count(len(items))
    names = ItemNames((key, item.get("title")) for key, item in items.items())
    for key, cells in needs.items():
        named = list(dict.fromkeys(found for row, cell in cells for found in names.in_cell(cell, row=row)))
        if set(named) != set(items[key].get("prerequisites", ())):
            items[key].pop("table", None)  # An expert's table is for the prerequisites that it was made with.
            items[key]["prerequisites"] = named
    return orjson.dumps({"items": list(items.values())})
