"""Items as a teacher types them, turned into the sheet that the course reader takes.

# Fractions
Compare fractions
Add fractions <- Compare fractions; Common denominators
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from app.courses.schemas import ItemDocument
from app.errors import Invalid
from app.formats.course_sheet import write_course_sheet
from app.formats.outline import OutlineItem


def typed_sheet(text: str, *, onto: Iterable[ItemDocument] = ()) -> bytes:
    """A line that names one of `onto`, by its id or title, sets that item's prerequisites."""
    items = {i.id: OutlineItem(i.id, i.title, tuple(i.prerequisites), i.chapter) for i in onto}
    ids = {name.casefold(): key for key, item in items.items() for name in (item.title or key, key)}
    chapter, typed = None, set()
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#"):
            chapter = line.lstrip("# ")
        elif line:
            name, _, needs = (part.strip() for part in line.replace("←", "<-").partition("<-"))
            key = ids.setdefault(name.casefold(), name)
            item = items.get(key) or OutlineItem(key, None, (), None)
            earlier = (item.prerequisites or ()) if key in typed else ()
            prerequisites = (*earlier, *filter(None, re.split(r"\s*;\s*", needs)))
            items[key] = replace(item, prerequisites=prerequisites, chapter=chapter or item.chapter)
            typed.add(key)
    if not typed:
        raise Invalid("Type at least one item.")
    return write_course_sheet(items.values())
