"""How a run may use the machine."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from mrtool.errors import UsageError
from mrtool.options.values import require_at_least
from mrtool.sizes import MIB, format_size, parse_size

SMALLEST_MEMORY_BYTES = MIB
_WORKER_BYTES = 7 * MIB  # that a busy worker's heap holds beyond what it counts


def available_cores() -> int:
    """The cores that this process may use, under its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [-(-quota[0] // quota[1]) for quota in _cgroup_limits("cpu.max")]
    return min([cores or 1, *quotas])


def available_memory_bytes() -> int:
    """The memory of the machine, or of the container if that is less."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = _cgroup_limits("memory.max") + _cgroup_limits("memory/memory.limit_in_bytes")
    return min([machine, *(limit[0] for limit in limits)])


def _cgroup_limits(name: str) -> list[list[int]]:
    """The numbers in a limit file, for this process's control group and each one above it."""
    listing = Path("/proc/self/cgroup")
    unified = re.search(r"^0::/(.*)$", listing.read_text() if listing.exists() else "", re.M)
    group = Path(unified[1] if unified else "")
    files = [Path("/sys/fs/cgroup", folder, name) for folder in (group, *group.parents)]
    texts = [file.read_text().split() for file in files if os.access(file, os.R_OK)]
    return [[int(word) for word in words] for words in texts if words and words[0].isdigit()]


@dataclass(frozen=True)
class Settings:
    """The engine's knobs. None of them changes which records a job gives."""

    workers: int = field(default_factory=available_cores)
    memory_bytes: int = field(default_factory=lambda: available_memory_bytes() // 2)
    scratch: str | None = None
    split_bytes: int = 8 * MIB
    reducers: int | None = None
    sort_factor: int = 32
    checkpoint: str | None = None
    width: int = 16
    """The most reducers by default. Only a cluster raises it, so workers never change an output."""

    def __post_init__(self) -> None:
        require_at_least(self.workers, 1, "--workers")
        require_at_least(self.split_bytes, 1, "--split-size")
        require_at_least(self.reducers, 1, "--reducers")
        require_at_least(self.sort_factor, 2, "--sort-factor")
        if self.memory_bytes < SMALLEST_MEMORY_BYTES:
            raise UsageError(
                f"--memory {format_size(self.memory_bytes)} is too small to work in; "
                f"give at least {format_size(SMALLEST_MEMORY_BYTES)}"
            )

    @classmethod
    def from_options(
        cls,
        *,
        workers: int | None = None,
        memory: int | str | None = None,
        scratch: str | os.PathLike[str] | None = None,
        split_size: int | str | None = None,
        reducers: int | None = None,
        sort_factor: int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> "Settings":
        """Settings from the command line's names and spellings. None means the default."""
        usual = cls()
        memory_bytes = usual.memory_bytes if memory is None else parse_size(memory, "--memory")
        split_bytes = min(usual.split_bytes, max(MIB // 4, memory_bytes // 32))
        return cls(
            usual.workers if workers is None else workers,
            memory_bytes,
            None if scratch is None else os.fspath(scratch),
            split_bytes if split_size is None else parse_size(split_size, "--split-size"),
            reducers,
            usual.sort_factor if sort_factor is None else sort_factor,
            None if checkpoint is None else os.fspath(checkpoint),
        )

    @property
    def slots(self) -> int:
        """Tasks that run at once: fewer than `workers` if the budget cannot feed that many."""
        return min(self.workers, max(2, self.memory_bytes // (16 * MIB)))

    @property
    def task_bytes(self) -> int:
        """One task's share of the budget. The rest is the driver's, and the allocators'."""
        spare_bytes = self.memory_bytes // 4 + _WORKER_BYTES * self.slots
        return max(self.memory_bytes // 2, self.memory_bytes - spare_bytes) // self.slots
