"""XDSL, the XML format of GeNIe and SMILE."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from app.formats.errors import FormatError, quoted
from app.formats.networks.nodes import Declaration, Node, check_declarations, to_node, to_pgmpy

_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_BOX_WIDTH, _BOX_HEIGHT, _GAP = 140, 50, 50


def read_xdsl(text: str, *, turned: bool) -> list[Node]:
    root = _parse(text)
    tables: dict[str, list[float]] = {}
    declared: dict[str, Declaration] = {}
    for element in root.iterfind("nodes/*"):
        name = element.get("id", "")
        if element.tag != "cpt":
            raise FormatError(
                f"Node {quoted(name)} is of the type {quoted(element.tag)}. Make it a general chance node."
            )
        if name in declared:
            raise FormatError(f"Node {quoted(name)} is in the file twice.")
        states = [state.get("id", "") for state in element.iterfind("state")]
        tables[name] = [_number(name, word) for word in element.findtext("probabilities", "").split()]
        declared[name] = Declaration(states, element.findtext("parents", "").split(), len(tables[name]))
    check_declarations(declared)
    titles = {box.get("id"): _title(box) for box in root.iterfind("extensions/genie//node")}
    return [
        to_node(name, declared, table, turned=turned)._replace(title=titles.get(name))
        for name, table in tables.items()
    ]


def write_xdsl(nodes: Sequence[Node], *, name: str) -> bytes:
    model = to_pgmpy(nodes, name=name)
    from pgmpy.readwrite import XDSLWriter

    root = XDSLWriter(model, network_id=model.name, num_samples="10000", disc_samples="10000").root
    # pgmpy piles the boxes up at random. Draw them in rows instead, prerequisites above.
    boxes = {box.get("id"): box for box in root.iterfind("extensions/genie/node")}
    rows: dict[str, int] = {}
    filled: Counter[int] = Counter()
    for node, own in zip(nodes, model.nodes, strict=True):
        row = rows[node.id] = max((rows[parent] + 1 for parent in node.parents), default=0)
        left, top = _GAP + filled[row] * (_BOX_WIDTH + _GAP), _GAP + row * (_BOX_HEIGHT + _GAP)
        filled[row] += 1
        box = boxes[own]
        box.find("position").text = f"{left} {top} {left + _BOX_WIDTH} {top + _BOX_HEIGHT}"
        box.remove(box.find("barchart"))
        # pyAgrum takes a box's name for the node's id, so the title cannot go there.
        if node.title:
            SubElement(box, "comment").text = _NOT_IN_XML.sub(" ", node.title)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _parse(text: str) -> Element:
    try:
        root = fromstring(text, forbid_dtd=True)
    except DefusedXmlException:
        raise FormatError("An XDSL file may not have a document type or entities.") from None
    except ParseError as error:
        raise FormatError(f"The file is not well-formed XML: {error}.") from None
    if root.tag != "smile":
        raise FormatError(f"The file is XML but not XDSL: it starts with {quoted(root.tag)}, not smile.")
    return root


def _title(box: Element) -> str | None:
    name = box.findtext("name")
    return name if name and name != box.get("id") else box.findtext("comment") or None


def _number(name: str, word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise FormatError(f"Node {quoted(name)} has {quoted(word)} among its probabilities.") from None
