"""An admin's page of LTI platforms and Moodle sites."""

from fastapi import Request, Response

from app.access.dependencies import CurrentCaller, Db
from app.errors import validated
from app.intake.moodle import sites
from app.intake.moodle.schemas import SiteRequest
from app.kit.paging import EVERYTHING
from app.lti import platforms, registration
from app.lti.schemas import PlatformRequest, RegistrationRequest
from app.settings import Settings
from app.web.rendering import redirect, render
from app.web.routing import Fields, page_router

router = page_router("/platforms")


@router.get("")
def platforms_page(request: Request, database: Db) -> Response:
    with database.read() as connection:
        listed = platforms.list_platforms(connection, page=EVERYTHING).platforms
        moodles = sites.list_sites(connection, page=EVERYTHING).sites
    return render(
        request, "lms/platforms.html", platforms=listed, moodles=moodles, public=Settings().address("")
    )


@router.post("/registration-links")
def make_registration_link(request: Request, fields: Fields, database: Db, caller: CurrentCaller) -> Response:
    wanted = validated(RegistrationRequest, _with_lists(fields))
    link = database.write(lambda connection: registration.make_link(connection, caller, wanted))
    return render(request, "lms/registration_link.html", status=201, link=link)


@router.post("/moodle-sites")
def add_moodle_site(request: Request, fields: Fields, database: Db, caller: CurrentCaller) -> Response:
    wanted = validated(SiteRequest, fields)
    database.write(lambda connection: sites.add_site(connection, caller, wanted.url))
    return redirect(request, "/platforms")


@router.post("/moodle-sites/{site}/remove")
def remove_moodle_site(request: Request, site: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: sites.remove_site(connection, caller, site))
    return redirect(request, "/platforms")


@router.post("")
def add_platform(request: Request, fields: Fields, database: Db, caller: CurrentCaller) -> Response:
    wanted = validated(PlatformRequest, _with_lists(fields))
    database.write(lambda connection: platforms.add_platform(connection, caller, wanted))
    return redirect(request, "/platforms")


@router.post("/{platform}")
def change_platform(
    request: Request, platform: str, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    wanted = validated(PlatformRequest, _with_lists(fields))
    database.write(lambda connection: platforms.change_platform(connection, caller, platform, wanted))
    return redirect(request, "/platforms")


@router.post("/{platform}/remove")
def remove_platform(request: Request, platform: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: platforms.remove_platform(connection, caller, platform))
    return redirect(request, "/platforms")


def _with_lists(fields: dict[str, str]) -> dict[str, object]:
    """Pasted values lose their stray spaces, and a list is typed with spaces or commas between its values."""
    return {
        name: text.replace(",", " ").split() if name in ("deployment_ids", "sites") else text.strip()
        for name, text in fields.items()
    }
