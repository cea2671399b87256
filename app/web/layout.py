"""Where a prerequisite map's boxes and arrows go.

Graphviz is given numbers and sizes only, and the template draws the result. So no name can be read as one
of Graphviz's labels or escapes, and the drawing holds no style that the page's policy would block.
"""

import textwrap
import threading
from functools import lru_cache
from typing import NamedTuple

from app.courses.compiled import CompiledCourse
from app.courses.schemas import ItemDocument
from app.web.outline import Part
from app.web.wording import label

BOX_WIDTH, BOX_HEIGHT = 150, 62
_MARGIN = 8
_ROOM = 1520  # A desktop page can shrink a map of this width to fit, and it can still be read.
_POINTS_PER_INCH = 72
_graphviz = threading.Lock()  # It keeps global state.

Edges = tuple[tuple[int, int], ...]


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
    edges = tuple(
        (places[key], places[item.id]) for item in items for key in item.prerequisites if key in places
    )
    return Drawing(part, [Box(item, _lines(item)) for item in items], _arrange(len(items), edges))


def _lines(item: ItemDocument) -> list[str]:
    text = label(item)
    # Chinese and Japanese characters are twice as wide as Latin ones.
    width = 10 if any(character >= "\u2e80" for character in text) else 20
    lines = textwrap.wrap(text, width)
    return lines if len(lines) <= 2 else [lines[0], lines[1][: width - 1] + "…"]


@lru_cache(maxsize=256)
def _arrange(count: int, edges: Edges) -> dict[str, Geometry]:
    """Left to right or top to bottom, whichever suits the screen."""
    if len(edges) > 2 * count:  # In such a thicket, an arrow that others imply only hides them.
        import networkx

        edges = tuple(sorted(networkx.transitive_reduction(networkx.DiGraph(edges)).edges))
    both = [_run_dot(count, edges, direction=direction) for direction in ("LR", "TB")]
    wide = min(both, key=lambda geometry: (max(geometry.width, _ROOM), geometry.height))
    narrow = min(both, key=lambda geometry: geometry.width)
    return {"any": wide} if wide is narrow else {"wide": wide, "narrow": narrow}


def _run_dot(count: int, edges: Edges, *, direction: str) -> Geometry:
    import pygraphviz

    size = {"width": BOX_WIDTH / _POINTS_PER_INCH, "height": BOX_HEIGHT / _POINTS_PER_INCH}
    with _graphviz:
        graph = pygraphviz.AGraph(directed=True, rankdir=direction, nodesep=0.2, ranksep=0.5, nslimit=5)
        graph.node_attr.update(shape="box", fixedsize="true", label="", **size)
        leaving, entering = ("e", "w") if direction == "LR" else ("s", "n")
        graph.edge_attr.update(arrowsize=0.7, tailport=leaving, headport=entering)
        graph.add_nodes_from(range(count))
        graph.add_edges_from(edges)
        graph.layout("dot")
        _, _, width, height = map(float, graph.graph_attr["bb"].split(","))
        centres = [graph.get_node(place).attr["pos"] for place in range(count)]
        splines = [edge.attr["pos"].split()[1:] for edge in graph.edges()]  # The first is the arrow's tip.
        graph.close()

    def point(text: str) -> tuple[int, int]:
        x, y = map(float, text.split(","))
        # Graphviz counts upwards. Left mirrored, a column reads downwards in the course's order.
        return round(x) + _MARGIN, round(y if direction == "LR" else height - y) + _MARGIN

    def path(spline: list[str]) -> str:
        start, *rest = ("{},{}".format(*point(text)) for text in spline)
        return f"M{start}C{' '.join(rest)}"

    corners = [(x - BOX_WIDTH // 2, y - BOX_HEIGHT // 2) for x, y in map(point, centres)]
    return Geometry(
        round(width) + 2 * _MARGIN, round(height) + 2 * _MARGIN, corners, list(map(path, splines))
    )
