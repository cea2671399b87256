"""Numbers as people type them into a form. Each function raises ValueError with a sentence for them."""

import re
import unicodedata

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_SPAN = re.compile(
    rf"(?:from )?({_NUMBER}) ?%?(?: ?(?:[-–—;:]|\.\.+|to) ?|, | )({_NUMBER}) ?%?", re.IGNORECASE
)


def number(text: str) -> float:
    """`70`, `70%` and `70,0` are all 70."""
    digits = _plain(text).removesuffix("%").strip()
    if not re.fullmatch(_NUMBER, digits) or len(digits) > 30:
        raise ValueError("Type a number, such as 12 or 7.5.")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
        whole, decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise ValueError(f"{digits} can be read in two ways. Type {whole} or {decimal}.")
    return float(digits.replace(",", "."))


def share(text: str) -> float:
    """`70%`, `0.7` and `7/10` are all 0.7."""
    plain = _plain(text)
    part, slash, whole = plain.partition("/")
    try:
        value = number(part) / (number(whole) if slash else 100 if plain.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        value = -1
    if not 0 <= value <= 1:
        raise ValueError("Type a share from 0% to 100%, such as 70%, 0.7 or 7/10.")
    return value


def span(text: str) -> tuple[float, float]:
    """`0-100`, `0 to 100`, `0, 100` and `0,100` are all (0, 100)."""
    plain = _plain(text).strip("[]() ")
    ends = _SPAN.fullmatch(plain) or re.fullmatch(r"(-?[\d.]+),(-?[\d.]+)", plain)
    if ends is None:
        raise ValueError("Type the lowest and the highest, such as 0-100.")
    return number(ends[1]), number(ends[2])


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/").split())
