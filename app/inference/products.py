"""The order in which collecting multiplies factors, two at a time.

No clique table is ever built. Within a clique the smallest factors are multiplied first, and a product
sums out each variable that nothing else needs. Annealing then regroups the products, across cliques
too, which gives a better elimination order.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import combinations

import numpy as np

from app.inference.annealing import FACTOR, WIDEST, anneal, total_cost
from app.inference.elimination import Elimination, cells

# Annealing gets a move for each unit of cost that it might save, up to this many: about 20 ms.
_MOST_MOVES = 300_000
_FEWEST_SWEEPS = 20
_CELLS_WORTH_ANNEALING = 200


class Changes(IntEnum):
    """How often a factor's values change."""

    NEVER = 0
    EACH_STUDENT = 1
    EACH_ROUND = 2


@dataclass(eq=False, slots=True)
class Factor:
    scope: frozenset[int]
    changes: Changes
    operands: "tuple[Factor, ...]" = ()


@dataclass(frozen=True)
class Products:
    elimination: Elimination
    """With the order in which these products sum the variables out."""
    tables: dict[int, Factor]
    """By node."""
    likelihoods: dict[int, Factor]
    """By variable."""
    roots: list[Factor]
    """One, unless cuts have left the part in pieces."""


def plan_products(elimination: Elimination) -> Products:
    rank = {variable: place for place, variable in enumerate(elimination.order)}
    split = {*elimination.clones, *elimination.clones.values()}
    likelihoods = {
        variable: Factor(
            frozenset([variable]), Changes.EACH_ROUND if variable in split else Changes.EACH_STUDENT
        )
        for variable in rank
    }
    tables = {node: Factor(frozenset(family), Changes.NEVER) for node, family in elimination.families.items()}
    buckets = {variable: [likelihood] for variable, likelihood in likelihoods.items()}
    for table in tables.values():
        buckets[min(table.scope, key=rank.__getitem__)].append(table)
    roots: list[Factor] = []
    for variable, bucket in buckets.items():
        message = _product(*_last_pair(bucket))
        message.scope -= {variable}
        (buckets[min(message.scope, key=rank.__getitem__)] if message.scope else roots).append(message)

    _regroup([*tables.values(), *likelihoods.values()], from_the_top(roots)[::-1], rank)
    order: list[int] = []
    for product in reversed(from_the_top(roots)):
        left, right = product.operands
        product.changes = max(left.changes, right.changes)
        order += sorted((left.scope | right.scope) - product.scope)
    return Products(replace(elimination, order=tuple(order)), tables, likelihoods, roots)


def from_the_top(roots: Sequence[Factor]) -> list[Factor]:
    """Every product, depth first, so that a table is used while it is still in the processor's cache."""
    products = []
    stack = list(roots)
    while stack:
        if (factor := stack.pop()).operands:
            products.append(factor)
            stack.extend(factor.operands)
    return products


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


def _regroup(leaves: list[Factor], products: list[Factor], rank: dict[int, int]) -> None:
    """Anneals a copy of the tree, and changes the products to match if the copy is cheaper."""
    if sum(cells(len(product.scope)) for product in products) < _CELLS_WORTH_ANNEALING:
        return
    factors = leaves + products
    index = {factor: place for place, factor in enumerate(factors)}
    rows = np.array(
        [
            (
                [index[operand] for operand in factor.operands] or [-1, -1],
                len(factor.scope),
                [*(rank[variable] for variable in factor.scope), *[0] * (WIDEST - len(factor.scope))],
                len(frozenset().union(*(operand.scope for operand in factor.operands))),
                factor.changes != Changes.NEVER,
            )
            for factor in factors
        ],
        FACTOR,
    )
    before = total_cost(rows, len(leaves))
    sweeps = max(_FEWEST_SWEEPS, int(min(before, _MOST_MOVES)) // len(products))
    anneal(rows, len(leaves), np.zeros(len(rank), np.uint8), sweeps)
    if total_cost(rows, len(leaves)) < before:
        variables, new = list(rank), rows[len(leaves) :]
        for product, operands, size, scope in zip(
            products, new["operands"].tolist(), new["size"].tolist(), new["scope"].tolist(), strict=True
        ):
            product.operands = tuple(factors[operand] for operand in operands)
            product.scope = frozenset(variables[place] for place in scope[:size])
