"""The `serve` command."""

import os
import tempfile
from contextlib import ExitStack
from typing import Annotated

import typer
from sqlalchemy import Connection

from app.access import keys
from app.access.callers import COMMAND_LINE
from app.access.schemas import KeyRequest
from app.admin.terminal import open_database
from app.kit.db.database import Database
from app.kit.db.migrate import take_start_up_turn
from app.kit.logs import configure_logging
from app.kit.paging import EVERYTHING
from app.settings import Settings

commands = typer.Typer()
_SHUTDOWN_SECONDS = 20


@commands.command()
def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Load a C++ course with a simulated class.")] = False,
) -> None:
    """Migrate the database, then serve the API and the pages."""
    import uvicorn

    from app.admin.health.metrics import SHARED_FOLDER_VARIABLE

    configure_logging()
    if "public_url" not in Settings().model_fields_set:
        # In the environment, so that workers and jobs have it too.
        os.environ["MASTERYMAP_PUBLIC_URL"] = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    with open_database() as database:
        if secret := database.write(_admit_an_admin):
            print(f"Admin key (shown only this once): {secret}", flush=True)
        if demo:
            _load_demo(database, address=Settings().address(""))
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


def _admit_an_admin(connection: Connection) -> str | None:
    take_start_up_turn(connection)
    configured = Settings().admin_key
    return keys.ensure_admin_key(connection, configured.get_secret_value().strip() if configured else None)


def _load_demo(database: Database, *, address: str) -> None:
    from app.admin.demo import load_demo

    load_demo(database)
    print(
        f"Open {address}/courses/cpp and sign in with this teacher's key: {database.write(_demo_key)}",
        flush=True,
    )


def _demo_key(connection: Connection) -> str:
    """A secret cannot be shown twice, so each start replaces the last one's key."""
    request = KeyRequest(name="Demo teacher", role="teacher", courses=["cpp"])
    for key in keys.list_keys(connection, page=EVERYTHING).keys:
        if (key.name, key.role, key.courses) == (request.name, request.role, request.courses):
            keys.revoke_key(connection, COMMAND_LINE, key.id)
    return keys.create_key(connection, COMMAND_LINE, request).key
