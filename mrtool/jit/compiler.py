"""Compile one package of kernels to an object file: `python -m mrtool.jit.compiler PACKAGE PATH`.

Numba translates each kernel to an LLVM module. The modules are linked, optimised together, and
emitted as object code, which is stored only if it passes the self-test.

The compiler has a process to itself, so that its settings never reach a program's own use of Numba.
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

from mrtool.jit.abi import ARRAY_DTYPES, parameter_types, symbol_name
from mrtool.jit.cache import write_object
from mrtool.jit.declare import HELPERS, KERNELS
from mrtool.jit.loader import SELF_TEST_FAILED_STATUS, SELF_TEST_STARTED, target_machine
from mrtool.jit.lowering import SpanType
from mrtool.jit.self_test import passes_self_test, self_test_kernel

_JIT_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_RUNTIME_PREFIXES = ("NRT_", "numba_", "Py")  # of symbols that exist only where Numba is imported


def main(package: str, path: str) -> int:
    """Compile a package, test the code and store it. Return the exit status."""
    # Short rows make branches unpredictable, so the kernels' branch-free selects must stay so.
    if llvm.get_process_triple().startswith("x86"):
        llvm.set_option("mrtool", "-x86-cmov-converter=false")
    # Most bitsets are a few vectors long, and would miss a loop unrolled to several.
    llvm.set_option("mrtool", "-force-vector-interleave=1")

    code = compile_package(package)
    print(SELF_TEST_STARTED, flush=True)
    if not passes_self_test(code):
        return SELF_TEST_FAILED_STATUS
    write_object(Path(path), code)
    return 0


def compile_package(package: str) -> bytes:
    """Return the object code of all kernels in a package, and of the self-test's kernel."""
    for source in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{source.name}")
    kernels = [function for function in KERNELS if function.__module__.startswith(package)]
    kernels.append(self_test_kernel)
    # Only these sources are in the cache key, so no other helper may be reachable.
    helpers = [
        function for function in HELPERS if function.__module__.startswith((package, "mrtool.jit"))
    ]
    for function in helpers + kernels:
        _make_callable(function)

    module = llvm.parse_assembly("")
    for function in kernels:
        module.link_in(_translate(function))
    return _optimise_and_emit(module)


def _make_callable(function: Callable[..., Any]) -> None:
    """Let compiled code call a helper or a kernel, by compiling its Python source."""
    source = inspect.unwrap(function)
    overload(function, jit_options=_JIT_OPTIONS, strict=False)(lambda *arguments: source)


def _translate(function: Callable[..., int]) -> Any:
    """Return an LLVM module whose only public function is a kernel's entry point."""
    module, entry_name = _compile_entry_point(function)
    for value in [*module.functions, *module.global_variables]:
        if value.name == entry_name:
            value.name = symbol_name(function)
        elif not value.is_declaration:
            value.linkage = "internal"
        elif value.name.startswith(_RUNTIME_PREFIXES):
            raise TypeError(f"kernel {function.__name__} needs Numba's runtime ({value.name})")
    return module


def _compile_entry_point(function: Callable[..., int]) -> tuple[Any, str]:
    """Compile a function that runs a kernel on a block of arguments, packed as `abi` describes.

    Return its LLVM module, and the name that Numba gave it there.
    """
    arguments = types.Tuple([_numba_type(annotation) for annotation in parameter_types(function)])

    def load_arguments(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        layout = context.get_value_type(arguments)
        return builder.load(builder.bitcast(values[0], layout.as_pointer()), align=1)

    unpack = intrinsic(lambda typing_context, block: (arguments(block), load_arguments))
    signature = types.int64(types.voidptr)
    entry_point = numba.njit(signature, **_JIT_OPTIONS)(lambda block: function(*unpack(block)))
    module = llvm.parse_assembly(entry_point.inspect_llvm(signature.args))
    return module, entry_point.overloads[signature.args].fndesc.llvm_func_name


def _numba_type(annotation: Any) -> Any:
    if annotation is int or annotation is bool:
        return types.int64
    if annotation is float:
        return types.float64
    if annotation in ARRAY_DTYPES:
        return SpanType(numba.from_dtype(ARRAY_DTYPES[annotation]))
    field_types = [_numba_type(field) for field in parameter_types(annotation)]
    return types.BaseTuple.from_types(field_types, annotation)


def _optimise_and_emit(module: Any) -> bytes:
    machine = target_machine()
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    sys.exit(main(package=sys.argv[1], path=sys.argv[2]))
