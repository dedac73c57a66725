"""Element types, their conversions and their form in memory. Values of every floating type are held as float64."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


class Undefined(Exception):
    """The language does not fix the result, or the model cannot tell that it does."""


def require(condition: Any, reason: str) -> None:
    if not np.all(condition):
        raise Undefined(reason)


@dataclass(frozen=True)
class Type:
    name: str
    kind: str  # bool, signed, unsigned, float, pointer or struct
    size: int = 0  # Of anything but a struct.
    precision: int = 0
    least_exponent: int = 0  # Of a normal number, as frexp gives it.
    largest: float = 0
    pointee: Type | None = None
    members: tuple[tuple[str, Type], ...] = ()

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_arithmetic(self) -> bool:
        return self.kind not in ("pointer", "struct")

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """What the model computes with."""
        if self.members:
            return np.dtype([(name, member.dtype) for name, member in self.members])
        if self.is_integer:
            return np.dtype(f"{'i' if self.kind == 'signed' else 'u'}{self.size}")
        return np.dtype({"bool": "?", "float": "f8", "pointer": "i8"}[self.kind])

    @cached_property
    def storage(self) -> np.dtype[Any]:
        """What memory holds."""
        if self.members:
            return np.dtype([(name, member.storage) for name, member in self.members], align=True)
        if self.is_float:
            return np.dtype(f"{'f' if self.precision > 8 else 'u'}{self.size}")
        return self.dtype


BOOL = Type("bool", "bool", 1)
CHAR, SHORT, INT, LONG = (Type(name, "signed", 1 << i) for i, name in enumerate(["char", "short", "int", "long"]))
UCHAR, USHORT, UINT, ULONG = (Type("u" + each.name, "unsigned", each.size) for each in (CHAR, SHORT, INT, LONG))
E4M3 = Type("float8_e4m3", "float", 1, 4, -5, 448)
E5M2 = Type("float8_e5m2", "float", 1, 3, -13, 57344)
HALF = Type("half", "float", 2, 11, -13, 65504)
BFLOAT16 = Type("bfloat16", "float", 2, 8, -125, 255 * 2.0**120)
FLOAT = Type("float", "float", 4, 24, -125, float(np.finfo(np.float32).max))
DOUBLE = Type("double", "float", 8, 53, -1021, float(np.finfo(np.float64).max))

INTEGERS = (CHAR, SHORT, INT, LONG, UCHAR, USHORT, UINT, ULONG)
FLOATS = (E4M3, E5M2, HALF, BFLOAT16, FLOAT, DOUBLE)
ARITHMETIC = (BOOL, *INTEGERS, *FLOATS)

AFFINE = Type("Affine", "struct", members=(("scale", UINT), ("shift", UINT)))
PAIR = Type("Pair", "struct", members=(("key", SHORT), ("value", LONG)))
MIXED = Type("Mixed", "struct", members=(("flag", BOOL), ("weight", HALF), ("tag", UCHAR), ("amount", FLOAT)))
STRUCTS = (AFFINE, PAIR, MIXED)


def pointer_to(pointee: Type) -> Type:
    return Type(pointee.name + "*", "pointer", 8, pointee=pointee)


def promoted(type: Type) -> Type:
    if type.is_float:
        return FLOAT if type.size == 1 else type
    return INT if type.size < 4 else type


def common(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions."""
    left, right = promoted(left), promoted(right)
    if {left, right} == {HALF, BFLOAT16}:
        return FLOAT
    return max(left, right, key=lambda type: (type.is_float, type.size, type.kind == "unsigned"))


def rounded(values: Array, type: Type) -> Array:
    """To the nearest value of a floating type, ties to even."""
    step = np.maximum(np.frexp(values)[1], type.least_exponent) - type.precision
    nearest = np.ldexp(np.rint(np.ldexp(values, -step)), step)
    overflow = type.largest if type.size == 1 else np.inf
    return np.asarray(np.where(np.abs(nearest) > type.largest, np.copysign(overflow, nearest), nearest), np.float64)


def exact(values: Array, type: Type) -> Array:
    """Values that a floating type holds as they are, so that fusing or keeping extra precision changes nothing."""
    require((rounded(values, type) == values) | np.isnan(values), "inexact")
    return values


def convert(values: Array, type: Type) -> Array:
    if not type.is_arithmetic:
        return values
    if type == BOOL:
        return np.asarray(values != 0)
    if type.is_float:
        # A long double holds any 64-bit integer, so it is rounded only once.
        return rounded(values.astype(np.longdouble if values.dtype.kind in "iu" else np.float64), type)
    if values.dtype.kind == "f":
        limits = np.iinfo(type.dtype)
        whole = np.trunc(np.nan_to_num(values)).astype(np.longdouble)
        values = np.asarray(np.clip(whole, np.longdouble(limits.min), np.longdouble(limits.max)))
    return values.astype(type.dtype)


def _float8_values(type: Type) -> Array:
    """The values of the codes 0 to 127."""
    exponent, fraction = np.divmod(np.arange(128), 1 << (type.precision - 1))
    significand = fraction + (exponent > 0) * (1 << (type.precision - 1))
    values = np.ldexp(
        significand.astype(np.float64), np.maximum(exponent - 1, 0) + type.least_exponent - type.precision
    )
    return np.where(values <= type.largest, values, np.where(fraction == 0, np.inf, np.nan))


_FLOAT8_VALUES = {type: _float8_values(type) for type in (E4M3, E5M2)}


def encode(values: Array, type: Type) -> Array:
    if type.members:
        stored = np.zeros(values.shape, type.storage)
        for name, member in type.members:
            stored[name] = encode(values[name], member)
        return stored
    if type == BFLOAT16:
        return np.asarray(values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    if type in _FLOAT8_VALUES:
        codes = np.searchsorted(_FLOAT8_VALUES[type], np.abs(values))
        return np.asarray(codes + 128 * np.signbit(values)).astype(np.uint8)
    return values.astype(type.storage)


def decode(stored: Array, type: Type) -> Array:
    if type.members:
        values = np.zeros(stored.shape, type.dtype)
        for name, member in type.members:
            values[name] = decode(stored[name], member)
        return values
    if type == BFLOAT16:
        return np.asarray(stored.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    if type in _FLOAT8_VALUES:
        return np.asarray(_FLOAT8_VALUES[type][stored & 127] * np.where(stored > 127, -1, 1))
    return stored.astype(type.dtype)


def alike(left: Array, right: Array) -> Array:
    """Equality by element. NaNs are all alike, and so are the two zeros, which `min` and `dot` may return either of."""
    if left.dtype.names:
        return np.asarray(np.all([alike(left[name], right[name]) for name in left.dtype.names], axis=0))
    return np.asarray((left == right) | ((left != left) & (right != right)))


def quantum(values: Array) -> float:
    """The largest power of two, up to 1, that all of some finite floating values are multiples of."""
    require(np.isfinite(values), "not finite")
    fraction, exponent = np.frexp(values[values != 0])
    significand = np.ldexp(fraction, 53).astype(np.int64)
    return float(np.min(np.ldexp((significand & -significand).astype(np.float64), exponent - 53), initial=1))
