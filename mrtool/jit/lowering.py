"""The LLVM code for the kernels' array type and for the primitives.

Numba calls writing such code "lowering". Only the compiler's process imports this module.

Numba's own arrays need its runtime library for reference counts, and test the sign of every
index. A `SpanType` is only an address and a length, so compiled code depends on nothing.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mrtool.jit import primitives
from mrtool.jit.primitives import BLOCK

_I32 = ir.IntType(32)
_I64 = ir.IntType(64)
_OPEN_SLICE_STOP = 2**63 - 1  # what Numba puts for the stop of `a[i:]`


class SpanType(types.Type):  # type: ignore[misc]
    """Numba's type for a flat array whose memory the kernel's caller owns."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"SpanType({dtype})")


class _SpanModel(models.StructModel):  # type: ignore[misc]
    """A span is laid out as two words, in the order in which `abi` packs an array."""

    def __init__(self, manager: Any, span: SpanType) -> None:
        members = [("data", types.CPointer(span.dtype)), ("size", types.int64)]
        super().__init__(manager, span, members)


register_model(SpanType)(_SpanModel)


class _Call:
    """One call of an operation, for which code is being written.

    The methods take the `position` of an argument, and return LLVM values.
    """

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context = context
        self.builder = builder
        self.signature = signature
        self.values = values

    def cast(self, position: int, target: Any = types.int64) -> Any:
        source = self.signature.args[position]
        return self.context.cast(self.builder, self.values[position], source, target)

    def dtype(self) -> Any:
        """Return Numba's type for the elements of the first argument, which is a span."""
        return self.signature.args[0].dtype

    def data(self, position: int = 0) -> Any:
        return self.builder.extract_value(self.values[position], 0)

    def size(self, position: int = 0) -> Any:
        return self.builder.extract_value(self.values[position], 1)

    def require_order(self, low: Any, high: Any, size: Any) -> None:
        """In a checked build, fail unless 0 <= low <= high <= size."""
        if config.BOUNDSCHECK:
            compare = self.builder.icmp_unsigned  # so a negative index counts as too large
            is_outside = self.builder.or_(compare(">", low, high), compare(">", high, size))
            with self.builder.if_then(is_outside, likely=False):
                self.context.call_conv.return_user_exc(self.builder, IndexError, ())

    def pointer(self, position: int = 0, count: int = 1) -> Any:
        """Return the address of `count` elements of a span. The next argument is the index."""
        index = self.cast(position + 1)
        self.require_order(index, self.builder.add(index, _I64(count)), self.size(position))
        return self.builder.gep(self.data(position), [index], inbounds=True)

    def block_pointer(self, position: int = 0) -> Any:
        """Return the address of BLOCK elements, typed as one vector."""
        vector = ir.VectorType(self.context.get_data_type(self.dtype()), BLOCK)
        return self.builder.bitcast(self.pointer(position, BLOCK), vector.as_pointer())

    def span(self, data: Any, size: Any) -> Any:
        return cgutils.make_anonymous_struct(self.builder, [data, size])


