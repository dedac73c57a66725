"""Reductions, scans, sorting and dots. A floating sum must be exact in any order."""

from __future__ import annotations

from typing import Any

import numpy as np

from model.elements import (
    BOOL,
    FLOAT,
    HALF,
    INT,
    Array,
    Shape,
    Type,
    common,
    convert,
    exact,
    promoted,
    quantum,
    require,
)
from model.functions import Operator
from model.movement import sealed
from model.tree import Expression, call_template, pure

# Each stands for a reduction or scan by a built-in operator.
NAMED_OPERATORS = {
    "sum": Operator("add", np.add),
    "prod": Operator("mul", np.multiply),
    "reduce_max": Operator("max", np.fmax),
    "reduce_min": Operator("min", np.fmin),
    "any": Operator("logical_or", np.logical_or),
    "all": Operator("logical_and", np.logical_and),
}
REDUCING_SUBSCRIPTS = {"sum": "+", "reduce_max": "max", "reduce_min": "min"}
FLOAT8_SUM_PRECISION = 13


def _require_exact_sums(magnitude: Array, step: float, precision: int, type: Type) -> None:
    require((magnitude <= step * 2.0**precision) & (magnitude <= type.largest), "inexact sum")


def running(values: Array, operator: Operator, type: Type, active: Array | None = None) -> Array:
    """The inclusive scan of the active elements along the last axis."""
    if type.is_float and operator.name == "add":
        _require_exact_sums(np.abs(values).sum(-1), quantum(values), type.precision, type)
    values = values.copy()
    present = np.ones(values.shape, bool) if active is None else active.copy()
    distance = 1
    while distance < values.shape[-1]:
        earlier, later = (..., slice(None, -distance)), (..., slice(distance, None))
        combined = np.where(present[earlier], operator.combine(values[earlier], values[later]), values[later])
        values[later] = np.where(present[later], combined, values[earlier])
        present[later] = present[later] | present[earlier]
        distance *= 2
    return values


def running_from(first: Array, values: Array, operator: Operator, type: Type, active: Array | None = None) -> Array:
    """The exclusive scan."""
    column = (*values.shape[:-1], 1)
    shifted = np.concatenate([np.broadcast_to(first, column), values], -1)
    present = None if active is None else np.concatenate([np.ones(column, bool), active], -1)
    return running(shifted, operator, type, present)[..., :-1]


def _with_axis_last(values: Array, axis: int | None) -> Array:
    return values.reshape(-1) if axis is None else np.moveaxis(values, axis, -1)


def _without_axis(shape: Shape, axis: int | None) -> Shape:
    return () if axis is None else tuple(extent for i, extent in enumerate(shape) if i != axis % len(shape))


def _reduction(
    name: str, template: str, operand: Expression, type: Type, operator: Operator, axis: int | None
) -> Expression:
    def function(values: Array) -> Array:
        return running(_with_axis_last(convert(values, type), axis), operator, type)[..., -1]

    return sealed(
        pure(name, type, template, [operand], function, _without_axis(operand.shape, axis), operator.definition)
    )


def _optional(axis: int | None) -> list[int]:
    return [] if axis is None else [axis]


def _sum_type(type: Type) -> Type:
    return FLOAT if type.is_float and type.size < 4 else promoted(type)


def reduce(operand: Expression, operator: Operator, axis: int | None) -> Expression:
    template = call_template("reduce", 1, operator.name, *_optional(axis))
    name = "reduce, user's operator" if operator.definition else "reduce"
    return _reduction(name, template, operand, operand.type, operator, axis)


def named_reduction(name: str, operand: Expression, axis: int | None, as_subscript: bool = False) -> Expression:
    type = BOOL if name in ("any", "all") else _sum_type(operand.type) if name in ("sum", "prod") else operand.type
    template = call_template(name, 1, *_optional(axis))
    if as_subscript and axis is not None and name in REDUCING_SUBSCRIPTS:
        template = f"{{0}}[{':, ' * (axis % len(operand.shape))}{REDUCING_SUBSCRIPTS[name]}]"
    return _reduction(name, template, operand, type, NAMED_OPERATORS[name], axis)


def position_of_extreme(name: str, operand: Expression, axis: int | None) -> Expression:
    def function(values: Array) -> Array:
        values = _with_axis_last(values, axis)
        best = (np.fmax if name == "argmax" else np.fmin).reduce(values, -1, keepdims=True)
        return np.asarray(np.argmax(values == best, -1), np.int32)

    template = call_template(name, 1, *_optional(axis))
    return sealed(pure(name, INT, template, [operand], function, _without_axis(operand.shape, axis)))


def scan(operand: Expression, operator: Operator, axis: int, first: Expression | None = None) -> Expression:
    def function(values: Array, start: Array | None = None) -> Array:
        values = _with_axis_last(values, axis)
        if start is None:
            return np.moveaxis(running(values, operator, operand.type), -1, axis)
        return np.moveaxis(running_from(start, values, operator, operand.type), -1, axis)

    name, operands = ("scan", [operand]) if first is None else ("exclusive_scan", [operand, first])
    template = f"{name}({{0}}, {operator.name}, {'' if first is None else '{1}, '}{axis})"
    name += ", user's operator" if operator.definition else ""
    return pure(name, operand.type, template, operands, function, definition=operator.definition)


def cumulative(reduction: str, operand: Expression, axis: int) -> Expression:
    type, name = _sum_type(operand.type), "cum" + reduction

    def function(values: Array) -> Array:
        values = _with_axis_last(convert(values, type), axis)
        return np.moveaxis(running(values, NAMED_OPERATORS[reduction], type), -1, axis)

    return pure(name, type, call_template(name, 1, axis), [operand], function)


def sort(operand: Expression, axis: int, descending: bool) -> Expression:
    def function(values: Array) -> Array:
        if not descending:
            return np.sort(values, axis)
        return -np.sort(-values, axis) if operand.type.is_float else np.flip(np.sort(values, axis), axis)

    return pure("sort", operand.type, call_template("sort", 1, axis, *["true"] * descending), [operand], function)


def dot_type(left: Type, right: Type) -> Type:
    return _sum_type(common(left, right))


def dot(spelling: str, left: Expression, right: Expression, addend: Expression | None = None) -> Expression:
    """`spelling` is `dot`, `dot_tf32` or `@`."""
    type = dot_type(left.type, right.type)

    def function(a: Array, b: Array, c: Any = 0) -> Array:
        a, b, c = (convert(np.asarray(each), type) for each in (a, b, c))
        if type.is_float:
            require(min(quantum(a), quantum(b)) >= 2**-6, "may be flushed")
            precision = FLOAT8_SUM_PRECISION if 1 in (left.type.size, right.type.size) else type.precision
            magnitude = np.abs(a) @ np.abs(b) + np.abs(c)
            _require_exact_sums(magnitude, min(quantum(a) * quantum(b), quantum(c)), precision, type)
            if spelling == "dot_tf32":
                exact(np.frexp(a)[0], HALF), exact(np.frexp(b)[0], HALF)
        return np.asarray(a @ b + c)

    operands = [left, right] if addend is None else [left, right, addend]
    template = "({0} @ {1})" if spelling == "@" else call_template(spelling, len(operands))
    shape = (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    name = "dot_tf32" if spelling == "dot_tf32" else f"dot of {left.type.name}"
    return sealed(pure(name, type, template, operands, function, shape))
