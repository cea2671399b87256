"""Routers whose routes check the key before they read the body."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.access.callers import Role
from app.access.keys import digest
from app.access.services import client_address, services
from app.errors import Unauthenticated
from app.kit.http.routing import BaseRoute, Handler


def allow(*roles: Role, creates: bool = False) -> dict[str, Any]:
    """A route's `openapi_extra`, naming the roles that may call it besides admin. Without it, none may.

    With `creates`, the course in the path need not exist yet.
    """
    return {"x-roles": ["admin", *roles]} | ({"x-creates-course": True} if creates else {})


class GuardedRoute(BaseRoute):
    """Leaves `caller`, and `course_pk` if the path has `{course}`, in `request.state`."""

    async def key_digest(self, request: Request) -> str:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
        return digest(secret.strip())

    async def serve(self, request: Request, handler: Handler) -> Response:
        rule = self.openapi_extra or {}
        standing = await services(request).admission.admit(
            await self.key_digest(request),
            address=client_address(request),
            roles=rule.get("x-roles", ["admin"]),
            course=request.path_params.get("course"),
            creates="x-creates-course" in rule,
        )
        request.scope["state"].update(caller=standing.caller, course_pk=standing.course_pk)
        return await handler(request)


def api_router(prefix: str, tag: str) -> APIRouter:
    # Keys travel in a header, so a JSON body that lacks its content type is no cross-site risk.
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, strict_content_type=False)
