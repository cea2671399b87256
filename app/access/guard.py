"""Routers whose routes check the caller before they read the body."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.access.admission import Proof, Rule
from app.access.callers import Caller, Role
from app.access.secrets import digest
from app.access.services import services
from app.errors import Unauthenticated
from app.kit.http.routing import BaseRoute, Handler


def allow(*roles: Role, creates: bool = False, whole_course: bool = False, people_only: bool = False) -> Rule:
    """A route's `openapi_extra`, naming the roles that may call it besides admin. Without it, none may.

    An owner may do what a teacher may, and a viewer may GET what a teacher may. With `creates`, the course
    in the path need not exist yet. `whole_course` refuses a caller who is limited to sections, and
    `people_only` refuses every key but an admin's.
    """
    flags = {"x-creates-course": creates, "x-whole-course": whole_course, "x-people-only": people_only}
    return {"x-roles": ["admin", *roles]} | {name: True for name, is_set in flags.items() if is_set}


def rule_of(route: BaseRoute) -> Rule:
    """What the route's `allow` says, with viewers added where teachers only read."""
    rule = route.openapi_extra or allow()
    if route.methods == {"GET"} and "teacher" in rule.get("x-roles", ()):
        return rule | {"x-roles": list(dict.fromkeys([*rule["x-roles"], "viewer"]))}
    return rule


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


async def admit(request: Request, proof: Proof, rule: Rule) -> Caller:
    """Apply a rule. Leaves `caller` and the `course_pk` of `{course}` in `request.state`."""
    admitted = await services(request).admission.admit(
        proof, rule, address=client_address(request), course=request.path_params.get("course")
    )
    request.scope["state"].update(caller=admitted.caller, course_pk=admitted.course_pk)
    return admitted.caller


class GuardedRoute(BaseRoute):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.openapi_extra: Rule = rule_of(self)

    async def key_digest(self, request: Request) -> str:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
        return digest(secret.strip())

    async def serve(self, request: Request, handler: Handler) -> Response:
        await admit(request, Proof(await self.key_digest(request)), self.openapi_extra)
        return await handler(request)


def api_router(prefix: str, tag: str) -> APIRouter:
    # Keys travel in a header, so a JSON body that lacks its content type is no cross-site risk.
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, strict_content_type=False)
