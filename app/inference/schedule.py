"""Collect and distribute as a list of steps, each a product of two tables summed onto a third.

Distributing retraces the products of collecting (Darwiche 2003, the differential approach). What comes
back to a variable's likelihood is the message from all the rest of the network, so the two multiply to
its marginal.
"""

from typing import NamedTuple

from app.inference.products import Changes, Factor, Products, from_the_top


class Step(NamedTuple):
    result: Factor
    left: Factor
    right: Factor


class Schedule(NamedTuple):
    opening: list[Step]
    repeated: list[Step]
    """The steps between the ends of cut edges, which run once in each round."""
    closing: list[Step]
    messages: dict[int, Factor]
    """What comes back to each variable."""


def schedule(products: Products) -> Schedule:
    opening: list[Step] = []
    repeated: list[Step] = []
    closing: list[Step] = []
    returned: dict[Factor, Factor] = {}
    for root in products.roots:
        # The root's own value, the probability of the evidence, is of no use here.
        left, right = root.operands
        returned[left], returned[right] = right, left
    below = from_the_top([operand for root in products.roots for operand in root.operands])
    for product in reversed(below):
        (repeated if product.changes == Changes.EACH_ROUND else opening).append(
            Step(product, *product.operands)
        )
    for product in below:
        for operand, other in (product.operands, product.operands[::-1]):
            if operand.changes != Changes.NEVER:
                returned[operand] = Factor(operand.scope, operand.changes)
                stage = repeated if operand.changes == Changes.EACH_ROUND else closing
                stage.append(Step(returned[operand], returned[product], other))
    messages = {variable: returned[likelihood] for variable, likelihood in products.likelihoods.items()}
    return Schedule(opening, repeated, closing, messages)
