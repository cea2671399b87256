"""The part of an upload form that shows a sheet with its roles, and asks what the sheet leaves open.

The form sends the file again at each step, with every answer so far, so the server keeps nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import unquote

from fastapi import Request, Response
from pydantic import TypeAdapter, ValidationError

from app.errors import Problem, as_problem
from app.formats.errors import FormatError, Need, OptionsNeeded
from app.formats.sheets.cells import number
from app.web.rendering import render

_NEEDS = TypeAdapter(list[Need])
_GATHERED = ("columns", "rows", "max_points", "words")


def sheet_options(fields: Mapping[str, str]) -> dict[str, Any]:
    """A form's fields as the API's options: the field `columns:SID` goes into the object `columns`."""
    options: dict[str, Any] = {name: text for name, text in fields.items() if ":" not in name}
    options.pop("asked", None)
    for name, text in fields.items():
        option, colon, key = name.partition(":")
        if colon and option in _GATHERED:
            value = text if option in ("columns", "rows") else number(text)
            options.setdefault(option, {})[unquote(key)] = value
    return options


def questions(fields: Mapping[str, str], needs: Sequence[Need] = ()) -> dict[str, Any]:
    """For the macro `questions`: the new ones, and those answered at earlier steps, which stay changeable."""
    try:
        asked = {need.option: need for need in _NEEDS.validate_json(fields.get("asked", "[]"))}
    except ValidationError:
        asked = {}
    for need in needs:
        if need.kind in ("points", "words") and (before := asked.get(need.option)):
            choices = tuple({choice.value: choice for choice in (*before.choices, *need.choices)}.values())
            need = replace(need, choices=choices)
        asked[need.option] = need
    # The table shows the roles, and the menu of tabs.
    kept = [
        need for need in asked.values() if need.kind != "roles" and (need.option != "sheet" or need in needs)
    ]
    return {
        "needs": [asdict(need) for need in kept],
        "maxima": {choice.value for need in kept if need.kind == "points" for choice in need.choices},
        "fields": fields,
        "asked": _NEEDS.dump_json([replace(need, suggestion=None) for need in kept]).decode(),
    }


def ask_about(
    request: Request, error: FormatError | Problem, fields: Mapping[str, str], **values: Any
) -> Response:
    """The reply to an upload that could not be read yet: the sheet, with its questions or its fault."""
    needs = error.needs if isinstance(error, OptionsNeeded) else ()
    return render(
        request,
        "outcomes/sheet.html",
        status=200 if needs else as_problem(error).status,
        fault=None if needs else as_problem(error).detail,
        layout=error.layout if isinstance(error, FormatError) else None,
        asking=questions(fields, needs),
        **values,
    )
