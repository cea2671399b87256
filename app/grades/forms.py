"""A sheet and its options, as the API's multipart forms."""

from typing import Annotated, Any

from fastapi import Depends, File, Form, Request, UploadFile
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from app.grades.options import accepts_options, parse_options

Upload = Annotated[UploadFile, File(description="CSV or a spreadsheet, with a header row.")]


def _text_field(_: str, field: FieldInfo) -> Any:
    return Annotated[str | None, Form(description=field.description, examples=field.examples)]


def form_of(kind: type[BaseModel]) -> Any:
    @accepts_options(kind, _text_field)
    async def read(request: Request, **_: Any) -> BaseModel:
        # From the form itself, so that a misspelt field is refused and not dropped.
        form = await request.form()
        return parse_options(kind, {name: text for name, text in form.items() if name != "file"})

    return Depends(read)
