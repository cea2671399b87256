"""What the sender of any sheet may say about it. It outranks whatever the reader proposes."""

from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

EVERY_TAB = "*"  # no tab may have this in its name

Line = Annotated[str, Field(max_length=512, pattern=r"^[^\x00-\x1f]+$")]
RowRole = Literal["heading", "data", "maximum", "date", "summary", "ignore"]


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    columns: dict[str, str] = Field({}, description='JSON from a heading to its role: `{"SID": "ignore"}`.')
    rows: dict[int, RowRole] = Field(
        {}, description='JSON from a row\'s number to its role: `{"9": "ignore"}`.'
    )
    sheet: Line | None = Field(None, description="The tab to read in a workbook, or `*` for all.")
    max_row: Literal["maxima", "student"] | None = Field(
        None, description='Whether a row "Max" is `maxima` or `student`.'
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Forms send a field that was left empty."""
        if not isinstance(given, dict):
            return given
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value not in ("", None)}

    @field_validator("columns", "rows", "max_points", "words", mode="before", check_fields=False)
    @classmethod
    def _from_json(cls, given: Any) -> Any:
        try:
            return orjson.loads(given) if isinstance(given, str) else given
        except orjson.JSONDecodeError:
            raise ValueError(
                'give JSON, with double quotes, such as {"Q1": 2} or {"SID": "ignore"}'
            ) from None
