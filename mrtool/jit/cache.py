"""The user's cache of compiled kernels, which holds one object file for each package and build.

A file is named by a hash of all that its code depends on: the sources of its package and of this
one, the processor, the versions of Numba, llvmlite and LLVM, and whether bounds are checked. So a
file is never stale. It starts with a checksum, so that a damaged one counts as missing.
"""

import functools
import hashlib
import importlib.util
import os
import tempfile
import zlib
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from mrtool.atomic import write_atomically
from mrtool.errors import RunError

IMPORT_ROOT = Path(__file__).parents[2]
"""The folder that holds the package `mrtool`."""

_CHECKSUM_BYTES = 4
_WRITABLE_BY_OTHERS = 0o022


def read_object(package: str) -> bytes | None:
    """Return a package's object code, or None if it is missing or damaged."""
    path = object_path(package)
    if not path.exists():
        return None
    content = path.read_bytes()
    code = content[_CHECKSUM_BYTES:]
    return code if content[:_CHECKSUM_BYTES] == _checksum(code) else None


def write_object(path: Path, code: bytes) -> None:
    """Store object code behind its checksum."""
    write_atomically(path, _checksum(code) + code)


@functools.cache
def object_path(package: str) -> Path:
    """Return where a package's object file belongs, whether or not it exists."""
    build = (
        host_processor(),
        llvm.get_process_triple(),
        llvm.llvm_version_info,
        llvmlite.__version__,
        _numba_distributions(),
        checks_bounds(),
    )
    digest = hashlib.sha256(repr(build).encode())
    for folder in (Path(__file__).parent, IMPORT_ROOT.joinpath(*package.split("."))):
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    return _cache_folder() / f"{package}-{digest.hexdigest()[:24]}.o"


def checks_bounds() -> bool:
    """Tell whether this process uses the build that checks every array access."""
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


def host_processor() -> tuple[str, str]:
    """Return LLVM's name for this processor, and the list of its features."""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@functools.cache
def _numba_distributions() -> list[str]:
    """Return the names of Numba's metadata folders, such as "numba-0.62.1.dist-info".

    They give its version for the price of listing one folder. Importing Numba, or even
    `importlib.metadata`, would slow every start.
    """
    spec = importlib.util.find_spec("numba")
    if spec is None or spec.origin is None:
        return []
    site_packages = Path(spec.origin).parents[1]
    return sorted(name for name in os.listdir(site_packages) if name.startswith("numba-"))


def _checksum(code: bytes) -> bytes:
    # It starts from 1, so that a file of zeros does not pass as empty code.
    return zlib.crc32(code, 1).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def _cache_folder() -> Path:
    if chosen := os.environ.get("MRTOOL_CACHE_DIR"):
        folder = Path(chosen).absolute()
        if _make_writable_folder(folder) or folder.is_dir():  # a full cache may be read-only
            return folder
    else:
        user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        folder = Path(user_cache, "mrtool").absolute()
        if _make_writable_folder(folder):
            return folder
        # Containers often have no writable home. Code is run from here, so it must be ours alone.
        folder = Path(tempfile.gettempdir(), f"mrtool-cache-{os.getuid()}")
        if _make_writable_folder(folder) and _is_private(folder):
            return folder
    raise RunError(
        f"cannot keep compiled kernels in {folder}; set MRTOOL_CACHE_DIR to a folder of your own"
    )


def _make_writable_folder(folder: Path) -> bool:
    """Create a folder if need be, and tell whether this user can write to it."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _is_private(folder: Path) -> bool:
    status = folder.lstat()
    return status.st_uid == os.getuid() and not status.st_mode & _WRITABLE_BY_OTHERS
