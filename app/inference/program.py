"""Lays schedules out as the flat arrays that the kernel runs.

Every table keeps its axes in elimination order. So the last variable of a step is the last axis of
each table that has it, and its four states are one vector in memory.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.inference.contraction import STEP, Finish
from app.inference.elimination import cells
from app.inference.kernel import PART, PORT
from app.inference.network import STATE_COUNT, Floats, Integers
from app.inference.products import Factor, Products
from app.inference.schedule import Schedule, Step, schedule

Shape = tuple[tuple[bool, bool, bool], ...]
"""For each variable of a step, whether its result, its left and its right operand have it."""


@dataclass(frozen=True)
class Program:
    parts: np.ndarray
    ports: np.ndarray
    steps: np.ndarray
    offsets: np.ndarray
    scratch_cells: int
    table_order: Integers
    """Where each cell of the kernel's tables lies in the network's tables, laid end to end."""

    def arrange(self, tables: Sequence[Floats]) -> Floats:
        flat = np.concatenate([np.empty(0), *(np.ravel(table) for table in tables)])
        return np.take(flat, self.table_order, out=aligned_cells(len(flat)))


def aligned_cells(count: int) -> Floats:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(count + 8)
    start = -spare.__array_interface__["data"][0] % 64 // 8
    return spare[start : start + count]


def build_program(plans: Sequence[Products]) -> Program:
    families = {node: family for plan in plans for node, family in plan.elimination.families.items()}
    starts = np.cumsum([0, *(cells(len(families[node])) for node in range(len(families)))]).tolist()
    table_order = np.empty(starts[-1], np.int64)
    loops = _Loops()
    parts: list[tuple[int, ...]] = []
    ports: list[tuple[int, ...]] = []
    steps: list[tuple[int, ...]] = []
    scratch_cells = 0
    for plan in plans:
        elimination, stages = plan.elimination, schedule(plan)
        rank = {variable: place for place, variable in enumerate(elimination.order)}
        for node, family in elimination.families.items():
            axes = sorted(range(len(family)), key=lambda axis: rank[family[axis]])
            table = np.arange(starts[node], starts[node + 1]).reshape([STATE_COUNT] * len(family))
            table_order[starts[node] : starts[node + 1]] = table.transpose(axes).ravel()
        places, size = _place_factors(plan, stages)
        places |= {table: ~starts[node] for node, table in plan.tables.items()}
        scratch_cells = max(scratch_cells, size)

        # The ports of a split node come first, side by side.
        split = set(elimination.clones.values())
        nodes = {variable: elimination.clones.get(variable, variable) for variable in elimination.order}
        bounds = [len(ports), len(ports) + len(split) + len(elimination.clones), len(ports) + len(nodes)]
        for variable in sorted(nodes, key=lambda v: (nodes[v] not in split, nodes[v])):
            ports.append(
                (nodes[variable], places[plan.likelihoods[variable]], places[stages.messages[variable]])
            )
        for stage in (stages.opening, stages.repeated, stages.closing):
            bounds.append(len(steps))
            steps.extend(loops.encode(step, places, rank) for step in stage)
        parts.append((*bounds, len(steps)))
    return Program(
        parts=np.array(parts, PART),
        ports=np.array(ports, PORT),
        steps=np.array(steps, STEP),
        offsets=np.concatenate([np.empty((0, 2), np.uint32), *loops.offsets]),
        scratch_cells=scratch_cells,
        table_order=table_order,
    )


def _place_factors(plan: Products, stages: Schedule) -> tuple[dict[Factor, int], int]:
    """Gives each factor a place in scratch memory, reusing the places of those that are spent."""
    steps = stages.opening + stages.repeated + stages.closing
    uses = Counter(operand for step in steps for operand in step[1:])
    # These are read again after their last step: by the next round, or for the marginals.
    lasting = {operand for step in stages.repeated for operand in step[1:]}
    lasting -= {step.result for step in stages.repeated}
    lasting |= {*plan.likelihoods.values(), *stages.messages.values(), *plan.tables.values()}
    free: defaultdict[int, list[int]] = defaultdict(list)
    places = {likelihood: STATE_COUNT * i for i, likelihood in enumerate(plan.likelihoods.values())}
    size = STATE_COUNT * len(places)
    for result, *operands in steps:
        if spent := free[len(result.scope)]:
            places[result] = spent.pop()
        else:
            places[result] = size
            size += cells(len(result.scope))
        for operand in operands:
            uses[operand] -= 1
            if not uses[operand] and operand not in lasting:
                free[len(operand.scope)].append(places[operand])
    return places, size


class _Loops:
    """The index maps of steps. Steps of one shape share theirs, which keeps them few and in cache."""

    def __init__(self) -> None:
        self.offsets: list[np.ndarray] = []
        self._count = 0
        self._known: dict[Shape, tuple[int, ...]] = {}

    def encode(self, step: Step, places: dict[Factor, int], rank: dict[int, int]) -> tuple[int, ...]:
        result, left, right = step
        variables = sorted(left.scope | right.scope, key=rank.__getitem__)
        if variables[-1] not in left.scope:
            left, right = right, left
        shape = tuple((v in result.scope, v in left.scope, v in right.scope) for v in variables)
        if shape not in self._known:
            self._known[shape] = self._lay_out(shape)
        return (places[result], places[left], places[right], *self._known[shape])

    def _lay_out(self, shape: Shape) -> tuple[int, ...]:
        has = np.array(shape)[:, 1:]
        strides = has * STATE_COUNT ** (has.sum(axis=0) - has.cumsum(axis=0))
        kept = [axis for axis, (in_result, _, _) in enumerate(shape[:-1]) if in_result]
        summed = [axis for axis in range(len(shape) - 1) if axis not in kept]
        if not shape[-1][0]:
            finish, rows = Finish.ADD_LANES, strides[kept.pop()]
        elif kept:
            finish, rows = Finish.KEEP, strides[kept.pop()]
        else:
            # With no other variable, the four rows repeat one product. Scale does not matter.
            finish, rows = Finish.ADD_ROWS, strides[summed.pop()] if summed else (0, 0)
        blocks = self._add_offsets(strides[kept])
        terms = self._add_offsets(strides[summed])
        return (
            cells(sum(axis[0] for axis in shape)),
            *rows,
            blocks,
            terms,
            self._count,
            shape[-1][2],
            finish,
        )

    def _add_offsets(self, strides: Integers) -> int:
        offsets = np.zeros((1, 2), np.int64)
        for stride in strides:
            offsets = (offsets[:, None] + np.arange(STATE_COUNT)[:, None] * stride).reshape(-1, 2)
        self.offsets.append(offsets.astype(np.uint32))
        self._count += len(offsets)
        return self._count - len(offsets)
