"""Functions that a kernel can define and call: operators for collectives, and ones to call for each element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from model.elements import AFFINE, BOOL, INT, MIXED, PAIR, UINT, Array, Type, convert
from model.machine import State
from model.movement import records
from model.tree import Expression, call_template, joint_shape, pure


@dataclass(frozen=True)
class Operator:
    name: str
    combine: Callable[[Array, Array], Array]
    commutes: bool = True
    definition: str = ""


def _defined(name: str, type: Type, body: str, combine: Callable[[Array, Array], Array], commutes: bool) -> Operator:
    name, element = f"{name}_{type.name}", type.name
    return Operator(name, combine, commutes, f"{element} {name}({element} a, {element} b) {{ {body} }}")


def _compose(a: Array, b: Array) -> Array:
    return records(AFFINE, a["scale"] * b["scale"], a["shift"] * b["scale"] + b["shift"])


def _least(a: Array, b: Array) -> Array:
    return np.where((a["key"] < b["key"]) | ((a["key"] == b["key"]) & (a["value"] < b["value"])), a, b)


def _segmented(a: Array, b: Array) -> Array:
    return np.where(b["key"] % 4 == 0, b, records(PAIR, a["key"], a["value"] + b["value"]))


def _merge(a: Array, b: Array) -> Array:
    weight, amount = np.fmax(a["weight"], b["weight"]), np.fmin(a["amount"], b["amount"])
    return records(MIXED, a["flag"] ^ b["flag"], weight, a["tag"] + b["tag"], amount)


def operators(type: Type) -> list[Operator]:
    """Associative operators on a type."""
    if type == AFFINE:
        total = "return Affine(a.scale ^ b.scale, a.shift + b.shift);"
        return [
            _defined(
                "compose", type, "return Affine(a.scale * b.scale, a.shift * b.scale + b.shift);", _compose, False
            ),
            _defined(
                "total", type, total, lambda a, b: records(type, a["scale"] ^ b["scale"], a["shift"] + b["shift"]), True
            ),
        ]
    if type == PAIR:
        least = "if (a.key < b.key || (a.key == b.key && a.value < b.value)) return a; return b;"
        segmented = "if (b.key % 4 == 0) return b; a.value += b.value; return a;"
        return [_defined("least", type, least, _least, True), _defined("segmented", type, segmented, _segmented, False)]
    if type == MIXED:
        merge = "return Mixed(a.flag ^ b.flag, max(a.weight, b.weight), a.tag + b.tag, min(a.amount, b.amount));"
        return [_defined("merge", type, merge, _merge, True)]
    if type == BOOL:
        return [
            Operator("logical_and", np.logical_and),
            Operator("logical_or", np.logical_or),
            Operator("bit_xor", np.logical_xor),
        ]
    latest = _defined("latest", type, "return b > 1 ? b : a;", lambda a, b: np.where(b > 1, b, a), False)
    found = [Operator("min", np.fmin), Operator("max", np.fmax), Operator("add", np.add), latest]
    if type.is_integer:
        found += [
            Operator("mul", np.multiply),
            Operator("bit_and", np.bitwise_and),
            Operator("bit_or", np.bitwise_or),
            Operator("bit_xor", np.bitwise_xor),
            # No zero or one is neutral for it, so padding that takes part shows.
            _defined("add_and_count", type, "return a + b + 3;", lambda a, b: a + b + a.dtype.type(3), True),
        ]
    return found


@dataclass(frozen=True)
class ScalarFunction:
    """Of two parameters, with control flow that differs between elements."""

    name: str
    type: Type
    body: str
    function: Callable[[int, int], int]


def _divisor(a: int, b: int) -> int:
    a, b = a & 1023, b & 255
    while b:
        a, b = b, a % b
    return a


def _search(a: int, b: int) -> int:
    total = 0
    for i in range(a & 7):
        if b >> i & 1:
            continue
        if total > 9:
            return -total
        total += i + 1
        if total == b & 15:
            break
    return total


def _nested(a: int, b: int) -> int:
    return sum(i * j + 1 for i in range(max(a & 3, 1)) for j in range(i, b & 3))


SCALAR_FUNCTIONS = (
    ScalarFunction(
        "divisor", UINT, "a &= 1023; b &= 255; while (b) { uint r = a % b; a = b; b = r; } return a;", _divisor
    ),
    ScalarFunction(
        "search",
        INT,
        "int total = 0; for (int i = 0; i < (a & 7); i++) { if (b >> i & 1) continue; if (total > 9) return -total; "
        "total += i + 1; if (total == (b & 15)) break; } return total;",
        _search,
    ),
    ScalarFunction(
        "nested",
        INT,
        "int total, i; do { for (int j = i; j < (b & 3); ++j) total += i * j + 1; } "
        "while (++i < (a & 3)); return total;",
        _nested,
    ),
    ScalarFunction(
        "order",
        INT,
        "if (a < b) return -1; else if (a == b) return 5; return a & 15;",
        lambda a, b: -1 if a < b else 5 if a == b else a & 15,
    ),
)


def call_for_each_element(callee: ScalarFunction, arguments: Sequence[Expression]) -> Expression:
    def meaning(state: State, node: Expression) -> Array:
        values = (convert(operand.evaluate(state), callee.type).astype(object) for operand in node.operands)
        results = np.asarray(np.frompyfunc(callee.function, 2, 1)(*values), callee.type.dtype)
        return np.asarray(results * state.active(node.shape)) if node.shape else results

    element, template = callee.type.name, call_template(callee.name, 2)
    definition = f"{element} {callee.name}({element} a, {element} b) {{ {callee.body} }}"
    shape = joint_shape(*arguments)
    return Expression("per-element call", callee.type, shape, template, tuple(arguments), meaning, None, definition)


_STEPPED = (
    "auto stepped(auto x, auto y, int n) { if (n % 5 == 0) return x; "
    "for (int i = 0; i < (n & 3); i++) { x += y; if (n & 4) continue; if (i == 1) return x; y = y * 3; } "
    "x ^= y; return x; }"
)


def stepped(start: Expression, step: Expression, count: Expression) -> Expression:
    """A function of two integer tiles of one type and shape, which returns from the middle of a loop."""

    def function(x: Array, y: Array, n: Array) -> Array:
        if n % 5 == 0:
            return x
        for i in range(int(n) & 3):
            x = x + y
            if not n & 4:
                if i == 1:
                    return x
                y = y * y.dtype.type(3)
        return np.asarray(x ^ y)

    template = call_template("stepped", 3)
    return pure("call with tiles", start.type, template, [start, step, count], function, definition=_STEPPED)