def _define(
    operation: Any, parameters: tuple[Any, ...], result: Any
) -> Callable[[Callable[[_Call], Any]], None]:
    """Register code for an operation. `result` is a type, or a function of the first argument."""

    def resolve(*arguments: Any) -> Any:
        if not all(map(isinstance, arguments, parameters)):
            return None
        if isinstance(result, types.Type):
            return result
        return result(arguments[0])

    # Numba matches a call against the typer's own parameter list, so *arguments will not do.
    typers_by_arity = {
        1: lambda a: resolve(a),
        2: lambda a, b: resolve(a, b),
        3: lambda a, b, c: resolve(a, b, c),
        4: lambda a, b, c, d: resolve(a, b, c, d),
    }
    typer = typers_by_arity[len(parameters)]

    def register(write: Callable[[_Call], Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = write(_Call(context, builder, signature, values))
            return context.get_dummy_value() if signature.return_type == types.none else value

        type_callable(operation)(lambda context: typer)
        lower_builtin(operation, *parameters)(lower)

    return register


def _loaded_type(span: SpanType) -> Any:
    """Return the type of `span[i]`. Every integer is widened to 64 bits."""
    return types.int64 if isinstance(span.dtype, types.Integer) else span.dtype


@_define(len, (SpanType,), types.int64)
def _length(call: _Call) -> Any:
    return call.size()


@_define(operator.getitem, (SpanType, types.Integer), _loaded_type)
def _get(call: _Call) -> Any:
    value = call.builder.load(call.pointer())
    return call.context.cast(call.builder, value, call.dtype(), call.signature.return_type)


@_define(operator.setitem, (SpanType, types.Integer, types.Type), types.none)
def _set(call: _Call) -> None:
    call.builder.store(call.cast(2, call.dtype()), call.pointer())


@_define(operator.getitem, (SpanType, types.SliceType), lambda span: span)
def _slice(call: _Call) -> Any:
    builder = call.builder
    bounds = call.context.make_helper(builder, call.signature.args[1], call.values[1])
    is_open = builder.icmp_signed("==", bounds.stop, _I64(_OPEN_SLICE_STOP))
    stop = builder.select(is_open, call.size(), bounds.stop)
    call.require_order(bounds.start, stop, call.size())
    return call.span(builder.gep(call.data(), [bounds.start]), builder.sub(stop, bounds.start))


@_define(primitives.as_longs, (SpanType,), SpanType(types.int64))
def _as_longs(call: _Call) -> Any:
    data = call.builder.bitcast(call.data(), _I64.as_pointer())
    return call.span(data, call.builder.lshr(call.size(), _I64(1)))


@_define(primitives.popcount, (types.Integer,), types.int64)
def _popcount(call: _Call) -> Any:
    return call.builder.ctpop(call.cast(0))


@_define(primitives.trailing_zeros, (types.Integer,), types.int64)
def _trailing_zeros(call: _Call) -> Any:
    return call.builder.cttz(call.cast(0), cgutils.false_bit)


@_define(primitives.load_word, (SpanType, types.Integer), types.int64)
def _load_word(call: _Call) -> Any:
    pointer = call.builder.bitcast(call.pointer(count=8), _I64.as_pointer())
    return call.builder.load(pointer, align=1)


def _compare_block(call: _Call, relation: str) -> Any:
    """Compare a block with one value in a vector instruction, and keep a bit for each element."""
    builder = call.builder
    block = builder.load(call.block_pointer(), align=1)
    first = builder.insert_element(block.type(None), call.cast(2, call.dtype()), _I32(0))
    repeated = builder.shuffle_vector(first, first, ir.VectorType(_I32, BLOCK)(None))
    compare = builder.icmp_signed if call.dtype().signed else builder.icmp_unsigned
    mask = builder.bitcast(compare(relation, block, repeated), ir.IntType(BLOCK))
    return builder.zext(mask, _I64)


@_define(primitives.equal_mask, (SpanType, types.Integer, types.Integer), types.int64)
def _equal_mask(call: _Call) -> Any:
    return _compare_block(call, "==")


@_define(primitives.below_mask, (SpanType, types.Integer, types.Integer), types.int64)
def _below_mask(call: _Call) -> Any:
    return _compare_block(call, "<")


@_define(primitives.copy_block, (SpanType, types.Integer, SpanType, types.Integer), types.none)
def _copy_block(call: _Call) -> None:
    block = call.builder.load(call.block_pointer(2), align=1)
    call.builder.store(block, call.block_pointer(), align=1)


@_define(primitives.prefetch, (SpanType, types.Integer), types.none)
def _prefetch(call: _Call) -> None:
    builder = call.builder
    address = builder.bitcast(builder.gep(call.data(), [call.cast(1)]), cgutils.voidptr_t)
    prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
    intrinsic = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
    for_reading = _I32(0)
    highest_locality = _I32(3)
    data_cache = _I32(1)
    builder.call(intrinsic, [address, for_reading, highest_locality, data_cache])
