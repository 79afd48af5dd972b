"""Sorting each customer's baskets by time, and joining each one to the next.

A *history* has a row for each step from one basket to the next. Of n items, item i has the id i in
a row's first basket, and n + i in its second. A history also has a step from no basket to its
first, and one from its last to none. With 10 items, the baskets {1, 2} and {2} give

    items: [11, 12]    [1, 2, 12]    [2]
    is_pair:   0            1         0

Baskets that are further apart than `--within` are joined to no basket in the same way. A row also
has `customer`, as a hash, the `time` of its second basket, and the `wait` for it in seconds.

Baskets of one time are in the order of their ids, the shorter first, so that 9 comes before 10.
Without ids, a hash decides. It differs by customer and time, so it favours no item.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import (
    BASKET_ID_COLUMN,
    CUSTOMER_COLUMN,
    TIME_COLUMN,
    list_lengths,
    missing_detail,
)
from mrtool.dataset.builder import parts_from_job
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Job, Runner, SideData, Task
from mrtool.engine.arrays import (
    Array,
    batch_of,
    from_lists,
    from_numpy,
    offsets_of,
    to_bytes,
    to_lists,
    to_numpy,
)
from mrtool.engine.batches import slice_batch
from mrtool.engine.keys import group_starts, stable_hashes
from mrtool.errors import InputError
from mrtool.jit import Longs
from mrtool.mining.results.filters import filter_batch
from mrtool.mining.sequences.events import BasketsLeftOut, BasketsPaired

_BATCHES_PER_TASK_MEMORY = 64
_NO_BASKET = -1


def build_histories(
    dataset: Dataset, within: float | None, runner: Runner
) -> tuple[list[BasketPart], float]:
    """Return the customers' histories, and the mean wait of their pairs.

    The dataset's parts must show their times and customers.
    """
    name_hashes = stable_hashes(batch_of(name=dataset.names.to_arrow()), ["name"])
    job = _HistoryJob(runner.share(name_hashes=name_hashes), len(dataset.names), within or np.inf)
    result = runner.run(job, dataset.parts)

    def counter(name: str) -> int:
        return result.counters.get(name, 0)

    for detail in (CUSTOMER_COLUMN, TIME_COLUMN):
        if baskets := counter(f"NO_{detail.upper()}_BASKETS"):
            runner.emit(BasketsLeftOut(detail, baskets, counter(f"NO_{detail.upper()}_LINES")))
    paired = BasketsPaired(*map(counter, ("PAIRS", "CUSTOMERS", "TIED", "TOO_LATE")))
    if not paired.pairs:
        if paired.too_late:
            raise InputError("no customer came back as soon as --within asks; give a longer time")
        raise InputError(
            "no customer has two baskets with a time, so none has a next one; check "
            "--customer-column and --time-column, and that --basket-column tells visits apart"
        )
    runner.emit(paired)
    return parts_from_job(result), counter("SECONDS_WAITED") / paired.pairs


def list_totals(lists: Array, amounts: np.ndarray) -> Longs:
    """Return the total of each list of item ids, given the amount of each id."""
    offsets, items = to_lists(lists)
    running_totals = offsets_of(amounts[items[offsets[0] : offsets[-1]]])
    totals: Longs = np.diff(running_totals[offsets - offsets[0]])
    return totals


@dataclass
class _HistoryJob(Job):
    """A history may be of any length, since the reducer needs only one basket before the next."""

    side_data: SideData
    n_items: int
    max_gap_seconds: float
    name = "histories"
    key = (CUSTOMER_COLUMN,)
    order = (TIME_COLUMN, "id_length", BASKET_ID_COLUMN, "tie_break")
    streams_groups = True

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        name_hashes = self.side_data.load(task)["name_hashes"]
        for batch in batches:
            for piece in slice_batch(batch, task.memory_bytes // _BATCHES_PER_TASK_MEMORY):
                baskets = _without_unknown(piece, task)
                if baskets.num_rows > 0:
                    yield _with_tie_breaks(baskets, name_hashes)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        # A basket of no customer stands at each end, so that every history has a start and an end.
        last = nobody = _basket_of_nobody()
        limit_bytes = task.memory_bytes // _BATCHES_PER_TASK_MEMORY
        records = (grouped.records.select(nobody.schema.names) for grouped in groups)
        pieces = (piece for batch in records for piece in slice_batch(batch, limit_bytes))
        for piece in chain(pieces, [nobody]):
            yield self._steps(pa.concat_batches([last, piece]), task)
            last = piece.slice(piece.num_rows - 1)

    def _steps(self, baskets: pa.RecordBatch, task: Task) -> pa.RecordBatch:
        """Return the rows that lead from each of some sorted baskets to the one after it."""
        times = to_numpy(baskets[TIME_COLUMN])
        gaps = np.diff(times)
        is_return = _text_lengths(baskets[CUSTOMER_COLUMN])[1:] > 0
        customer_starts = group_starts(baskets, self.key)[1:-1] - 1
        task.counters["CUSTOMERS"] += int(is_return[customer_starts].sum())
        is_return[customer_starts] = False
        is_pair = is_return & (gaps <= self.max_gap_seconds)
        task.counters["PAIRS"] += int(is_pair.sum())
        task.counters["SECONDS_WAITED"] += int(gaps[is_pair].round().sum())
        task.counters["TIED"] += int((is_pair & (gaps == 0)).sum())
        task.counters["TOO_LATE"] += int((is_return & ~is_pair).sum())

        # Two neighbours make one row if they are a pair. Otherwise each is joined to no basket.
        earlier = np.arange(len(gaps))
        none = np.full(len(gaps), _NO_BASKET)
        rows_by_case = np.array([[earlier, earlier + 1], [earlier, none], [none, earlier + 1]])
        is_used = np.array([is_pair, ~is_pair, ~is_pair])
        rows = rows_by_case.transpose(2, 0, 1)[is_used.T]
        latest = rows.max(axis=1)
        return batch_of(
            items=self._join(baskets["items"], rows),
            is_pair=(rows != _NO_BASKET).all(axis=1).view(np.uint8),
            customer=stable_hashes(baskets, self.key)[latest],
            time=times[latest],
            wait=times[latest] - times[np.where(rows[:, 0] == _NO_BASKET, latest, rows[:, 0])],
        )

    def _join(self, baskets: Array, rows: Longs) -> Array:
        """Return the items of the two baskets whose positions each row has."""
        offsets, items = to_lists(baskets)
        # An empty basket is put before the others, at the position that stands for none.
        padded = from_lists(np.append(offsets[0], offsets), items)
        offsets, items = to_lists(padded.take(from_numpy(rows.ravel() - _NO_BASKET)))
        shifts = np.tile(np.array([0, self.n_items], np.int32), len(rows))
        return from_lists(offsets[::2], items + shifts.repeat(np.diff(offsets)))


def _text_lengths(texts: Array) -> Longs:
    return np.diff(to_bytes(texts)[0])


def _without_unknown(baskets: pa.RecordBatch, task: Task) -> pa.RecordBatch:
    """Count and leave out the baskets that have no customer, and then those with no time."""
    has_customer = _text_lengths(baskets[CUSTOMER_COLUMN]) > 0
    has_time = np.isfinite(to_numpy(baskets[TIME_COLUMN]))
    sizes = list_lengths(baskets["items"])
    for detail, is_left_out in (("CUSTOMER", ~has_customer), ("TIME", has_customer & ~has_time)):
        task.counters[f"NO_{detail}_BASKETS"] += int(is_left_out.sum())
        task.counters[f"NO_{detail}_LINES"] += int(sizes[is_left_out].sum())
    return filter_batch(baskets, has_customer & has_time)


def _with_tie_breaks(baskets: pa.RecordBatch, name_hashes: Longs) -> pa.RecordBatch:
    has_ids = BASKET_ID_COLUMN in baskets.schema.names
    ids = baskets[BASKET_ID_COLUMN] if has_ids else missing_detail(baskets, pa.large_string())
    known = batch_of(
        customer=baskets[CUSTOMER_COLUMN],
        time=baskets[TIME_COLUMN],
        contents=list_totals(baskets["items"], name_hashes),
    )
    return batch_of(
        items=baskets["items"],
        customer=baskets[CUSTOMER_COLUMN],
        time=baskets[TIME_COLUMN],
        id_length=_text_lengths(ids),
        basket=ids,
        tie_break=stable_hashes(known, known.schema.names),
    )


def _basket_of_nobody() -> pa.RecordBatch:
    empty = batch_of(items=from_lists(np.zeros(2, np.int32), np.empty(0, np.int32)))
    return batch_of(
        items=empty["items"], customer=missing_detail(empty, pa.large_string()), time=np.zeros(1)
    )
