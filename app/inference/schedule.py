"""Collect and distribute as a list of steps, each a product of two tables summed onto a third.

No clique table is ever built. Within a clique the smallest factors are multiplied first, and the last
product sums out a variable as it goes. Distributing retraces those steps (Darwiche 2003, the
differential approach): what arrives at a variable's likelihood is the message from all the rest of the
network, so the two multiply to its marginal.
"""

import heapq
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from app.inference.elimination import Elimination


class Changes(IntEnum):
    """How often a factor's values change."""

    NEVER = 0
    EACH_STUDENT = 1
    EACH_ROUND = 2


@dataclass(eq=False, slots=True)
class Factor:
    scope: frozenset[int]
    """Variables, by their place in the elimination order."""
    changes: Changes
    operands: "tuple[Factor, Factor] | None" = None


class Step(NamedTuple):
    result: Factor
    left: Factor
    right: Factor


@dataclass(frozen=True)
class Schedule:
    tables: dict[int, Factor]
    """By node."""
    likelihoods: dict[int, Factor]
    """By variable, as are the `messages` that come back to them."""
    messages: dict[int, Factor]
    opening: list[Step]
    repeated: list[Step]
    """The steps between the ends of cut edges, which run once in each round."""
    closing: list[Step]


def schedule(elimination: Elimination) -> Schedule:
    rank = {variable: place for place, variable in enumerate(elimination.order)}
    split = {*elimination.clones, *elimination.clones.values()}
    likelihoods = {
        variable: Factor(
            frozenset([place]), Changes.EACH_ROUND if variable in split else Changes.EACH_STUDENT
        )
        for variable, place in rank.items()
    }
    tables = {
        node: Factor(frozenset(rank[variable] for variable in family), Changes.NEVER)
        for node, family in elimination.families.items()
    }
    buckets = [[likelihood] for likelihood in likelihoods.values()]
    for table in tables.values():
        buckets[min(table.scope)].append(table)

    # Cuts can leave a part in pieces, each with a root of its own.
    roots = []
    for place, bucket in enumerate(buckets):
        left, right = _last_pair(bucket)
        message = _product(left, right)
        message.scope -= {place}
        if message.scope:
            buckets[min(message.scope)].append(message)
        else:
            roots.append((left, right))

    opening: list[Step] = []
    repeated: list[Step] = []
    closing: list[Step] = []
    returned: dict[Factor, Factor] = {}
    for left, right in roots:
        returned[left], returned[right] = right, left
        products = _products_under(left, right)
        for step in reversed(products):
            (repeated if step.result.changes == Changes.EACH_ROUND else opening).append(step)
        for product, left, right in products:
            for operand, other in ((left, right), (right, left)):
                if operand.changes != Changes.NEVER:
                    returned[operand] = Factor(operand.scope, operand.changes)
                    steps = repeated if operand.changes == Changes.EACH_ROUND else closing
                    steps.append(Step(returned[operand], returned[product], other))
    messages = {variable: returned[likelihood] for variable, likelihood in likelihoods.items()}
    return Schedule(tables, likelihoods, messages, opening, repeated, closing)


def _product(left: Factor, right: Factor) -> Factor:
    return Factor(left.scope | right.scope, max(left.changes, right.changes), (left, right))


def _last_pair(bucket: list[Factor]) -> tuple[Factor, Factor]:
    """Multiplies factors, the smallest product first, until two are left."""
    left = len(bucket)
    # A hub has thousands of factors but few scopes, so merging equal scopes keeps the search small.
    factors: list[Factor] = []
    for factor in sorted(bucket, key=lambda f: (len(f.scope), sorted(f.scope), f.changes)):
        if left > 2 and factors and factors[-1].scope == factor.scope:
            factors[-1] = _product(factors[-1], factor)
            left -= 1
        else:
            factors.append(factor)

    def candidate(one: int, other: int) -> tuple[int, int, int, int]:
        a, b = factors[one], factors[other]
        return (len(a.scope | b.scope), max(a.changes, b.changes), one, other)

    unused = set(range(len(factors)))
    heap = sorted(candidate(one, other) for one, other in combinations(range(len(factors)), 2))
    while len(unused) > 2:
        *_, one, other = heapq.heappop(heap)
        if one in unused and other in unused:
            unused -= {one, other}
            factors.append(_product(factors[one], factors[other]))
            for rest in unused:
                heapq.heappush(heap, candidate(rest, len(factors) - 1))
            unused.add(len(factors) - 1)
    return factors[min(unused)], factors[max(unused)]


def _products_under(*factors: Factor) -> list[Step]:
    """Depth first, so that a table is used while it is still in the processor's cache."""
    steps = []
    stack = list(factors)
    while stack:
        factor = stack.pop()
        if factor.operands:
            steps.append(Step(factor, *factor.operands))
            stack.extend(factor.operands)
    return steps
