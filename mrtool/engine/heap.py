"""The C allocator's heap, which Arrow and NumPy share."""

import pyarrow as pa


def return_freed_memory() -> None:
    """Give the system the pages that the allocator is holding unused."""
    pa.system_memory_pool().release_unused()
