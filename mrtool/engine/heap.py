"""Measuring and trimming the C allocator's heap, which Arrow and NumPy share."""

import mmap
import os

import pyarrow as pa

_BASELINE_BYTES: dict[int, int] = {}  # by process id, since a forked process inherits this


def return_freed_memory() -> None:
    """Give the system the pages that the allocator is holding unused."""
    pa.system_memory_pool().release_unused()


def set_memory_baseline() -> None:
    """Leave what this process holds now out of `memory_growth_bytes`. Later calls do nothing."""
    memory_growth_bytes()


def memory_growth_bytes() -> int:
    """Return how much this process has grown since the first call, not counting mapped files.

    It is 0 where the system does not say.
    """
    try:
        with open("/proc/self/statm", "rb") as file:
            resident_pages, file_pages = map(int, file.read().split()[1:3])
    except OSError:
        return 0
    size_bytes = (resident_pages - file_pages) * mmap.PAGESIZE
    baseline_bytes = _BASELINE_BYTES.setdefault(os.getpid(), size_bytes)
    return max(0, size_bytes - baseline_bytes)
