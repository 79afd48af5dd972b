"""The C allocator's heap, which Arrow and NumPy share."""

import mmap
import os

import pyarrow as pa

_FIRST_BYTES: dict[int, int] = {}  # by process, since a forked one inherits this


def return_freed_memory() -> None:
    """Give the system the pages that the allocator is holding unused."""
    pa.system_memory_pool().release_unused()


def held_bytes() -> int:
    """How much this process has grown since it first asked, or 0 where the system does not say."""
    try:
        with open("/proc/self/statm", "rb") as file:
            resident, of_files = map(int, file.read().split()[1:3])
    except OSError:
        return 0
    size_bytes = (resident - of_files) * mmap.PAGESIZE
    return max(0, size_bytes - _FIRST_BYTES.setdefault(os.getpid(), size_bytes))
