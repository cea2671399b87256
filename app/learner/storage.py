"""A calibration as JSON data keyed by id, so that it outlives changes to the course."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from app.learner.course import Item
from app.learner.parameters import TRACK_DAYS, Floats, Indices, Parameters, Rows, default_parameters, knots_of

FORMAT = 2

_COURSE_FIELDS = ("ability_spread", "cell_spread", "forgetting", "familiarity")
_ITEM_FIELDS = ("level", "growth", "variance", "strength", "slopes")
_DIGITS = 4


def read_parameters(
    stored: Mapping[str, Any] | None,
    items: Sequence[str],
    questions: Sequence[str],
    *,
    starts: Indices,
    links: Rows,
) -> tuple[dict[str, int], Parameters]:
    """The sections' numbers, and the parameters. Whatever is new to them is typical of the course."""
    parameters = default_parameters(items=len(items), links=links)
    if not stored:
        return {}, parameters
    if stored["format"] != FORMAT:
        raise ValueError(f"the calibration has format {stored['format']}, and this release reads {FORMAT}")
    for field in _COURSE_FIELDS:
        parameters.course[field] = stored["course"][field]
    entries = [*(stored["items"].get(item, stored["other_item"]) for item in items), stored["other_item"]]
    for field in _ITEM_FIELDS:
        parameters.items[field] = [entry[field] for entry in entries]
    numbers = _link_numbers(parameters.links)
    for link, (item, question) in enumerate(_name_links(questions, starts=starts, links=links)):
        if own := entries[item]["questions"].get(question):
            numbers[link] = own
    parameters.links["ease"], parameters.links["all_or_nothing"] = numbers[:, :2].T
    parameters.links["slopes"] = numbers[:, 2:]
    sections = {name: number for number, name in enumerate(sorted(stored["sections"]), 1)}
    knots = [
        (knots_of(section * len(items) + item, day), offset)
        for item, entry in enumerate(entries[:-1])
        for section, track in [
            (0, entry["track"]),
            *((sections[name], t) for name, t in entry["sections"].items()),
        ]
        for day, offset in track
    ]
    knots.sort()
    return sections, parameters._replace(
        section_levels=np.array([0.0, *map(stored["sections"].get, sections)]),
        knots=np.array([key for key, _ in knots], np.int64),
        offsets=np.array([offset for _, offset in knots], np.float64),
    )


def write_parameters(
    parameters: Parameters,
    items: Sequence[str],
    questions: Sequence[str],
    starts: Indices,
    sections: Mapping[str, int],
    *,
    overruled: Sequence[Item] = (),
) -> dict[str, Any]:
    """`overruled` are the items whose expert's table the calibration replaces."""
    columns = (parameters.items[field].round(_DIGITS).tolist() for field in _ITEM_FIELDS)
    entries: list[dict[str, Any]] = [
        dict(zip(_ITEM_FIELDS, row, strict=True), track=[], sections={}, questions={})
        for row in zip(*columns, strict=True)
    ]
    links, names = parameters.links, {number: name for name, number in sections.items()}
    numbers = _link_numbers(links).round(_DIGITS).tolist()
    for (item, question), own in zip(
        _name_links(questions, starts=starts, links=links), numbers, strict=True
    ):
        if any(own):
            entries[item]["questions"][question] = own
    for key, offset in zip(
        parameters.knots.tolist(), parameters.offsets.round(_DIGITS).tolist(), strict=True
    ):
        section, item = divmod(key // TRACK_DAYS, len(items))
        track = (
            entries[item]["sections"].setdefault(names[section], []) if section else entries[item]["track"]
        )
        track.append([key % TRACK_DAYS - TRACK_DAYS // 2, offset])
    return {
        "format": FORMAT,
        "course": {field: round(float(parameters.course[0][field]), _DIGITS) for field in _COURSE_FIELDS},
        "sections": {
            name: round(float(parameters.section_levels[n]), _DIGITS) for name, n in sections.items()
        },
        "items": dict(zip(items, entries[:-1], strict=True)),
        "other_item": entries[-1],
        "overruled": {item.id: _table_digest(item) for item in overruled},
    }


def without_overruled_tables(items: Sequence[Item], stored: Mapping[str, Any] | None) -> list[Item]:
    """A table that the expert has changed since the calibration counts again."""
    overruled = stored["overruled"] if stored else {}
    return [
        Item(item.id, item.prerequisites)
        if item.id in overruled and overruled[item.id] == _table_digest(item)
        else item
        for item in items
    ]


def _link_numbers(links: Rows) -> Floats:
    return np.column_stack([links["ease"], links["all_or_nothing"], links["slopes"]])


def _name_links(questions: Sequence[str], *, starts: Indices, links: Rows) -> Iterator[tuple[int, str]]:
    """Each link's item and question. An item's own link has the question "", which is no id."""
    rows = np.arange(len(starts) - 1).repeat(np.diff(starts)).tolist()
    names = (questions[row] if row < len(questions) else "" for row in rows)
    return zip(links["item"].tolist(), names, strict=True)


def _table_digest(item: Item) -> str:
    return hashlib.sha256(np.array(item.table, dtype="<f8").tobytes()).hexdigest()[:16]
