"""Options as the fields of a multipart form."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Form, Request

from app.grades.options import Options, parse_options


def form_options(kind: type[Options]) -> Callable[..., Awaitable[Options]]:
    """A dependency that gives `kind`. Its signature tells OpenAPI the fields, all of which are text."""

    async def read(request: Request, **_: Any) -> Options:
        # From the form itself, so that a misspelt field is refused and not dropped.
        return parse_options(
            kind, {name: text for name, text in (await request.form()).items() if name != "file"}
        )

    keyword = inspect.Parameter.KEYWORD_ONLY
    fields = [
        inspect.Parameter(
            name,
            keyword,
            default=None,
            annotation=Annotated[str | None, Form(description=field.description, examples=field.examples)],
        )
        for name, field in kind.model_fields.items()
    ]
    request = inspect.Parameter("request", keyword, annotation=Request)
    read.__signature__ = inspect.Signature([request, *fields])  # type: ignore[attr-defined]
    return read
