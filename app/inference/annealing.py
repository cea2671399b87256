"""Lowers the cost of a tree of products by regrouping them: (a b) c becomes (a c) b.

This is simulated annealing on a contraction tree (Kalachev, Panteleev and Yung 2021). Its random
numbers come from a fixed sequence, so one graph always gives one tree.
"""

import math

import numpy as np

from app.inference.jit import bare_helper, bare_kernel

WIDEST = 16
FACTOR = np.dtype(
    [
        ("operands", "i4", (2,)),  # -1 for a table or a likelihood
        ("size", "i4"),
        ("scope", "i4", (WIDEST,)),
        ("union", "i4"),  # how many variables its operands have between them
        ("varies", "i4"),  # 0 if it is made of tables alone, so that no message goes back to it
    ]
)

_HEAT = 0.2
_A, _B, _RESULT = 1, 2, 4


@bare_helper
def _cost(union: int, size: int, messages: int) -> float:
    """A product and the messages back through it. Storing a cell takes about as long as three terms."""
    return float((1 + messages) * (1 << 2 * union) + 6 * (1 << 2 * size))


@bare_kernel
def total_cost(factors: np.ndarray, first_product: int) -> float:
    total = 0.0
    for factor in factors[first_product:]:
        messages = factors[factor.operands[0]].varies + factors[factor.operands[1]].varies
        total += _cost(factor.union, factor.size, messages)
    return total


@bare_kernel
def anneal(factors: np.ndarray, first_product: int, marks: np.ndarray, sweeps: int) -> None:
    """`marks` has a zero for each variable. The heat falls evenly to nothing over the sweeps."""
    state = 1
    for sweep in range(sweeps):
        temperature = _HEAT * (1 - (sweep + 1) / sweeps)
        for top in factors[first_product:]:
            state = (state * 1103515245 + 12345) % 2**31
            side, kept = state >> 30, state >> 29 & 1
            if top.operands[side] < first_product:
                side = 1 - side
                if top.operands[side] < first_product:
                    continue
            lower = factors[top.operands[side]]
            a, b = factors[lower.operands[kept]], factors[lower.operands[1 - kept]]
            c = factors[top.operands[1 - side]]
            for factor, mark in ((a, _A), (b, _B), (top, _RESULT)):
                for place in range(factor.size):
                    marks[factor.scope[place]] |= mark

            # The new lower product keeps the variables of a and c that b or the result still needs.
            lower_union, size, top_union = a.size, 0, b.size
            for place in range(a.size):
                mark = marks[a.scope[place]]
                size += mark & (_B | _RESULT) != 0
                top_union += mark & (_B | _RESULT) == _RESULT
            for place in range(c.size):
                mark = marks[c.scope[place]]
                lower_union += mark & _A == 0
                size += mark & _A == 0
                top_union += mark & (_A | _B) == 0
            varies = a.varies | c.varies
            before = _cost(lower.union, lower.size, a.varies + b.varies)
            before += _cost(top.union, 0, lower.varies + c.varies)
            after = _cost(lower_union, size, a.varies + c.varies) + _cost(top_union, 0, varies + b.varies)
            chance = (state % 2**29 + 1) / 2**29
            if size < WIDEST and (
                after <= before or math.log(after / before) < -temperature * math.log(chance)
            ):
                lower.size = 0
                for place in range(a.size + c.size):
                    in_a = place < a.size
                    variable = a.scope[place] if in_a else c.scope[place - a.size]
                    if marks[variable] & (_B | _RESULT) != 0 if in_a else marks[variable] & _A == 0:
                        lower.scope[lower.size] = variable
                        lower.size += 1
                lower.union, lower.varies, top.union = lower_union, varies, top_union
                lower.operands[1 - kept], top.operands[1 - side] = (
                    top.operands[1 - side],
                    lower.operands[1 - kept],
                )
            for factor in (a, b, top):
                for place in range(factor.size):
                    marks[factor.scope[place]] = 0
