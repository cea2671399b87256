"""What the generated OpenAPI document cannot see: the guard's keys and roles, and problem documents."""

from typing import Any

from fastapi import FastAPI

from app.kit.http.problems import MEDIA_TYPE, ProblemDocument

_FILE = {"*/*": {"schema": {"type": "string", "format": "binary"}}}
_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        if "security" not in document:
            _complete(document)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> None:
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = ProblemDocument.model_json_schema()
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    document["security"] = [{"key": []}]
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            # A route that answers with a plain `Response` gives a file.
            operation["responses"].get("200", {}).setdefault("content", _FILE)
            operation["responses"]["4XX"] = {
                "description": "Refused, and nothing stored.",
                "content": _PROBLEM,
            }
            operation["responses"]["5XX"] = {
                "description": "The database (503) or an LMS (502) did not answer. Try again.",
                "content": _PROBLEM,
            }
            if operation.get("security") != []:
                roles = ", ".join(operation.setdefault("x-roles", ["admin"]))
                operation["description"] = f"{operation.get('description', '')}\n\nRoles: {roles}.".strip()
