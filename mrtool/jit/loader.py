"""Loading compiled kernels into this process, after compiling those that the cache lacks.

Loading needs only llvmlite. Compiling needs Numba, and is done in child processes.
"""

import functools
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from mrtool.errors import RunError
from mrtool.jit import cache

SELF_TEST_STARTED = "Running the self-test"
"""The compiler prints this line first, so that a crash in the test counts as a wrong answer."""
SELF_TEST_FAILED_STATUS = 3
"""The compiler exits with this status if the code gave a wrong answer."""

_ON_DEMAND = ("mrtool.classifier.kernels", "mrtool.comparison.kernels")
_CRASH_SIGNALS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGABRT, signal.SIGTRAP)
# Two threads would each make an LLVM engine, and the one that is not kept would free its code.
_LOAD_LOCK = threading.Lock()


def compile_missing(
    announce: Callable[[], object] = lambda: None, *, everything: bool = False
) -> None:
    """Compile the packages of kernels that the cache lacks, calling `announce` first if any.

    Without `everything`, those that serve few commands wait until they have been imported.
    """
    folders = sorted(cache.IMPORT_ROOT.glob("mrtool/*/kernels"))
    packages = [f"mrtool.{folder.parent.name}.kernels" for folder in folders]
    if not everything:
        packages = [one for one in packages if one not in _ON_DEMAND or one in sys.modules]
    missing = [package for package in packages if cache.read_object(package) is None]
    if missing:
        announce()
        compile_packages(missing)


def compile_packages(packages: list[str]) -> None:
    """Compile packages into the cache, all at once, each in a process of its own."""
    import subprocess  # a warm start does not need it

    compilers = [
        subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "mrtool.jit.compiler",
                package,
                cache.object_path(package),
            ],
            env=_compiler_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for package in packages
    ]
    try:
        for package, compiler in zip(packages, compilers, strict=True):
            log = compiler.communicate()[0].strip()
            if compiler.returncode != 0:
                raise _compile_error(package, compiler.returncode, log) from RuntimeError(log)
    finally:
        for compiler in compilers:
            with compiler:
                compiler.kill()


def kernel_address(package: str, symbol: str) -> int:
    """Return where a kernel's code is in this process, loading its package if need be."""
    with _LOAD_LOCK:
        address = int(_load_package(package).get_function_address(symbol))
    if not address:
        raise RunError(f"{cache.object_path(package)} lacks the kernel {symbol}; delete that file")
    return address


def load_object(code: bytes) -> Any:
    """Return an LLVM engine that holds object code. The code lasts as long as the engine."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def target_machine() -> Any:
    """Return LLVM's description of this processor, with all of its vector instructions."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = cache.host_processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=3, jit=True)


@functools.cache
def _load_package(package: str) -> Any:
    try:
        llvm.check_jit_execution()
    except OSError as error:
        raise RunError(
            "this system forbids running compiled kernels; allow executable memory, "
            "as with SELinux's execmem or systemd's MemoryDenyWriteExecute=no"
        ) from error
    code = cache.read_object(package)
    if code is None:
        compile_packages([package])
        code = cache.read_object(package)
    if code is None:
        raise RunError(f"{cache.object_path(package)} was removed while in use; run this again")
    return load_object(code)


def _compiler_environment() -> dict[str, str]:
    """Return this process's environment, without the user's own settings for debugging Numba."""
    import_path = [str(cache.IMPORT_ROOT), *(folder for folder in sys.path if folder)]
    return os.environ | {
        "NUMBA_OPT": "0",  # the compiler optimises once, after linking
        "NUMBA_DISABLE_JIT": "0",
        "NUMBA_DEBUGINFO": "0",  # it stops inlining, and the cache would keep that build
        "NUMBA_BOUNDSCHECK": "1" if cache.checks_bounds() else "0",
        "PYTHONPATH": os.pathsep.join(import_path),
    }


def _compile_error(package: str, exit_status: int, log: str) -> RunError:
    crashed_in_self_test = -exit_status in _CRASH_SIGNALS and SELF_TEST_STARTED in log
    if exit_status == SELF_TEST_FAILED_STATUS or crashed_in_self_test:
        from importlib.metadata import version

        return RunError(
            f"code compiled by Numba {version('numba')} and llvmlite {version('llvmlite')} "
            "failed mrtool's self-test, so its results could be wrong; install the tested "
            "versions by running pip install -c constraints.txt . in the clone"
        )
    last_line = log.rpartition("\n")[2]
    return RunError(f"could not compile {package}: {last_line}")
