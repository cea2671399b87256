"""Where a prerequisite map's boxes and arrows go, in a layered (Sugiyama) layout. The template draws them."""

import textwrap
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from fast_sugiyama import from_edges

from app.courses.compiled import CompiledCourse
from app.courses.schemas import ItemDocument
from app.learner.course import direct_prerequisites
from app.web.outline import Part
from app.web.wording import label

BOX_WIDTH, BOX_HEIGHT = 150, 62
_MARGIN, _BOX_GAP, _LAYER_GAP, _ARROW_HEAD = 8, 14, 40, 8
_ROOM = 1520  # A desktop page can shrink a map of this width to fit, and it can still be read.

Edges = tuple[tuple[int, int], ...]
Spot = tuple[int, float]  # a layer, and a position along it, in boxes


class Geometry(NamedTuple):
    width: int
    height: int
    corners: list[tuple[int, int]]
    arrows: list[str]  # SVG paths


class Box(NamedTuple):
    item: ItemDocument
    lines: list[str]


class Drawing(NamedTuple):
    part: Part
    boxes: list[Box]
    geometries: dict[str, Geometry]  # By the screens that each is for: `any`, or `wide` and `narrow`.


def draw(compiled: CompiledCourse, part: Part) -> Drawing:
    places = {key: place for place, key in enumerate(part.items)}
    items = [compiled.items[key] for key in part.items]
    edges = {(places[key], places[item.id]) for item in items for key in item.prerequisites if key in places}
    boxes = [Box(item, _lines(item)) for item in items]
    return Drawing(part, boxes, _arrange(len(items), tuple(sorted(edges))))


def _lines(item: ItemDocument) -> list[str]:
    text = label(item)
    # Chinese and Japanese characters are twice as wide as Latin ones.
    width = 10 if any(character >= "\u2e80" for character in text) else 20
    lines = textwrap.wrap(text, width)
    return lines if len(lines) <= 2 else [lines[0], lines[1][: width - 1] + "…"]


@lru_cache(maxsize=256)
def _arrange(count: int, edges: Edges) -> dict[str, Geometry]:
    """Left to right or top to bottom, whichever suits the screen."""
    if len(edges) > 2 * count:  # With this many arrows, those that others imply only add clutter.
        direct = direct_prerequisites([[a for a, b in edges if b == box] for box in range(count)])
        edges = tuple((a, b) for a, b in edges if a in direct[b])
    boxes, arrows = _layers(count, edges)
    both = [_geometry(boxes, arrows, sideways=sideways) for sideways in (True, False)]
    wide = min(both, key=lambda geometry: (max(geometry.width, _ROOM), geometry.height))
    narrow = min(both, key=lambda geometry: geometry.width)
    return {"any": wide} if wide is narrow else {"wide": wide, "narrow": narrow}


def _layers(count: int, edges: Edges) -> tuple[list[Spot], list[list[Spot]]]:
    """Each box's spot, and the spots that each arrow passes. Unconnected parts lie side by side."""
    boxes: dict[int, Spot] = {}
    arrows, start = [], 0.0
    # Boxes get negative numbers, because the library numbers the bends of long arrows from 0.
    parts = from_edges([(~a, ~b) for a, b in edges], vertex_spacing=100, dummy_vertices=True, dummy_size=0.1)
    for positions, _, height, links in parts:
        spots = {int(node): (round((height - y) / 100), start + x / 100) for node, (x, y) in positions}
        onward = {int(tail): int(head) for tail, head in links or ()}
        for path in ([int(tail), int(head)] for tail, head in links or () if int(tail) < 0):
            while path[-1] >= 0:
                path.append(onward[path[-1]])
            arrows.append([spots[node] for node in path])
        boxes |= {~node: spot for node, spot in spots.items() if node < 0}
        start = max(along for _, along in spots.values()) + 1
    alone = [box for box in range(count) if box not in boxes]
    layers = max([4, *(layer + 1 for layer, _ in boxes.values())])
    boxes |= {box: (place % layers, start + place // layers) for place, box in enumerate(alone)}
    return [boxes[box] for box in range(count)], arrows


def _geometry(boxes: list[Spot], arrows: list[list[Spot]], *, sideways: bool) -> Geometry:
    deep, broad = (BOX_WIDTH, BOX_HEIGHT) if sideways else (BOX_HEIGHT, BOX_WIDTH)

    def point(spot: Spot, into: float, aside: float = broad / 2) -> tuple[int, int]:
        down = round(_MARGIN + spot[0] * (deep + _LAYER_GAP) + into)
        along = round(_MARGIN + spot[1] * (broad + _BOX_GAP) + aside)
        return (down, along) if sideways else (along, down)

    def path(spots: list[Spot]) -> str:
        """Straight through each layer and curved between them, so that no arrow crosses a box."""
        steps = ["M{},{}".format(*point(spots[0], deep))]
        for tail, head in pairwise(spots):
            end = -_ARROW_HEAD if head is spots[-1] else 0
            curve = (point(tail, deep), point(tail, deep + _LAYER_GAP / 2), point(head, end - _LAYER_GAP / 2))
            steps.append("L{},{}C{},{} {},{} {},{}".format(*sum(curve, ()), *point(head, end)))
        return "".join(steps)

    layers, positions = zip(*boxes, *(spot for spots in arrows for spot in spots), strict=True)
    size = point((max(layers), max(positions)), deep + _MARGIN, broad + _MARGIN)
    return Geometry(*size, [point(spot, 0, 0) for spot in boxes], list(map(path, arrows)))
