"""A course in the order that teachers read it, and the part of it that one map shows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from app.courses.compiled import CompiledCourse
from app.courses.schemas import ItemDocument
from app.errors import NotFound
from app.learner.advice.graph import rings
from app.tutoring.views import find_item

# More boxes than this no longer fit a screen at a size that can be read.
MOST_ON_A_MAP = 36
_MOST_NEIGHBOURS = 15


class Part(NamedTuple):
    choice: str  # As the menu has it: `all`, `chapter:NAME` or `item:ID`.
    items: list[str]
    centre: str | None = None
    left_out: int = 0  # Direct neighbours for which there was no room.


def chapters(compiled: CompiledCourse) -> dict[str, list[ItemDocument]]:
    """In the order of their first items. Items that have no chapter are under the empty name."""
    grouped = defaultdict(list)
    for item in compiled.items.values():
        grouped[item.chapter or ""].append(item)
    return dict(grouped)


def chapter_items(compiled: CompiledCourse, name: str) -> list[ItemDocument]:
    if found := chapters(compiled).get(name):
        return found
    raise NotFound(f"This course has no chapter {name!r}.")


def choose_part(compiled: CompiledCourse, choice: str, *, of_interest: str | None) -> Part:
    """Without a choice: the whole course if it fits, or else the surroundings of an item of interest."""
    kind, _, name = choice.partition(":")
    if kind == "item":
        return neighbourhood(compiled, name)
    if kind != "chapter":
        if len(compiled.items) <= MOST_ON_A_MAP:
            return Part("all", list(compiled.items))
        of_interest = of_interest or _best_linked(compiled.items.values())
        if not (name := compiled.items[of_interest].chapter or ""):
            return neighbourhood(compiled, of_interest)
    members = {item.id: item for item in chapter_items(compiled, name)}
    if len(members) > MOST_ON_A_MAP:
        centre = of_interest if of_interest and of_interest in members else _best_linked(members.values())
        return neighbourhood(compiled, centre)
    before = (key for item in members.values() for key in item.prerequisites)
    return Part(f"chapter:{name}", list(dict.fromkeys([*members, *before]))[:MOST_ON_A_MAP])


def neighbourhood(compiled: CompiledCourse, centre: str) -> Part:
    """An item with what leads to it and what follows from it, the nearest first."""
    model, start = compiled.model, find_item(compiled, centre)
    before, found = model.prerequisites, [start]
    after: list[list[int]] = [[] for _ in before]
    for item, needs in enumerate(before):
        for need in needs:
            after[need].append(item)
    walks = [rings(before, start), rings(after, start)]
    for distance in range(2):
        ring = [item for walk in walks for item in next(walk, [])]
        if distance and len(found) + len(ring) > _MOST_NEIGHBOURS:
            break
        found += ring
    with_their_needs = list(dict.fromkeys([*found, *(key for near in found for key in before[near])]))
    if len(with_their_needs) <= _MOST_NEIGHBOURS:
        found = with_their_needs
    shown = [model.items[item] for item in found[:MOST_ON_A_MAP]]
    return Part(f"item:{centre}", shown, centre, len(found[MOST_ON_A_MAP:]))


def _best_linked(items: Iterable[ItemDocument]) -> str:
    return max(items, key=lambda item: len(item.prerequisites)).id
