"""Routers for pages: a cookie in place of the key, and failures shown as pages."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData

from app.access.admission import Proof
from app.access.guard import admit, rule_of
from app.access.secrets import digest
from app.kit.http.problems import FAILURES, describe_failure
from app.kit.http.routing import BaseRoute, Handler
from app.web import protection
from app.web.rendering import redirect, render, url


async def serve_page(request: Request, handler: Handler) -> Response:
    """What every page does: refuse other sites' forms, show a failure as a page, and set the policy."""
    try:
        if request.method == "POST":
            protection.check_origin(request)
        response = await handler(request)
    except FAILURES as error:
        response = _failure(request, error)
    finally:
        await request.close()
    for name, value in protection.HEADERS.items():
        response.headers.setdefault(name, value)
    return response


class OpenPage(BaseRoute):
    """Anyone may call it, so its body has room for a sign-in form and no more."""

    body_limit = 16_384

    async def serve(self, request: Request, handler: Handler) -> Response:
        return await serve_page(request, handler)


class SignedInPage(BaseRoute):
    """The API's own guard decides, for the caller whom the cookie stands for."""

    async def serve(self, request: Request, handler: Handler) -> Response:
        async def guarded(request: Request) -> Response:
            await admit(request, Proof(digest(protection.token_of(request)), is_cookie=True), rule_of(self))
            if request.method == "POST":
                await protection.check_form_token(request)
            return await handler(request)

        return await serve_page(request, guarded)


def page_router(prefix: str = "", *, route_class: type[BaseRoute] = SignedInPage) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=route_class, include_in_schema=False)


def _failure(request: Request, error: Exception) -> Response:
    problem, _ = describe_failure(error)
    if problem["status"] == HTTPStatus.UNAUTHORIZED and request.method == "GET":
        wanted = b"?".join(filter(None, [request.scope["raw_path"], request.scope["query_string"]]))
        return redirect(request, url("login", next=wanted.decode("latin-1") if wanted != b"/" else None))
    return render(request, "problem.html", status=problem["status"], problem=problem)


async def _form(request: Request) -> FormData:
    return await request.form()


WholeForm = Annotated[FormData, Depends(_form)]


async def _fields(form: WholeForm) -> dict[str, str]:
    return {
        name: text for name, text in form.multi_items() if name != "csrf" and isinstance(text, str) and text
    }


# A form's text fields, without those left empty, for the API's own models to check.
Fields = Annotated[dict[str, str], Depends(_fields)]
