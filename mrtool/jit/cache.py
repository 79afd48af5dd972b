"""The user's cache of compiled kernels: where it is, filling it, and loading from it.

An object file is named by a hash of all that its code depends on: the sources of its package and
of this one, the processor, LLVM's version and the bounds-check flag.
"""

import functools
import hashlib
import os
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from mrtool.errors import RunError

_ROOT = Path(__file__).parent.parent
_REMEDY = "set MRTOOL_CACHE_DIR to a folder of your own"
_LOADING = threading.Lock()
"""Two threads would each make an engine, and the one that is not kept would free its code."""


def compile_missing(announce: Callable[[], object] = lambda: None) -> None:
    """Compile every package of kernels that the cache lacks, calling `announce` first if any."""
    packages = [f"mrtool.{path.parent.name}.kernels" for path in sorted(_ROOT.glob("*/kernels"))]
    missing = [package for package in packages if _read(package) is None]
    if missing:
        announce()
        _compile(missing)


def address(package: str, symbol: str) -> int:
    """Where a kernel's code is in this process."""
    with _LOADING:
        found = int(_load(package).get_function_address(symbol))
    if not found:
        raise RunError(f"{_object_path(package)} lacks the kernel {symbol}; delete that file")
    return found


def target_machine() -> Any:
    """LLVM's description of this processor, with all of its vector instructions."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=3, jit=True)


def store(path: Path, code: bytes) -> None:
    """Write object code behind its checksum, whole or not at all."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_bytes(_checksum(code) + code)
    partial.replace(path)


@functools.cache
def _load(package: str) -> Any:
    try:
        llvm.check_jit_execution()
    except OSError as error:
        raise RunError(
            "this system forbids running compiled kernels; allow executable memory, "
            "as with SELinux's execmem or systemd's MemoryDenyWriteExecute=no"
        ) from error
    if _read(package) is None:
        _compile([package])
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_read(package)))
    engine.finalize_object()
    return engine


def _read(package: str) -> bytes | None:
    path = _object_path(package)
    content = path.read_bytes() if path.exists() else b""
    return content[4:] if content[:4] == _checksum(content[4:]) else None


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code, 1).to_bytes(4)


def _compile(packages: list[str]) -> None:
    import subprocess

    environment = os.environ | {
        "NUMBA_OPT": "0",  # the compiler optimises once, after linking
        "NUMBA_DISABLE_JIT": "0",
        "NUMBA_DEBUGINFO": "0",  # it stops inlining, and the cache would keep that build
        "NUMBA_BOUNDSCHECK": str(int(_checks_bounds())),
        "PYTHONPATH": os.pathsep.join([str(_ROOT.parent), *filter(None, sys.path)]),
    }
    command = [sys.executable, "-P", "-m", "mrtool.jit.compiler"]
    compilers = [
        subprocess.Popen(
            [*command, package, _object_path(package)],
            env=environment,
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
            if compiler.returncode:
                cause = log.rpartition("\n")[2]
                raise RunError(f"could not compile {package}: {cause}") from RuntimeError(log)
    finally:
        for compiler in compilers:
            with compiler:
                compiler.kill()


def _checks_bounds() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


def _processor() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@functools.cache
def _object_path(package: str) -> Path:
    build = (_processor(), llvm.get_process_triple(), llvm.llvm_version_info, _checks_bounds())
    digest = hashlib.sha256(repr(build).encode())
    for folder in (_ROOT / "jit", _ROOT.joinpath(*package.split(".")[1:])):
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    return _folder() / f"{package}-{digest.hexdigest()[:24]}.o"


@functools.cache
def _folder() -> Path:
    chosen = os.environ.get("MRTOOL_CACHE_DIR")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(chosen or Path(home, "mrtool")).absolute()
    if _can_write(folder) or (chosen and folder.is_dir()):
        return folder
    if not chosen:
        # Containers often have no writable home. Code is run from here, so it must be ours alone.
        folder = Path(tempfile.gettempdir(), f"mrtool-cache-{os.getuid()}")
        if _can_write(folder):
            status = folder.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o022:
                return folder
    raise RunError(f"cannot keep compiled kernels in {folder}; {_REMEDY}")


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
