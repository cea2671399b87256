"""The pages. They call the same functions as the API, and hold no rules of their own."""

from importlib import import_module
from pkgutil import iter_modules

from fastapi import APIRouter

from app.web import pages

router = APIRouter()
router.routes.extend(
    route
    for page in iter_modules(pages.__path__)
    for route in import_module(f"app.web.pages.{page.name}").router.routes
)
