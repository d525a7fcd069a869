"""Sixteen float32 numbers that kernels treat as one.

A processor adds sixteen numbers in about the time it takes to add two, so the kernels run sixteen
fits at once, one in each *lane*. A value of the type `Lanes` takes the usual operators, and LLVM
maps them to whichever vector instructions the machine has. In memory, lanes are the *rows* of a
flat float32 array: row ``i`` is ``array[16 * i : 16 * (i + 1)]``.

Nothing here needs to change for a new loss or likelihood.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from tripletlab.scaling.kernels.compiling import formula, part

WIDTH = 16
Lanes = Any
"""In annotations: sixteen numbers in a kernel, or a tensor when torch calls a formula."""

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)  # an operation without flags would get numba's, which let LLVM reorder sums


class _Vector(types.Type):
    pass


_LANES, _MASK = _Vector("Lanes"), _Vector("Mask")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        bits = ir.VectorType(ir.IntType(1), WIDTH)
        super().__init__(manager, kind, _FLOATS if kind == _LANES else bits)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Copy a plain number into every lane."""
    if isinstance(kind, _Vector):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _define(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    """Teach kernels a function of lanes, any of whose arguments may also be a plain number."""

    def result_type(*kinds: Any) -> Any:
        return result if any(isinstance(kind, _Vector) for kind in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, *each) for each in given))

    count = emit.__code__.co_argcount - 1
    typers = (
        lambda a: result_type(a),
        lambda a, b: result_type(a, b),
        lambda a, b, c: result_type(a, b, c),
    )
    type_callable(function)(lambda context: typers[count - 1])
    lower_builtin(function, _Vector, *[types.Any] * (count - 1))(lower)
    if count == 2:
        lower_builtin(function, types.Number, _Vector)(lower)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, [value])


def _series(builder: Any, x: Any, coefficients: list[float]) -> Any:
    value = _FLOATS(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = builder.fadd(builder.fmul(value, x, flags=_FUSE), _FLOATS(coefficient), flags=_FUSE)
    return value


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), b, a)


def _interpolant(function: Callable[..., Any], degree: int, low: float, high: float) -> list[Any]:
    curve = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return curve.convert(kind=np.polynomial.Polynomial).coef.tolist()


def _exp(builder: Any, x: Any) -> Any:
    """2 ** (whole + rest): a polynomial in the rest, with the whole added to its exponent bits."""
    x = builder.fmul(x, _FLOATS(1 / np.log(2)))
    x = _smaller(builder, _larger(builder, x, _FLOATS(-60.0)), _FLOATS(60.0))
    rounder = _FLOATS(1.5 * 2**23)  # adding it leaves the whole number in the lowest bits
    rounded = builder.fadd(x, rounder, flags=_FUSE)
    rest = builder.fsub(x, builder.fsub(rounded, rounder, flags=_FUSE), flags=_FUSE)
    power = _series(builder, rest, _interpolant(np.exp2, 5, -0.5, 0.5))
    whole = builder.shl(builder.bitcast(rounded, _INTEGERS), _INTEGERS(23))
    return builder.bitcast(builder.add(builder.bitcast(power, _INTEGERS), whole), _FLOATS)


def _log(builder: Any, x: Any) -> Any:
    """The exponent bits, and a polynomial in what remains of x, which lies from 2/3 to 4/3."""
    bits = builder.bitcast(x, _INTEGERS)
    two_thirds = _INTEGERS(int(np.float32(2 / 3).view(np.int32)))
    whole = builder.ashr(builder.sub(bits, two_thirds), _INTEGERS(23))
    remains = builder.bitcast(builder.sub(bits, builder.shl(whole, _INTEGERS(23))), _FLOATS)
    rest = builder.fsub(remains, _FLOATS(1.0), flags=_FUSE)
    ratio = _series(builder, rest, _interpolant(lambda r: np.log1p(r) / r, 7, -1 / 3, 1 / 3))
    coarse = builder.fmul(builder.sitofp(whole, _FLOATS), _FLOATS(np.log(2)), flags=_FUSE)
    return builder.fadd(builder.fmul(ratio, rest, flags=_FUSE), coarse, flags=_FUSE)


# The bodies of these functions are what torch runs. Kernels get the definitions below them.


def exp(x: Lanes) -> Lanes:
    """In kernels, exact to six digits and held between 2 ** -60 and 2 ** 60."""
    return x.exp()


def log(x: Lanes) -> Lanes:
    return x.log()


def sqrt(x: Lanes) -> Lanes:
    return x.sqrt()


def at_least(x: Lanes, low: Lanes) -> Lanes:
    return x.clamp(min=low)


def at_most(x: Lanes, high: Lanes) -> Lanes:
    return x.clamp(max=high)


def where(mask: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return mask * yes + ~mask * no


_define(exp, _LANES, _exp)
_define(log, _LANES, _log)
_define(sqrt, _LANES, lambda builder, x: _call(builder, "sqrt", x))
_define(abs, _LANES, lambda builder, x: _call(builder, "fabs", x))
_define(at_least, _LANES, _larger)
_define(at_most, _LANES, _smaller)
_define(where, _LANES, lambda builder, mask, yes, no: builder.select(mask, yes, no))
_define(operator.neg, _LANES, lambda builder, x: builder.fsub(_FLOATS(-0.0), x))
_define(operator.lt, _MASK, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define(operator.gt, _MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.and_, _MASK, lambda builder, a, b: builder.and_(a, b))
for _add in (operator.add, operator.iadd):
    _define(_add, _LANES, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
for _subtract in (operator.sub, operator.isub):
    _define(_subtract, _LANES, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
for _multiply in (operator.mul, operator.imul):
    _define(_multiply, _LANES, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, _LANES, lambda builder, a, b: builder.fdiv(a, b))


intrinsic: Any = extending.intrinsic  # its own annotations count the first argument as the caller's


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row])


def _holds_rows(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Read a row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_LANES(array, row), emit) if _holds_rows(array) else None


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Write a row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _widen(context, builder, values[2], signature.args[2])
        builder.store(lanes, _address(context, builder, signature, values), align=4)

    return (types.none(array, row, value), emit) if _holds_rows(array) else None


@intrinsic
def add(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Add to a row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        summed = builder.fadd(builder.load(address, align=4), values[2], flags=_FUSE)
        builder.store(summed, address, align=4)

    return (types.none(array, row, _LANES), emit) if _holds_rows(array) else None


@intrinsic
def every(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _widen(context, builder, values[0], signature.args[0])

    return _LANES(number), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum over the lanes, as a float64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        summed = ir.DoubleType()(0.0)
        for lane in range(WIDTH):
            number = builder.extract_element(values[0], ir.IntType(32)(lane))
            summed = builder.fadd(summed, builder.fpext(number, summed.type), flags=("reassoc",))
        return summed

    return types.float64(_LANES), emit


@part
def rows(count: int) -> np.ndarray:
    """Rows of zeros, each within one cache line: a row across two takes twice as long."""
    memory = np.empty((count + 1) * WIDTH, np.float32)
    skip = -np.intp(memory.ctypes.data // 4) % WIDTH
    aligned = memory[skip : skip + count * WIDTH]
    for row in range(count):
        store(aligned, row, 0)
    return aligned


@formula
def rows_for(count: int) -> int:
    """How many rows hold this many plain numbers."""
    return -(-count // WIDTH)
