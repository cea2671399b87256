"""The `serve` command."""

import os
import tempfile
from contextlib import ExitStack
from typing import Annotated

import typer
from sqlalchemy import Connection

from app.access.keys import ensure_admin_key
from app.database import Database
from app.logs import configure_logging
from app.migrate import take_start_up_turn
from app.settings import Settings
from app.terminal import open_database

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

    from app.api.metrics import SHARED_FOLDER_VARIABLE

    configure_logging()
    with open_database() as database:
        if secret := database.write(_admit_an_admin):
            print(f"Admin key (shown only this once): {secret}", flush=True)
        if demo:
            _load_demo(database, address=f"http://{host}:{port}")
    with ExitStack() as stack:
        if workers > 1:
            os.environ[SHARED_FOLDER_VARIABLE] = stack.enter_context(tempfile.TemporaryDirectory())
        uvicorn.run(
            "app.main:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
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
    return ensure_admin_key(connection, configured.get_secret_value().strip() if configured else None)


def _load_demo(database: Database, *, address: str) -> None:
    from app.demo import load_demo

    load_demo(database)
    print(f"The demo class is at {address}/courses/cpp", flush=True)
