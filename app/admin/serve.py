"""The `serve` command."""

import os
import tempfile
from contextlib import ExitStack
from typing import Annotated

import typer
from sqlalchemy import Connection

from app.access import invitations, keys, start_up
from app.access.schemas import NewLink
from app.admin.terminal import open_database
from app.kit.db.database import Database
from app.kit.db.migrate import take_start_up_turn
from app.kit.logs import configure_logging
from app.settings import Settings

commands = typer.Typer()
_SHUTDOWN_SECONDS = 20


@commands.command()
def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Load courses with simulated students.")] = False,
) -> None:
    """Migrate the database, then serve the API and the pages."""
    import uvicorn

    from app.admin.health.metrics import SHARED_FOLDER_VARIABLE

    configure_logging()
    if "public_url" not in Settings().model_fields_set:
        # In the environment, so that workers and jobs have it too.
        os.environ["MASTERYMAP_PUBLIC_URL"] = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    with open_database() as database:
        site = Settings().address("")
        secret, invitation = database.write(lambda connection: _admit_an_admin(connection, site=site))
        if invitation:
            print(
                f"Make the first admin (the link works once, for seven days): {invitation.link}", flush=True
            )
        if secret:
            print(f"Admin key (shown only this once): {secret}", flush=True)
        if demo:
            _load_demo(database, site=site)
    with ExitStack() as stack:
        if workers > 1:
            os.environ[SHARED_FOLDER_VARIABLE] = stack.enter_context(tempfile.TemporaryDirectory())
        uvicorn.run(
            "app.main:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http="app.kit.http.protocol:ImpatientProtocol",
            ws="none",
            # uvicorn's access log gives paths, which can name a student.
            access_log=False,
            log_config=None,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )


def _admit_an_admin(connection: Connection, *, site: str) -> tuple[str | None, NewLink | None]:
    """A new admin key and the link to the first admin's account, if this start is the one to show them."""
    take_start_up_turn(connection)
    configured = Settings().admin_key
    secret = keys.ensure_admin_key(connection, configured.get_secret_value().strip() if configured else None)
    return secret, invitations.invite_first_admin(connection, site=site)


def _load_demo(database: Database, *, site: str) -> None:
    from app.admin.demo import load_demo

    courses = load_demo(database)
    link = database.write(lambda connection: start_up.demo_link(connection, courses, site=site))
    print(f"Open the demo: {link}?next=/courses/{courses[0]}", flush=True)
    key = database.write(lambda connection: start_up.demo_key(connection, courses))
    print(f"For its API, a teacher's key: {key}", flush=True)
