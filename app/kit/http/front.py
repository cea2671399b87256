"""The middleware that every request passes first."""

import logging
import time
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import problem_document
from app.kit.http.problems import problem_reply

log = logging.getLogger(__name__)
_SLOW_SECONDS = 1.0
_HEADERS = [(b"x-content-type-options", b"nosniff")]
_NO_STORE = (b"cache-control", b"no-store")


class Front:
    """Splits the path before decoding it, keeps replies out of caches, and counts and logs requests."""

    def __init__(self, app: ASGIApp, *, observe: Callable[[str, str, int, float], None]) -> None:
        self.app = app
        self._observe = observe

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if b"%" in scope["raw_path"]:
            scope["path"] = "/".join(map(_decode_segment, scope["raw_path"].split(b"/")))
        started, status = time.perf_counter(), 0

        async def watched(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], [*message.get("headers", ()), *_HEADERS]
                message["headers"] = headers if _NO_STORE[0] in dict(headers) else [*headers, _NO_STORE]
            await send(message)

        try:
            await self.app(scope, receive, watched)
        except ClientDisconnect:
            return None
        except Exception:
            if status:
                raise  # Part of the reply has gone, so the server must cut the connection.
            log.exception("request failed")
            document = problem_document(500, "The service met an internal error. Its log has the place.")
            await problem_reply(document)(scope, receive, watched)
        # The route's pattern and never the path, which can name a student.
        route, seconds = getattr(scope.get("route"), "path", "unmatched"), time.perf_counter() - started
        self._observe(scope["method"], route, status, seconds)
        if status >= 400 or seconds > _SLOW_SECONDS:
            fields = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "ms": round(seconds * 1000),
            }
            log.info("request", extra={"fields": fields})
        return None


def _decode_segment(raw: bytes) -> str:
    # Bytes that are not UTF-8 become lone surrogates, which no id may hold.
    text = unquote_to_bytes(raw).decode(errors="surrogateescape")
    return text.replace("%", "%25").replace("/", "%2F").replace("\n", "%0A")
