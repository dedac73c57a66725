"""Runs of accesses to one buffer at related indices, which just meet or just miss. They test where barriers go."""

from __future__ import annotations

from model import memory, movement, statements
from model.arithmetic import binary, cast, integer
from model.elements import BOOL, INT, require
from model.tree import Block, Expression, Statement, execute

from generator import indices, values
from generator.context import ONE, Context, Local

# Room for indices to go below the first one.
MARGIN = 1024


def _related(context: Context, index: Expression, span: int, counter: Expression) -> Expression:
    distance = context.pick([0, 0, 1, -1, 2, 4, 32, span, span, span - 1, -span, span // 2, *index.shape[-1:]])
    way = context.random.randrange(10)
    if way == 0:
        index = binary("-", integer(span - 1), index)
    elif way == 1:
        index = binary("^", index, integer(context.pick([1, 4, 32])))
    elif way == 2:
        index = movement.flip(index, context.axis(index.shape))
    elif way == 3:
        index = binary("+", binary("*", index, integer(2)), integer(context.pick([0, 1])))
    elif way == 4:
        index = indices.distinct(context, index.shape)
    return binary("+", binary("+", index, counter), integer(MARGIN + distance))


def _access(context: Context, start: Expression, index: Expression, held: Expression) -> Statement:
    place, shape = memory.element(start, index), index.shape
    way = context.weighted({"store": 4, "load": 4, "update": 2, "scalar": 1.5, "atomic": 1})
    if way == "scalar" and not context.place.masked:
        single = memory.element(start, integer(int(context.pick(context.peek(index).ravel().tolist()))))
        if context.chance(0.5):
            return statements.assign(single, values.value(context, held.type, (), 0))
        return statements.assign(held, single, "+")
    if way == "atomic" and held.type.size >= 4:
        return statements.discard(
            memory.atomic("atomic_add", memory.advance(start, index), [cast(ONE, held.type)], False)
        )
    if way == "load":
        access = statements.assign(held, place, context.pick(["", "+", "+"]))
    else:
        access = statements.assign(place, binary("+", held, ONE), "+" * (way == "update"))
    if context.chance(0.2):
        return statements.masked(context.masked(lambda: values.mask(context, context.narrower(shape), 0)), (access,))
    return statements.branch(values.mask(context, (), 0), (access,)) if context.chance(0.1) else access


def accesses(context: Context) -> Block:
    shape = context.shape()
    require(len(shape) > 0, "one element stays with one thread")
    type = context.arithmetic_type(lambda type: type != BOOL and not (type.is_float and type.size == 1))
    index = indices.distinct(context, shape, dense=context.chance(0.7))
    span = int(context.peek(index).max()) + 1
    held, counter = statements.variable(context.name("v"), type, shape), statements.variable(context.name("i"), INT, ())
    first = statements.declare(held, values.value(context, type, shape, 0))
    loops, step = context.chance(0.6), context.pick([1, 4, span, span, span - 1 or 1, span // 2 or 1])
    for state in context.states:
        execute([statements.declare(counter, integer(0))], state)
    body: Block = ()
    for _ in range(context.random.randint(2, 5)):
        offset = (
            counter
            if loops and context.chance(0.8)
            else context.pick([integer(0), integer(0), indices.scalar(context)])
        )
        body += (_access(context, context.writable(type), _related(context, index, span, offset), held),)
    if loops:
        body = (statements.for_loop(counter, integer(0), "<", binary("*", ONE, integer(3 * step)), step, body),)
    context.locals.append(Local(held, unread=True))
    return (first, *body)
