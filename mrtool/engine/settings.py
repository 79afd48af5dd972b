"""How a run may use the machine: its workers, its memory budget and its scratch folder."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mrtool.errors import UsageError
from mrtool.options.run import EngineOptions
from mrtool.sizes import MIB, format_size

MIN_MEMORY_BYTES = MIB
_MAX_SPLIT_BYTES = 8 * MIB
_MIN_SPLIT_BYTES = MIB // 4
_BYTES_PER_SLOT = 16 * MIB
_UNCOUNTED_WORKER_BYTES = 7 * MIB  # what a busy worker's heap holds beyond the buffers it counts


def available_cores() -> int:
    """Return the cores that this process may use, under its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [-(-quota // period) for quota, period in _cgroup_limits("cpu.max")]
    return min([cores or 1, *quotas])


def available_memory_bytes() -> int:
    """Return the memory of the machine, or of the container if that is less."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = _cgroup_limits("memory.max") + _cgroup_limits("memory/memory.limit_in_bytes")
    return min([machine, *(limit[0] for limit in limits)])


def _cgroup_limits(name: str) -> list[list[int]]:
    """Read the numbers in a limit file, for this process's control group and each one above it."""
    listing = Path("/proc/self/cgroup")
    unified = re.search(r"^0::/(.*)$", listing.read_text() if listing.exists() else "", re.M)
    group = Path(unified[1] if unified else "")
    files = [Path("/sys/fs/cgroup", folder, name) for folder in (group, *group.parents)]
    texts = [file.read_text().split() for file in files if os.access(file, os.R_OK)]
    return [[int(word) for word in words] for words in texts if words and words[0].isdigit()]


def _default_memory_bytes() -> int:
    return available_memory_bytes() // 2


@dataclass(frozen=True)
class Settings:
    """The engine's options, with their defaults filled in. None changes the records of a job."""

    workers: int = field(default_factory=available_cores)
    memory_bytes: int = field(default_factory=_default_memory_bytes)
    scratch: str | None = None
    split_bytes: int = _MAX_SPLIT_BYTES
    reducers: int | None = None
    sort_factor: int = EngineOptions.sort_factor
    checkpoint: str | None = None
    width: int = 16
    """The most reducers that a job gets by default. Only a cluster raises it.

    It does not depend on the number of workers, so neither does a job's output.
    """

    def __post_init__(self) -> None:
        # Settings that a program builds directly get the same checks as the options.
        EngineOptions.from_options(
            workers=self.workers,
            split_size=self.split_bytes,
            reducers=self.reducers,
            sort_factor=self.sort_factor,
        )
        if self.memory_bytes < MIN_MEMORY_BYTES:
            raise UsageError(
                f"--memory {format_size(self.memory_bytes)} is too small to work in; "
                f"give at least {format_size(MIN_MEMORY_BYTES)}"
            )

    @classmethod
    def from_options(cls, **keywords: Any) -> "Settings":
        """Build settings from the keywords of `EngineOptions`, such as `memory="256M"`."""
        options = EngineOptions.from_options(**keywords)
        memory_bytes = options.memory or _default_memory_bytes()
        default_split_bytes = min(_MAX_SPLIT_BYTES, max(_MIN_SPLIT_BYTES, memory_bytes // 32))
        return cls(
            workers=options.workers or available_cores(),
            memory_bytes=memory_bytes,
            scratch=options.scratch,
            split_bytes=options.split_size or default_split_bytes,
            reducers=options.reducers,
            sort_factor=options.sort_factor,
            checkpoint=options.checkpoint,
        )

    @property
    def slots(self) -> int:
        """How many tasks run at once, which is fewer than `workers` under a small budget."""
        return min(self.workers, max(2, self.memory_bytes // _BYTES_PER_SLOT))

    @property
    def task_bytes(self) -> int:
        """One task's share of the budget. The rest is left for the driver and the allocators."""
        spare_bytes = self.memory_bytes // 4 + _UNCOUNTED_WORKER_BYTES * self.slots
        return max(self.memory_bytes // 2, self.memory_bytes - spare_bytes) // self.slots
