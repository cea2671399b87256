"""Who may call each route and page, and a request that works. It is written apart from the routes' `allow`.

Each module here has `CALLS`, from "METHOD /path" to a `Call`. A GET that is not listed counts as `Call()`.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

ADMINS = frozenset({"admin"})
OWNERS = ADMINS | {"owner"}
TEACHERS = OWNERS | {"teacher"}
READERS = TEACHERS | {"viewer"}
EVERYONE = READERS | {"lms", "feed", "monitor", "student"}


@dataclass(frozen=True)
class Call:
    """`{name}` in the path or in any text of the request stands for one of `School.values`.

    `{fresh}` is an id that nothing has yet. `prepare` takes the `School` before each allowed call, makes what
    the call needs or uses up, and gives more values. `who` is by default READERS for a GET and TEACHERS
    otherwise. `whole_course` means that a caller who is limited to sections is refused, and `people_only`
    that any key but an admin's is. `account_only` refuses that one too.
    """

    who: frozenset[str] | None = None
    json: object = None
    data: dict = field(default_factory=dict)
    params: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    file: str | bytes | None = None
    prepare: Callable = lambda school: {}
    whole_course: bool = False
    people_only: bool = False
    account_only: bool = False
    # The status of a call that works, if it is neither 2xx nor a redirect to a page that works.
    status: int | None = None


# For a route that needs no key or sign-in. Its own tests must show what it gives away.
OPEN = Call(who=frozenset())


def all_calls():
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {route: call for module in modules for route, call in module.CALLS.items()}
