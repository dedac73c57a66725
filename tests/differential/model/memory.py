"""Pointers, loads, stores and atomics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from model.elements import BOOL, LONG, Array, Type, convert, encode, exact, pointer_to, require
from model.machine import Buffer, State
from model.tree import Expression, call_template, joint_shape, pure

COMMUTATIVE_ATOMICS: dict[str, Any] = {
    "atomic_add": np.add,
    "atomic_min": np.fmin,
    "atomic_max": np.fmax,
    "atomic_and": np.bitwise_and,
    "atomic_or": np.bitwise_or,
    "atomic_xor": np.bitwise_xor,
}


def pointee(pointer: Expression) -> Type:
    assert pointer.type.pointee
    return pointer.type.pointee


def start_of(buffer: Buffer, name: str | None = None, skipped: int = 0) -> Expression:
    """The pointer to a buffer, or under another name to one of its later elements."""

    def meaning(state: State, _: Expression) -> Array:
        state.buffers[buffer.number] = buffer
        return np.asarray(buffer.address + skipped * buffer.contents.itemsize, np.int64)

    return Expression(
        "aliased buffer" if name else "buffer", pointer_to(buffer.type), (), name or buffer.name, (), meaning
    )


def _advanced(type: Type) -> Callable[[Array, Array], Any]:
    return lambda addresses, indices: addresses + indices.astype(np.int64) * type.storage.itemsize


def advance(pointer: Expression, index: Expression) -> Expression:
    return pure("pointer +", pointer.type, "({0} + {1})", [pointer, index], _advanced(pointee(pointer)))


def distance(left: Expression, right: Expression) -> Expression:
    def function(x: Array, y: Array) -> Any:
        require(np.abs(x - y) < 2**32, "different buffers")
        return (x - y) // pointee(left).storage.itemsize

    return pure("pointer -", LONG, "({0} - {1})", [left, right], function)


def reinterpret(pointer: Expression, type: Type) -> Expression:
    return pure("pointer cast", pointer_to(type), f"(({type.name}*){{0}})", [pointer], lambda x: x)


def address_of_member(pointer: Expression, name: str) -> Expression:
    struct = pointee(pointer)
    assert struct.storage.fields
    offset = struct.storage.fields[name][1]
    return pure("->", pointer_to(dict(struct.members)[name]), f"(&{{0}}->{name})", [pointer], lambda x: x + offset)


def _access(construct: str, template: str, operands: Sequence[Expression], locate: Callable[..., Any]) -> Expression:
    type = pointee(operands[0])

    def addresses(state: State, node: Expression) -> Array:
        return np.asarray(locate(*(operand.evaluate(state) for operand in node.operands)))

    def read(state: State, node: Expression) -> Array:
        return state.load(addresses(state, node), type, state.active(node.shape))

    def write(state: State, node: Expression, values: Array) -> None:
        state.store(addresses(state, node), type, state.active(node.shape), values)

    return Expression(construct, type, joint_shape(*operands), template, tuple(operands), read, write)


def dereference(pointer: Expression) -> Expression:
    return _access("*p", "(*{0})", [pointer], lambda addresses: addresses)


def load_in_function(pointer: Expression) -> Expression:
    """The caller's mask holds in there."""
    load = _access("load in a function", "fetch({0})", [pointer], lambda addresses: addresses)
    return replace(load, write=None, definition="auto fetch(auto p) { return *p; }")


def element(pointer: Expression, index: Expression) -> Expression:
    return _access("p[i]", "{0}[{1}]", [pointer, index], _advanced(pointee(pointer)))


def masked_load(mask: Expression, pointer: Expression) -> Expression:
    def read(state: State, node: Expression) -> Array:
        condition, addresses = (operand.evaluate(state) for operand in node.operands)
        with state.under(*state.masks, convert(condition, BOOL)):
            return state.load(addresses, node.type, state.active(node.shape))

    return Expression("*?(m) p", pointee(pointer), pointer.shape, "(*?({0}) {1})", (mask, pointer), read)


def _combined(name: str, type: Type, addresses: Array, old: Array, values: Array) -> Array:
    """For each element, what its address holds once all have acted."""
    _, first, group = np.unique(addresses, return_index=True, return_inverse=True)
    totals = old[first]
    if type.is_float and name == "atomic_add":
        magnitude = np.abs(totals)
        np.add.at(magnitude, group, np.abs(values))
        require((values * 2 % 1 == 0) & (old * 2 % 1 == 0), "inexact sum")
        require(magnitude * 2 <= 2.0**type.precision, "inexact sum")
    COMMUTATIVE_ATOMICS[name].at(totals, group, values)
    return np.asarray(totals[group])


def _replaced(name: str, type: Type, old: Array, operands: Sequence[Array]) -> Array:
    if name == "atomic_load":
        return old
    if name == "atomic_cas":
        if type.is_float:
            require((np.abs(old) > 0) | (np.abs(operands[0]) > 0), "bits of a zero or NaN")
        return np.where(encode(old, type) == encode(operands[0], type), operands[1], old)
    return operands[0]


def atomic(name: str, pointer: Expression, operands: Sequence[Expression], result_used: bool) -> Expression:
    """Elements may share an address only where their order cannot show."""
    type = pointee(pointer)

    def meaning(state: State, node: Expression) -> Array:
        addresses, *values = (np.broadcast_to(operand.evaluate(state), node.shape) for operand in node.operands)
        active = np.broadcast_to(state.mask(), node.shape)
        old = state.load(addresses, type, active)
        touched, values = addresses[active], [convert(each, type)[active] for each in values]
        if result_used or name not in COMMUTATIVE_ATOMICS:
            require(len(np.unique(touched)) == len(touched), "order of atomics")
        if name in COMMUTATIVE_ATOMICS:
            new = _combined(name, type, touched, old[active], values[0])
        else:
            new = _replaced(name, type, old[active], values)
        state.store(touched, type, np.ones(len(touched), bool), exact(new, type) if type.is_float else new)
        return old

    template = call_template(name, 1 + len(operands))
    return Expression(name, type, joint_shape(pointer, *operands), template, (pointer, *operands), meaning)
