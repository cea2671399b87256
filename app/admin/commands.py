from pathlib import Path
from typing import Annotated

import typer

from app.admin.terminal import open_database, progress_bar

commands = typer.Typer()


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Write one moment of the database to a file, while the service runs."""
    from app.admin import backups

    with open_database() as database, progress_bar("Backing up") as progress:
        backups.back_up(database, file, progress)
    print(f"Wrote {file}.")


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="What `backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard what the database holds.")] = False,
) -> None:
    """Load a backup into the database, SQLite or PostgreSQL, all or nothing."""
    from app.admin import backups

    with open_database() as database, progress_bar("Restoring") as progress:
        backups.restore(database, file, progress, replace=replace)
    print(f"Restored {file}.")
