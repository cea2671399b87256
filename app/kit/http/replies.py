"""Replies that routes build themselves."""

from typing import Any
from urllib.parse import quote

import orjson
from starlette.responses import Response


class JsonReply(Response):
    """JSON through orjson, for replies too large or too frequent to pass through a pydantic model."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


def download(content: bytes | str, *, filename: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(filename, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
