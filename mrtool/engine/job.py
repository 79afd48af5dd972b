"""The base class of jobs. A job says what to compute, and knows nothing of where tasks run."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine.groups import Groups
from mrtool.engine.keys import stable_hashes
from mrtool.engine.task import Task


class Job:
    """A picklable value that says what to compute.

    A job with no `key` is map-only, and gives one part for each split. With a key, what `map`
    yields is partitioned and sorted by those columns, and `reduce` gives one part for each
    reducer. A task may be run again after a failure, so it must have no other effect.
    """

    key: tuple[str, ...] = ()
    """The columns that group records. They hold integers, strings or binaries, with no nulls."""

    order: tuple[str, ...] = ()
    """The columns of a secondary sort within each group.

    Ties stay in the order of their splits, and then in the order in which `map` yielded them.
    """

    reducers: int | None = None
    """The number of reducers, if the job needs a certain one. It overrides the runner's setting."""

    streams_groups: bool = False
    """Whether `reduce` can take a large group in pieces: see `Groups.continues`."""

    @property
    def name(self) -> str:
        """The job's name in events and errors."""
        return type(self).__name__

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        """Turn one split's batches into batches of one schema."""
        return batches

    def combine(self, groups: Groups) -> pa.RecordBatch:
        """Shrink groups, keeping their keys, order and schema. It may run any number of times."""
        return groups.records

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterable[pa.RecordBatch]:
        """Turn one partition's groups, which come in key order, into batches of one schema."""
        return (batch.records for batch in groups)

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        """Return the reducer of each record, from 0 to `reducers - 1`."""
        return stable_hashes(batch, self.key) % reducers

    def check(self, counters: Mapping[str, int]) -> None:
        """Raise to stop the job. The driver calls this whenever the running totals change."""
