"""An LMS's HTML as the text that a reader would see."""

import re
from html import unescape

import nh3

_BREAKS = {"p", "br", "div", "li", "tr", "td", "th", "pre", "blockquote", *(f"h{n}" for n in range(1, 7))}
_CLEANER = nh3.Cleaner(tags=_BREAKS, attributes={"*": set()}, clean_content_tags={"script", "style"})


def plain_text(html: str) -> str:
    """On one line, with a space wherever a paragraph, a line or a cell ended."""
    # Once cleaned, the only "<" left unescaped are those of the tags in `_BREAKS`.
    return " ".join(unescape(re.sub("<[^>]*>", " ", _CLEANER.clean(html))).split())
