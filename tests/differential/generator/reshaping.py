"""Random operations that change an operand's shape."""

from __future__ import annotations

import math
from collections.abc import Callable

from model import collectives, functions, movement
from model.arithmetic import cast
from model.elements import BOOL, Shape, Type, require
from model.movement import Entry
from model.tree import Expression

from generator import indices
from generator.context import Context

MakeValue = Callable[[Context, Type, Shape, int], Expression]


def _slice(context: Context, extent: int, length: int) -> slice:
    step = context.pick([step for step in (1, 1, 1, 1, 2, 2, 3, 4) if (length - 1) * step < extent])
    room = extent - 1 - (length - 1) * step
    start = context.pick([0, room, context.random.randint(0, room), context.random.randint(0, room) // length * length])
    return slice(start, start + (length - 1) * step + 1, step)


def _single(context: Context, extent: int) -> Entry:
    if context.chance(0.5):
        return context.random.randrange(extent)
    return indices.wrapped(context, indices.scalar(context), extent)


def part(context: Context, operand: Expression) -> Expression:
    def entry(extent: int) -> Entry:
        if context.chance(0.3):
            return _single(context, extent)
        usual = [each for each in (extent, extent, extent // 2, extent - 1, *context.extents) if 0 < each <= extent]
        return _slice(context, extent, context.pick(usual))

    require(len(operand.shape) > 0, "a scalar has no parts")
    return movement.subscript(operand, [entry(extent) for extent in operand.shape])


def part_shaped(context: Context, operand: Expression, shape: Shape) -> Expression:
    """A subscript that gives a shape. Raises Undefined if the axes that it tries are too short."""
    require(len(operand.shape) >= max(len(shape), 1), "too few axes")
    kept = dict(zip(sorted(context.random.sample(range(len(operand.shape)), len(shape))), shape))
    entries = [
        _slice(context, extent, kept[axis]) if axis in kept else _single(context, extent)
        for axis, extent in enumerate(operand.shape)
    ]
    return movement.subscript(operand, entries)


def adapted(context: Context, operand: Expression, shape: Shape) -> Expression:
    """Raises Undefined if no one operation gives the shape."""
    if len(shape) > 1 and sorted(operand.shape) == sorted(shape):
        axes = context.random.sample(range(len(shape)), len(shape))
        order = [axes.pop([operand.shape[axis] for axis in axes].index(extent)) for extent in shape]
        return movement.permute(operand, order, context.chance(0.3))
    if shape and operand.shape and math.prod(operand.shape) == math.prod(shape):
        return movement.reshape(operand, shape)
    return part_shaped(context, operand, shape)


def _reshaped(context: Context, operand: Expression) -> Expression:
    left, shape = math.prod(operand.shape), []
    for _ in range(context.pick([0, 1, 1, 2, 3])):
        shape.append(context.pick([divisor for divisor in range(1, min(left, 64) + 1) if left % divisor == 0]))
        left //= shape[-1]
    shape.insert(context.random.randint(0, len(shape)), left)
    return movement.reshape(operand, tuple(shape))


def reduction(context: Context, operand: Expression, axis: int | None) -> Expression:
    type = operand.type
    if type.members or context.chance(0.35):
        return collectives.reduce(
            operand, context.pick([each for each in functions.operators(type) if each.commutes]), axis
        )
    if type != BOOL and context.chance(0.2):
        return collectives.position_of_extreme(context.pick(["argmax", "argmin"]), operand, axis)
    names = (
        ["any", "all", "sum"]
        if type == BOOL
        else ["sum", "sum", "reduce_max", "reduce_min"] + ["prod"] * type.is_integer
    )
    return collectives.named_reduction(context.pick(names), operand, axis, context.chance(0.3))


def _with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return tuple(extent if i == axis % len(shape) else each for i, each in enumerate(shape))


def derived(context: Context, operand: Expression, value: MakeValue) -> Expression:
    """Any operation on a tile that may give another shape."""
    shape, axis = operand.shape, context.axis(operand.shape)
    way = context.favoured(
        {"reduce": 5, "part": 3, "reshape": 2, "permute": 3, "concat": 1.5, "gather": 1.5, "newaxis": 1}
    )
    if way == "reduce" and not operand.type.pointee:
        return reduction(context, operand, axis if context.chance(0.85) else None)
    if way == "reshape":
        return _reshaped(context, operand)
    if way == "permute" and len(shape) > 1:
        order = context.random.sample(range(len(shape)), len(shape))
        return movement.permute(operand, order[::-1] if order == sorted(order) else order, context.chance(0.3))
    other = _with_extent(shape, axis, context.pick([shape[axis], shape[axis], 1, *context.extents[:3]]))
    if way == "concat" and context.fits(other):
        pieces = [operand, value(context, operand.type, other, 1)]
        context.random.shuffle(pieces)
        return movement.concat(pieces[0], pieces[1], axis)
    if way == "gather" and context.fits(other):
        index = value(context, context.arithmetic_type(lambda type: type.is_integer), other, 1)
        return movement.gather(operand, indices.wrapped(context, index, shape[axis]), axis)
    if way == "newaxis" and operand.type.is_arithmetic:
        position = context.random.randint(0, len(shape))
        widened = movement.sealed(movement.insert_axes(operand, [i == position for i in range(len(shape) + 1)]))
        return cast(widened, operand.type, _with_extent(widened.shape, position, context.pick(context.extents[:2])))
    return part(context, operand)
