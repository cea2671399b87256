"""A course's network as a file for GeNIe or pyAgrum, and back."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse
from app.courses.documents import course_to_replace
from app.courses.networks.hidden import items_of
from app.courses.replacing import completed, replace_course
from app.courses.schemas import CourseChange
from app.errors import Invalid
from app.formats.child import ChildDied, call_in_child
from app.formats.networks import NetworkFormat, Node, read_network, write_network
from app.kit.db.database import Database

SECONDS_ALLOWED = 120

_Result = TypeVar("_Result")
_one_child = threading.Lock()


def export_network(compiled: CompiledCourse, kind: NetworkFormat) -> bytes:
    """The network in use, with its derived or calibrated tables and its hidden nodes."""
    model = compiled.model
    network, names = model.network.network, model.node_names
    nodes = [
        Node(
            names[node],
            tuple(names[parent] for parent in network.parents[node]),
            network.tables[node],
            title=compiled.items[names[node]].title if node < len(model.items) else None,
            hidden=node >= len(model.items),
        )
        for node in model.structure.order
    ]
    return _in_a_child(partial(write_network, nodes, name=compiled.course.id, kind=kind))


def import_network(
    database: Database, caller: Caller, course_id: str, data: bytes, *, dry_run: bool = False
) -> CourseChange:
    """The file's nodes become the items of the course, which keeps everything else that it had."""
    stored = course_to_replace(database, caller, course_id)
    kind, nodes = _in_a_child(partial(read_network, data))
    # Items that were there keep their order, which the pages follow.
    places = {item: place for place, item in enumerate(stored.items if stored else ())}
    items = sorted(items_of(nodes), key=lambda item: places.get(item.id, len(places)))
    stated = [
        item.model_dump(include={"id", "prerequisites", "table", *item.model_fields_set}) for item in items
    ]
    fields = {"title": stored and stored.title, "items": completed(stated, stored)}
    return replace_course(database, caller, course_id, fields, stored=stored, kind=kind, dry_run=dry_run)


def _in_a_child(work: Callable[[], _Result]) -> _Result:
    """Converting is pure Python, and pgmpy takes 200 MB, so it stays out of the server."""
    try:
        with _one_child:
            return call_in_child(work, seconds=SECONDS_ALLOWED)
    except ChildDied:
        raise Invalid(f"The network is too large to convert in {SECONDS_ALLOWED} seconds.") from None
