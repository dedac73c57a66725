"""Expressions and statements. A node's meaning reads its children from the node, so the shrinker can replace them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from model.elements import Array, Shape, Type
from model.machine import State


@dataclass(frozen=True, eq=False)
class Expression:
    construct: str  # What it counts as in the table of constructs used.
    type: Type
    shape: Shape
    template: str  # A format string over the operands. It gives a primary or postfix expression.
    operands: tuple[Expression, ...]
    meaning: Callable[[State, Expression], Any]
    write: Callable[[State, Expression, Array], None] | None = None  # Of one that can be assigned to.
    definition: str = ""  # What it needs at file scope.

    def text(self) -> str:
        return self.template.format(*(operand.text() for operand in self.operands))

    def evaluate(self, state: State) -> Array:
        value = np.asarray(self.meaning(state, self))
        assert value.dtype == self.type.dtype, f"{self.text()} is {self.type.name}, not {value.dtype}"
        return value if value.shape == self.shape else np.broadcast_to(value, self.shape)

    def walk(self) -> Iterator[Expression]:
        for operand in self.operands:
            yield from operand.walk()
        yield self


@dataclass(frozen=True, eq=False)
class Statement:
    construct: str
    templates: tuple[str, ...]  # The lines before, between and after the blocks, as format strings over the operands.
    operands: tuple[Expression, ...]
    meaning: Callable[[State, Statement], None]
    blocks: tuple[Block, ...] = ()
    definition: str = ""

    def lines(self) -> Iterator[str]:
        operands = [operand.text() for operand in self.operands]
        yield self.templates[0].format(*operands)
        for block, template in zip(self.blocks, self.templates[1:]):
            yield from ("  " + line for statement in block for line in statement.lines())
            yield template.format(*operands)


Block = tuple[Statement, ...]


def execute(block: Sequence[Statement], state: State) -> None:
    for statement in block:
        statement.meaning(state, statement)


def walk(block: Sequence[Statement]) -> Iterator[Expression | Statement]:
    for statement in block:
        yield statement
        for operand in statement.operands:
            yield from operand.walk()
        for inner in statement.blocks:
            yield from walk(inner)


def joint_shape(*operands: Expression) -> Shape:
    return tuple(np.broadcast_shapes(*(operand.shape for operand in operands)))


def pure(
    construct: str,
    type: Type,
    template: str,
    operands: Sequence[Expression],
    function: Callable[..., Any],
    shape: Shape | None = None,
    definition: str = "",
) -> Expression:
    """A function of its operands' values. By default its shape is theirs, broadcast together."""

    def meaning(state: State, node: Expression) -> Any:
        return function(*(operand.evaluate(state) for operand in node.operands))

    shape = joint_shape(*operands) if shape is None else shape
    return Expression(construct, type, shape, template, tuple(operands), meaning, definition=definition)


def call_template(name: str, count: int, *constants: object) -> str:
    return f"{name}({', '.join([f'{{{i}}}' for i in range(count)] + [str(each) for each in constants])})"


def extents(shape: Shape) -> str:
    return str(list(shape)) if shape else ""
