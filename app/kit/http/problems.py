"""Every failure leaves as an RFC 9457 problem document."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from app.errors import REFUSALS, as_problem, invalid_fields, problem_document

MEDIA_TYPE = "application/problem+json"


class ProblemDocument(BaseModel):
    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["evidence[3]: the course has no item 'loops'."])


def problem_reply(document: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
    # The standard encoder escapes everything, so even a quoted lone surrogate can be sent.
    return Response(json.dumps(document), document["status"], headers, MEDIA_TYPE)


def describe_failure(error: Exception) -> tuple[dict[str, Any], Mapping[str, str]]:
    """The problem document and the headers for one of `FAILURES`."""
    if isinstance(error, HTTPException):
        return problem_document(error.status_code, str(error.detail)), error.headers or {}
    problem = (
        invalid_fields(error.errors()) if isinstance(error, RequestValidationError) else as_problem(error)
    )
    return problem.document(), problem.headers


FAILURES = (*REFUSALS, HTTPException, RequestValidationError)


def handle_failures(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        return problem_reply(*describe_failure(error))

    for kind in FAILURES:
        app.add_exception_handler(kind, handle)
