"""What every route does with a path and a body, in the API and the pages alike."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import unquote

import orjson
from fastapi import Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from app.errors import invalid_fields
from app.formats.limits import MAX_BYTES, MEGABYTE
from app.kit.fields import ID_RULE, is_id

MAX_BODY = 32 * MEGABYTE
# Parsed JSON can take thirty times the room of its text, so its values are counted first.
MAX_JSON_VALUES = 2_000_000

Handler = Callable[[Request], Awaitable[Response]]


class BoundedRequest(Request):
    """Refusals here are HTTPExceptions, which alone pass unchanged through FastAPI's reading of a body."""

    limit = MAX_BODY

    async def stream(self) -> AsyncGenerator[bytes, None]:
        declared, size = int(self.headers.get("content-length", 0)), 0
        self._check(declared)
        async for chunk in super().stream():
            size += len(chunk)
            self._check(size)
            yield chunk

    async def json(self) -> Any:
        body = await self.body()
        if len(body) > MAX_JSON_VALUES and sum(map(body.count, b",[{")) > MAX_JSON_VALUES:
            raise HTTPException(
                413, f"The JSON holds more than {MAX_JSON_VALUES:,} values. Send it in parts."
            )
        try:
            # Unlike the standard parser, orjson refuses NaN, lone surrogates and nesting past 1,024.
            return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise HTTPException(422, f"The body is not valid JSON: {error}.") from error

    def _check(self, size: int) -> None:
        if size > self.limit:
            raise HTTPException(413, f"The body is larger than this route's limit of {self.limit:,} bytes.")


class BaseRoute(APIRoute):
    """Decodes ids in the path, bounds the body, and lets `serve` act before any of the body is read."""

    body_limit: ClassVar[int] = MAX_BODY

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        # Generated clients name their methods after this, and FastAPI's default repeats the whole path.
        options["operation_id"] = endpoint.__name__
        super().__init__(path, endpoint, **options)

    async def serve(self, request: Request, handler: Handler) -> Response:
        return await handler(request)

    @cached_property
    def _query_names(self) -> list[str]:
        fields = get_flat_params(self.dependant)
        declared = [field.alias for field in fields if isinstance(field.field_info, params.Query)]
        described = (self.openapi_extra or {}).get("parameters", ())
        return sorted({*declared, *(entry["name"] for entry in described if entry["in"] == "query")})

    def _check_query(self, request: Request) -> None:
        """Ignoring a misspelt filter would give a wrong result."""
        takes = ", ".join(self._query_names) or "none"
        detail = f"unknown query parameter (this route takes {takes})"
        if unknown := [name for name in request.query_params if name not in self._query_names]:
            raise invalid_fields([{"loc": ("query", name), "msg": detail} for name in unknown])

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        takes_file = any(isinstance(field.field_info, params.File) for field in self.dependant.body_params)
        limit = MAX_BYTES + MEGABYTE if takes_file else self.body_limit

        async def checked(request: Request) -> Response:
            if not all(map(is_id, request.path_params.values())):
                raise HTTPException(404, f"The path holds something that cannot be an id: {ID_RULE}.")
            if request.scope["query_string"] and self.include_in_schema and self.path.startswith("/v1/"):
                self._check_query(request)
            return await handler(request)

        async def route_handler(unbounded: Request) -> Response:
            request = BoundedRequest(unbounded.scope, unbounded.receive)
            request.limit = limit
            # The front middleware left `/` and `%` encoded, so that routing saw each id as one segment.
            request.scope["path_params"] = {name: unquote(text) for name, text in request.path_params.items()}
            return await self.serve(request, checked)

        return route_handler
