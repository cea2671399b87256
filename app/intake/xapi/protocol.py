"""What xAPI asks of every request and reply, and what a browser asks before it will send one.

See https://github.com/adlnet/xAPI-Spec/blob/master/xAPI-Communication.md, sections 3.3 and 4.
"""

import base64
import json
import re

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from app.access.guard import GuardedRoute
from app.access.secrets import digest
from app.errors import Problem, Unauthenticated, problem_document
from app.kit.http.problems import FAILURES, describe_failure, problem_reply
from app.kit.http.routing import Handler

VERSION = "1.0.3"
VERSION_HEADER = "X-Experience-API-Version"
_ACCEPTED_VERSION = re.compile(r"[12]\.0(\.\d+)?")

# Any origin may send, since the key travels in a header and no cookie counts here.
HEADERS = {
    VERSION_HEADER: VERSION,
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": VERSION_HEADER,
}
PREFLIGHT_HEADERS = HEADERS | {
    "Access-Control-Allow-Methods": "GET, POST, PUT",
    "Access-Control-Allow-Headers": f"Authorization, Content-Type, {VERSION_HEADER}, *",
    "Access-Control-Max-Age": "7200",
}


def reply_headers(request: Request) -> dict[str, str]:
    """xAPI 2.0 changed no field that is read here, so a sender is answered in its own version."""
    is_second = request.headers.get(VERSION_HEADER, "").strip().startswith("2.0")
    return HEADERS | {VERSION_HEADER: "2.0.0"} if is_second else HEADERS


class XapiRoute(GuardedRoute):
    async def key_digest(self, request: Request) -> str:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await super().key_digest(request)
        try:
            password = base64.b64decode(credentials).decode().partition(":")[2].strip()
        except ValueError:
            password = ""
        if scheme.lower() != "basic" or not password:
            raise Unauthenticated(
                "Send the key as the Basic password, with any user name, or as a Bearer token."
            )
        return digest(password)

    async def serve(self, request: Request, handler: Handler) -> Response:
        try:
            response = await super().serve(request, handler)
        except FAILURES as failure:
            document, headers = describe_failure(failure)
            # xAPI has no 422, and it is on 400 that Moodle looks for the bad event in a batch.
            if document["status"] == 422:
                document = problem_document(400, document["detail"])
            response = problem_reply(document, headers)
            if response.status_code == 401:
                response.headers.append("WWW-Authenticate", 'Basic realm="xAPI"')
        response.headers.update(reply_headers(request))
        return response


async def read_body(request: Request) -> object:
    # A missing header is let pass: refusing it would only lose answers that can be read.
    if not _ACCEPTED_VERSION.fullmatch(request.headers.get(VERSION_HEADER, VERSION).strip()):
        raise Problem(f"{VERSION_HEADER} must be 1.0.x or 2.0.x.")
    if "method" in request.query_params or request.headers.get("content-type", "").startswith("multipart/"):
        raise Problem("Send statements as plain JSON. Attachments and the `?method=` form are not taken.")
    try:
        return await request.json()
    except HTTPException as refusal:
        if refusal.status_code != 422:
            raise
        try:
            return await run_in_threadpool(_parse_leniently, await request.body())
        except (ValueError, RecursionError):
            raise refusal from None


def _parse_leniently(data: bytes) -> object:
    """A NaN score, or half an emoji in one student's answer, is bad JSON but must not cost its batch."""
    return json.loads(json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace"))
