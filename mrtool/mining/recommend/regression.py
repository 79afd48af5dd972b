"""The two searches of every item's projection: for its strong ties, and for its regression."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine import Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists
from mrtool.jit import BLOCK
from mrtool.mining.hybrid.projections import ProjectionSource
from mrtool.mining.kernels.regression import (
    MATRIX_WIDTH,
    MAX_TIES,
    ItemMargins,
    Neighbourhoods,
    RegressionBuffers,
    TieLists,
    list_ties,
    regress,
    tally_piece,
)
from mrtool.mining.ranges import ranges_within

_MAX_GATHERED_ENTRIES = 1 << 20  # so that projections are still in a cache when they are tallied
_ENTRIES_PER_TIE = 5  # what a place in the output takes, in entries of a row


@dataclass(frozen=True)
class NeighbourSearch:
    """A `ProjectionSearch` of whole rows, which yields a record for each item, in order of rank.

    A record has the `item`, its `square`, and the lists `items`, `values` and `counts` of a
    `Neighbourhoods`. They are its weights if the search was given ties, and otherwise its ties.
    """

    side_data: SideData
    scalars: dict[str, Any]
    """The fields of `ItemMargins` that are no arrays."""
    has_ties: bool

    @classmethod
    def share(
        cls, margins: ItemMargins, ties: TieLists | None, runner: Runner
    ) -> "NeighbourSearch":
        fields = margins._asdict() | (ties._asdict() if ties else {})
        arrays = {name: one for name, one in fields.items() if isinstance(one, np.ndarray)}
        scalars = {name: one for name, one in fields.items() if name not in arrays}
        return cls(runner.share(**arrays), scalars, has_ties=ties is not None)

    def __call__(
        self, projections: ProjectionSource, ranks: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        fields: dict[str, Any] = dict(self.side_data.load(task)) | self.scalars
        margins = ItemMargins(*(fields[name] for name in ItemMargins._fields))
        search: Callable[..., int] = regress if self.has_ties else list_ties
        ties = [TieLists(*(fields[name] for name in TieLists._fields))] if self.has_ties else []
        buffers = _new_buffers(len(margins.reach))
        rows = np.empty(min(_MAX_GATHERED_ENTRIES, task.memory_bytes // 32), np.int32)
        padded_sizes = projections.sizes + (BLOCK + _ENTRIES_PER_TIE * MAX_TIES)
        for group in ranges_within(padded_sizes, ranks, len(rows)):
            task.progress((group.start - ranks.start) / len(ranks))
            if padded_sizes[group.start] > len(rows):
                for piece in projections.pieces(group.start):
                    tally_piece(piece, margins.row_weights, buffers)
                begins = sizes = np.zeros(1, np.int64)
            else:
                begins = projections.gather(group, rows)
                sizes = projections.sizes[group.start : group.stop]
            out = _new_neighbourhoods(len(group))
            size = search(group.start, rows, begins, sizes, margins, buffers, out, *ties)
            starts = out.starts.astype(np.int32)
            yield batch_of(
                item=np.arange(group.start, group.stop, dtype=np.int32),
                square=out.squares,
                items=from_lists(starts, out.items[:size].copy()),
                values=from_lists(starts, out.values[:size].copy()),
                counts=from_lists(starts, out.counts[:size].copy()),
            )


def _new_buffers(n_items: int) -> RegressionBuffers:
    return RegressionBuffers(
        tallies=np.zeros(2 * n_items, np.int64),
        explained=np.zeros(n_items),
        places=np.zeros(n_items, np.int32),
        candidates=np.empty(n_items + 1, np.int32),
        n_candidates=np.zeros(1, np.int64),
        heap=np.empty(MAX_TIES, np.int64),
        matrix=np.empty(MATRIX_WIDTH**2),
    )


def _new_neighbourhoods(n_items: int) -> Neighbourhoods:
    capacity = MAX_TIES * n_items
    return Neighbourhoods(
        starts=np.zeros(n_items + 1, np.int64),
        items=np.empty(capacity, np.int32),
        values=np.empty(capacity),
        counts=np.empty(capacity, np.int64),
        squares=np.empty(n_items),
    )
