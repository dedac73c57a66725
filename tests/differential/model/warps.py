"""Warp operations. Under a mask, those that count active elements are right only in the active elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from model.collectives import running, running_from
from model.elements import BOOL, ULONG, Array, Type, require
from model.functions import Operator
from model.machine import State
from model.tree import Expression, call_template, pure

SHUFFLES = ("shuffle", "shuffle_up", "shuffle_down", "shuffle_xor")

# Of each segment's predicates and active elements.
VOTES: dict[str, Callable[[Array, Array], Any]] = {
    "vote_any": lambda holds, active: (holds & active).any(-1),
    "vote_all": lambda holds, active: (holds | ~active).all(-1),
    "vote_uniform": lambda holds, active: ~(holds & active).any(-1) | (holds | ~active).all(-1),
    "ballot": lambda holds, active: ((holds & active) << np.arange(holds.shape[-1], dtype="u8")).sum(-1, dtype="u8"),
}


def shuffle(name: str, operand: Expression, lane: Expression, width: int) -> Expression:
    def function(values: Array, amount: Array) -> Array:
        amount, own = amount.astype(np.int64), np.arange(values.shape[-1])
        first = own & -width
        if name == "shuffle":
            source = first + (amount & (width - 1))
        else:
            require((amount >= 0) & (amount < max(width, 32)), "shuffle distance")
            source = {"shuffle_up": own - amount, "shuffle_down": own + amount, "shuffle_xor": own ^ amount}[name]
            source = np.where(source < first if name == "shuffle_up" else source >= first + width, own, source)
        return np.take_along_axis(values, np.broadcast_to(source, values.shape), -1)

    return pure(name, operand.type, call_template(name, 2, width), [operand, lane], function)


def _by_segment(
    name: str,
    type: Type,
    template: str,
    operands: tuple[Expression, ...],
    width: int,
    function: Callable[..., Array],
    definition: str = "",
) -> Expression:
    def meaning(state: State, node: Expression) -> Array:
        values, *rest = (operand.evaluate(state) for operand in node.operands)
        segments, active = values.reshape(-1, width), np.broadcast_to(state.mask(), node.shape).reshape(-1, width)
        return np.broadcast_to(function(segments, active, *rest), segments.shape).reshape(node.shape)

    return Expression(name, type, operands[0].shape, template, operands, meaning, definition=definition)


def vote(name: str, operand: Expression, width: int) -> Expression:
    def function(values: Array, active: Array) -> Array:
        return np.asarray(VOTES[name](values != 0, active))[:, np.newaxis]

    type = ULONG if name == "ballot" else BOOL
    return _by_segment(name, type, call_template(name, 1, width), (operand,), width, function)


def warp_fold(name: str, operand: Expression, operator: Operator, width: int) -> Expression:
    """`warp_reduce` or `warp_scan`."""

    def function(values: Array, active: Array) -> Array:
        scanned = running(values, operator, operand.type, active)
        return scanned[:, -1:] if name == "warp_reduce" else scanned

    template = call_template(name, 1, operator.name, width)
    return _by_segment(name, operand.type, template, (operand,), width, function, operator.definition)


def warp_exclusive_scan(operand: Expression, operator: Operator, first: Expression, width: int) -> Expression:
    def function(values: Array, active: Array, start: Array) -> Array:
        return running_from(start, values, operator, operand.type, active)

    name = "warp_exclusive_scan"
    template = f"{name}({{0}}, {operator.name}, {{1}}, {width})"
    return _by_segment(name, operand.type, template, (operand, first), width, function, operator.definition)
