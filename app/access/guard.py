"""Routers whose routes check the key before they read the body."""

from fastapi import APIRouter, Request, Response

from app.access.admission import Rule
from app.access.callers import Caller, Role
from app.access.keys import digest
from app.access.services import services
from app.errors import Unauthenticated
from app.kit.http.routing import BaseRoute, Handler


def allow(*roles: Role, creates: bool = False) -> Rule:
    """A route's `openapi_extra`, naming the roles that may call it besides admin. Without it, none may.

    With `creates`, the course in the path need not exist yet.
    """
    return {"x-roles": ["admin", *roles]} | ({"x-creates-course": True} if creates else {})


async def admit(request: Request, key_digest: str, rule: Rule | None) -> Caller:
    """Apply a route's `allow`. Leaves `caller` and the `course_pk` of `{course}` in `request.state`."""
    address, course = request.client.host if request.client else "", request.path_params.get("course")
    admitted = await services(request).admission.admit(key_digest, rule or {}, address=address, course=course)
    request.scope["state"].update(caller=admitted.caller, course_pk=admitted.course_pk)
    return admitted.caller


class GuardedRoute(BaseRoute):
    async def key_digest(self, request: Request) -> str:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
        return digest(secret.strip())

    async def serve(self, request: Request, handler: Handler) -> Response:
        await admit(request, await self.key_digest(request), self.openapi_extra)
        return await handler(request)


def api_router(prefix: str, tag: str) -> APIRouter:
    # Keys travel in a header, so a JSON body that lacks its content type is no cross-site risk.
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, strict_content_type=False)
