"""The pages. They call the same functions as the API, and hold no rules of their own."""

from importlib import import_module

from fastapi import APIRouter

_PAGES = (
    "entrance", "home", "classroom", "student", "items", "setup", "results", "questions", "calibration",
    "jobs", "grades", "keys", "joining", "account", "people", "members", "me",
)  # fmt: skip

router = APIRouter()
router.routes.extend(
    route for page in _PAGES for route in import_module(f"app.web.pages.{page}").router.routes
)
