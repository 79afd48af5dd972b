"""Compile one package of kernels to an object file: `python -m` this, PACKAGE and PATH.

It has a process to itself, so that its settings never reach a program's own use of Numba.
"""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.extending import intrinsic, overload

from mrtool.jit import cache
from mrtool.jit.declare import ARRAY_DTYPES, HELPERS, KERNELS, parameter_kinds, symbol
from mrtool.jit.lowering import Span

_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compile_package(package: str) -> bytes:
    """The object code of all kernels in a package."""
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{found.name}")
    # Only these sources are in the cache key, so no other helper may be reachable.
    for function in HELPERS + KERNELS:
        if function.__module__.startswith((package, "mrtool.jit")):
            _make_callable(function)
    module = llvm.parse_assembly("")
    for function in KERNELS:
        if function.__module__.startswith(package):
            module.link_in(_translate(function))
    machine = cache.target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def _make_callable(function: Callable[..., Any]) -> None:
    """Let compiled code call a helper or a kernel, by compiling its Python source."""
    source = inspect.unwrap(function)
    overload(function, jit_options=_OPTIONS, strict=False)(lambda *arguments: source)


def _translate(function: Callable[..., int]) -> Any:
    """An LLVM module whose one public function runs a kernel on a block of packed arguments."""
    arguments = types.Tuple([_numba_type(kind) for kind in parameter_kinds(function)])

    def load_arguments(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        layout = context.get_value_type(arguments)
        return builder.load(builder.bitcast(values[0], layout.as_pointer()), align=1)

    unpack = intrinsic(lambda typing_context, block: (arguments(block), load_arguments))
    signature = types.int64(types.voidptr)
    entry = numba.njit(signature, **_OPTIONS)(lambda block: function(*unpack(block)))
    module = llvm.parse_assembly(entry.inspect_llvm(signature.args))
    entry_name = entry.overloads[signature.args].fndesc.llvm_func_name
    for value in [*module.functions, *module.global_variables]:
        if value.name == entry_name:
            value.name = symbol(function)
        elif not value.is_declaration:
            value.linkage = "internal"
        elif value.name.startswith(("NRT_", "numba_", "Py")):
            raise TypeError(f"kernel {function.__name__} needs Numba's runtime ({value.name})")
    return module


def _numba_type(kind: Any) -> Any:
    if kind is int or kind is bool:
        return types.int64
    if kind is float:
        return types.float64
    if kind in ARRAY_DTYPES:
        return Span(numba.from_dtype(ARRAY_DTYPES[kind]))
    return types.BaseTuple.from_types([_numba_type(one) for one in parameter_kinds(kind)], kind)


if __name__ == "__main__":
    # Short rows make branches unpredictable, so the kernels' branch-free selects must stay so.
    if llvm.get_process_triple().startswith("x86"):
        llvm.set_option("mrtool", "-x86-cmov-converter=false")
    # Most bitsets are a few vectors long, and would miss a loop unrolled to several.
    llvm.set_option("mrtool", "-force-vector-interleave=1")
    cache.store(Path(sys.argv[2]), compile_package(sys.argv[1]))
