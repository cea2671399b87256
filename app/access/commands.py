from typing import Annotated

import typer
from sqlalchemy import Connection

from app.access import account_links, invitations, keys, people
from app.access.callers import COMMAND_LINE, CourseRole, KeyRole
from app.access.schemas import InvitationRequest, KeyRequest
from app.admin.terminal import open_database, print_table
from app.errors import Invalid, validated
from app.kit.paging import EVERYTHING
from app.settings import Settings

commands = typer.Typer()
key_commands = typer.Typer(help="Make, list and revoke keys.", no_args_is_help=True)
commands.add_typer(key_commands, name="keys")
people_commands = typer.Typer(help="Invite, list and remove people.", no_args_is_help=True)
commands.add_typer(people_commands, name="people")

Who = Annotated[str, typer.Argument(help="An address, or the id that `people list` shows.")]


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


@people_commands.command()
def invite(
    email: str,
    admin: Annotated[bool, typer.Option("--admin", help="Make them an admin.")] = False,
    course: Annotated[str | None, typer.Option(help="A course to bring them into.")] = None,
    role: Annotated[CourseRole, typer.Option(help="Their role in that course.")] = "teacher",
    section: Annotated[
        list[str] | None, typer.Option(help="Only this section's students. Repeatable.")
    ] = None,
) -> None:
    """Print a link that works once, for seven days."""
    if section and not course:
        raise Invalid("--section needs --course.")
    membership = course and {"course": course, "role": role, "sections": section or None}
    request = validated(InvitationRequest, {"email": email, "admin": admin, "membership": membership})
    with open_database() as database:
        site = Settings().address("")
        print(database.write(lambda c: invitations.invite(c, COMMAND_LINE, request, site=site)).link)


@people_commands.command("list")
def list_people() -> None:
    """List people, with their roles in courses."""
    with open_database() as database, database.read() as connection:
        listed = people.list_people(connection, page=EVERYTHING).people
    rows = [
        [
            p.id,
            p.name,
            p.email or "",
            "; ".join(["admin"] * p.admin + [f"{own.course}: {own}" for own in p.courses]),
        ]
        for p in listed
    ]
    print_table(["id", "name", "address", "roles"], rows)


@people_commands.command()
def reset(who: Who) -> None:
    """End a person's password, and print a link with which they choose a new one."""
    with open_database() as database:
        site = Settings().address("")
        print(
            database.write(
                lambda c: account_links.reset_password(c, COMMAND_LINE, _id_of(c, who), site=site)
            ).link
        )


@people_commands.command()
def remove(who: Who) -> None:
    """End a person's account, roles and sign-ins."""
    with open_database() as database:
        database.write(
            lambda connection: people.remove_person(connection, COMMAND_LINE, _id_of(connection, who))
        )


def _id_of(connection: Connection, who: str) -> str:
    person = people.find_by_email(connection, who.strip().lower())
    return str(person.id) if person else who
