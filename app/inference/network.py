"""A Bayesian network whose nodes all have four states."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

STATE_COUNT = 4

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes 0 to n-1, in any order, with no directed cycle.

    `tables[i]` has one row for each combination of the states of `parents[i]`, the last parent
    changing fastest, and one column for each state of node i.
    """

    parents: tuple[tuple[int, ...], ...]
    tables: tuple[Floats, ...]

    def __post_init__(self) -> None:
        if len(self.tables) != len(self.parents):
            raise ValueError(f"{len(self.parents)} nodes cannot have {len(self.tables)} tables")
        for node, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            others = {parent for parent in parents if parent != node and 0 <= parent < len(self.parents)}
            if len(others) != len(parents):
                raise ValueError(f"the parents of node {node} must be other nodes, each named once")
            shape = (STATE_COUNT ** len(parents), STATE_COUNT)
            if np.shape(table) != shape:
                raise ValueError(f"the table of node {node} has shape {np.shape(table)}, not {shape}")

    @property
    def families(self) -> list[tuple[int, ...]]:
        """The axes of each table: a node's parents, then the node."""
        return [(*parents, node) for node, parents in enumerate(self.parents)]
