"""The kinds of value that request bodies share."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

MAX_ID_LENGTH = 512
COURSE_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
_FORBIDDEN = r"\x00-\x1f\x7f-\x9f\ud800-\udfff"
_ID = re.compile(rf"(?!\.\.?\Z)[^{_FORBIDDEN}]{{1,{MAX_ID_LENGTH}}}")
ID_RULE = f"an id is 1 to {MAX_ID_LENGTH} characters without control characters, and is not '.' or '..'"


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def as_id(text: str) -> str:
    """A name from another system, tidied so that it follows the rule for ids. Empty if nothing is left."""
    tidied = " ".join(re.sub(rf"[{_FORBIDDEN}]", " ", text).split())[:MAX_ID_LENGTH]
    return tidied if is_id(tidied) else ""


def is_course_id(text: str) -> bool:
    return re.fullmatch(COURSE_ID_PATTERN, text) is not None


def _checked_id(text: str) -> str:
    if not is_id(text):
        raise ValueError(ID_RULE)
    return text


def _checked_text(text: str) -> str:
    if "\x00" in text:
        raise ValueError("text may not hold a NUL character")
    return text


CourseId = Annotated[str, StringConstraints(pattern=COURSE_ID_PATTERN)]
Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH), AfterValidator(_checked_id)]
Text = Annotated[str, StringConstraints(max_length=10_000), AfterValidator(_checked_text)]


class Body(BaseModel):
    """A request body. A misspelt field is refused, since ignoring it would give a wrong result."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
