"""Bayesian networks as XDSL (GeNIe) and BIF files. pgmpy writes them, and is imported only then."""

from collections.abc import Sequence
from typing import Literal

from app.formats.networks.bif import read_bif, write_bif
from app.formats.networks.nodes import Node
from app.formats.networks.xdsl import read_xdsl, write_xdsl
from app.formats.sheets.delimited import decode
from app.formats.sheets.own_sheets import check_size

__all__ = ["NetworkFormat", "Node", "read_network", "write_network"]

NetworkFormat = Literal["xdsl", "bif"]

# Starts the network's name, which pyAgrum keeps.
_OUR_XDSL = "masterymap_xdsl_"


def read_network(data: bytes) -> tuple[NetworkFormat, list[Node]]:
    check_size(data)
    text = decode(data).lstrip("\ufeff \t\r\n")
    kind: NetworkFormat = "xdsl" if text.startswith("<") else "bif"
    return kind, (read_xdsl if kind == "xdsl" else read_bif)(text, turned=_is_turned(text, kind))


def write_network(nodes: Sequence[Node], *, name: str, kind: NetworkFormat) -> bytes:
    """`nodes` come parents first, as GeNIe requires."""
    return write_xdsl(nodes, name=_OUR_XDSL + name) if kind == "xdsl" else write_bif(nodes, name=name)


def _is_turned(text: str, kind: NetworkFormat) -> bool:
    """In XDSL the last parent changes fastest, but pyAgrum (3.3) reads and writes the first fastest.

    So it turns each table once in reading XDSL of ours, and once in writing XDSL.
    """
    if 'app="aGrUM' not in text and "// written by aGrUM" not in text:
        return False
    return (kind == "xdsl") != (f'"{_OUR_XDSL}' in text)
