from typing import Annotated

import typer

from app.access import keys
from app.access.callers import COMMAND_LINE, KeyRole
from app.access.schemas import KeyRequest
from app.admin.terminal import open_database, print_table
from app.errors import validated
from app.kit.paging import EVERYTHING

commands = typer.Typer()
key_commands = typer.Typer(help="Make, list and revoke keys.", no_args_is_help=True)
commands.add_typer(key_commands, name="keys")


@key_commands.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what holds the key.")],
    role: Annotated[KeyRole, typer.Option()],
    course: Annotated[list[str] | None, typer.Option(help="A course that it reaches. Repeatable.")] = None,
    section: Annotated[
        list[str] | None, typer.Option(help="Only this section's students. Repeatable.")
    ] = None,
) -> None:
    """Make a key and print its secret, which cannot be shown again."""
    request = validated(
        KeyRequest, {"name": name, "role": role, "courses": course or [], "sections": section or None}
    )
    with open_database() as database:
        print(database.write(lambda connection: keys.create_key(connection, COMMAND_LINE, request)).key)


@key_commands.command("list")
def list_() -> None:
    """List the keys, without their secrets."""
    with open_database() as database, database.read() as connection:
        listed = keys.list_keys(connection, page=EVERYTHING).keys
    rows = [
        [key.id, key.name, key.role, " ".join(key.courses), ", ".join(key.sections or [])] for key in listed
    ]
    print_table(["id", "name", "role", "courses", "sections"], rows)


@key_commands.command()
def revoke(key_id: Annotated[str, typer.Argument(help="The id that `keys list` shows.")]) -> None:
    """End a key."""
    with open_database() as database:
        database.write(lambda connection: keys.revoke_key(connection, COMMAND_LINE, key_id))
