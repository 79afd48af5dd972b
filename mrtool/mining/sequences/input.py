"""The mining input whose baskets are pairs of a customer's consecutive baskets."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import CUSTOMER_COLUMN, TIME_COLUMN
from mrtool.dataset.items import concatenate_names
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of, to_lists, to_numpy
from mrtool.engine.keys import stable_hashes
from mrtool.errors import UsageError
from mrtool.jit import Longs
from mrtool.mining.events import BasketsHeldOut
from mrtool.mining.frequent_items import name_order
from mrtool.mining.query.constraints import ItemConstraints
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.map_baskets import BasketMapper, map_baskets
from mrtool.mining.query.taxonomy import Ancestors, apply_taxonomy
from mrtool.mining.results.filters import filter_batch
from mrtool.mining.sequences.events import RepeatsCounted
from mrtool.mining.sequences.histories import build_histories
from mrtool.options.query import QueryOptions
from mrtool.readers.walk_ins import without_walk_ins

_LISTED_REPEATS = 25
_LOTS = 1 << 32
"""Each customer draws one of this many lots, and the lowest lots are held out."""


@dataclass(frozen=True, kw_only=True)
class PairedInput(MiningInput):
    """Its `dataset` has two ids for each item, as `histories` describes.

    No result holds an item with one of its `ancestors`. So an item in the second basket counts as
    an ancestor of itself in the first, which leaves out the rules of buying a thing again.
    """

    histories: Dataset
    """The histories that the mined pairs are from. Only its parts are of use."""
    mean_wait_seconds: float
    repeats: Longs
    """For each item, the number of pairs that have it in both baskets."""

    @property
    def n_items(self) -> int:
        """Return the number of items, which is half the number of ids."""
        return len(self.repeats)


def pair_baskets(
    baskets: Dataset, query: QueryOptions, runner: Runner, *, ignore_case: bool
) -> PairedInput:
    """Do as `MiningInput.from_dataset` does, for a dataset that was read with ids and details."""
    _require_details(baskets, query)
    plan = baskets.plan
    baskets = without_walk_ins(baskets, runner).with_details(TIME_COLUMN, CUSTOMER_COLUMN)
    ancestors = Ancestors.empty()
    if query.taxonomy is not None:
        baskets, ancestors = apply_taxonomy(baskets, query.taxonomy, ignore_case, runner)
    constraints = _keep_sides(ItemConstraints.from_query(query, baskets, runner.emit))
    n_items = len(baskets.names)
    names = concatenate_names([baskets.names, baskets.names])

    def derive(dataset: Dataset, mapper: BasketMapper, job_name: str = "follow") -> Dataset:
        return replace(map_baskets(dataset, names, mapper, job_name, runner), plan=plan)

    parts, mean_wait = build_histories(baskets, query.within, runner)
    histories = replace(baskets, parts=parts)
    held_out = None
    if query.holdout:
        bound = round(query.holdout * _LOTS)
        held_out = derive(derive(histories, _KeepCustomers(range(bound), query.seed)), _keep_pairs)
        histories = derive(histories, _KeepCustomers(range(bound, _LOTS), query.seed))
    pairs = derive(histories, _keep_pairs)
    if held_out is not None:
        if not pairs.baskets or not held_out.baskets:
            raise UsageError(
                "--holdout would leave one side with no customer who came back; "
                "give a share nearer to 50%, or more customers"
            )
        runner.emit(BasketsHeldOut(pairs.baskets, held_out.baskets, query.seed, is_next=True))
    repeats = derive(pairs, _KeepRepeats(n_items), "repeats").counts[:n_items]
    if query.target != "repeats":
        runner.emit(_describe_repeats(pairs, repeats, n_items))
    related = _across_baskets(ancestors, n_items)
    return PairedInput(
        pairs,
        held_out,
        related,
        constraints,
        as_read=pairs,
        histories=histories,
        mean_wait_seconds=mean_wait,
        repeats=repeats,
    )


def _require_details(baskets: Dataset, query: QueryOptions) -> None:
    missing = [name for name in (CUSTOMER_COLUMN, TIME_COLUMN) if name not in baskets.detail_names]
    if missing:
        raise UsageError(
            f"--target {query.given_target} needs each basket's {' and '.join(missing)}, "
            "which the input does not make plain; give "
            + " and ".join(f"--{name}-column COLUMN" for name in missing)
        )


def _keep_sides(constraints: ItemConstraints) -> ItemConstraints:
    """Return the constraints on both ids of each item, each of which is banned from one side."""
    masks, bits = constraints.item_masks, constraints.bits
    first = masks & ~bits.consequent | bits.exclude_consequent
    second = masks & ~bits.antecedent | bits.exclude_antecedent
    return replace(constraints, item_masks=np.concatenate([first, second]))


def _across_baskets(ancestors: Ancestors, n_items: int) -> Ancestors:
    """Return for each id its ancestors in both baskets, and for a first id its second."""
    items = np.arange(n_items)
    children = items.repeat(np.diff(ancestors.starts)) if ancestors else items[:0]
    shifts = (0, n_items)
    links = [(children + one, ancestors.items + other) for one in shifts for other in shifts]
    owners, related = map(np.concatenate, zip((items, items + n_items), *links, strict=True))
    starts = offsets_of(np.bincount(owners, minlength=2 * n_items)).astype(np.int32)
    return Ancestors(starts, related[np.argsort(owners, kind="stable")].astype(np.int32))


def _describe_repeats(pairs: Dataset, repeats: Longs, n_items: int) -> RepeatsCounted:
    fewest = max(1, np.sort(repeats)[-_LISTED_REPEATS:][0])
    ids = np.flatnonzero(repeats >= fewest)
    ids = ids[name_order(pairs.names.take(ids))]
    ids = ids[np.argsort(-repeats[ids], kind="stable")][:_LISTED_REPEATS]
    return RepeatsCounted(
        lines=int(pairs.counts[:n_items].sum()),
        repeated=int(repeats.sum()),
        items=[pairs.names[item] for item in ids.tolist()],
        first_counts=pairs.counts[ids].tolist(),
        counts=repeats[ids].tolist(),
    )


def _keep_pairs(baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
    return filter_batch(baskets, to_numpy(baskets["is_pair"]) > 0)


@dataclass(frozen=True)
class _KeepCustomers:
    """A holdout takes whole customers, since the pairs of one customer share baskets and tastes."""

    lots: range
    seed: int

    def __call__(self, baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
        seeds = np.full(baskets.num_rows, self.seed % 2**63)
        seeded = batch_of(seed=seeds, customer=baskets[CUSTOMER_COLUMN])
        lots = stable_hashes(seeded, seeded.schema.names) % _LOTS
        return filter_batch(baskets, (lots >= self.lots.start) & (lots < self.lots.stop))


@dataclass(frozen=True)
class _KeepRepeats:
    """A `BasketMapper` from each pair to the items that both of its baskets have."""

    n_items: int

    def __call__(self, baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
        offsets, ids = to_lists(baskets["items"])
        rows = np.arange(baskets.num_rows).repeat(np.diff(offsets))
        keys = np.sort(rows * self.n_items + ids[offsets[0] : offsets[-1]] % self.n_items)
        rows, items = np.divmod(keys[1:][keys[1:] == keys[:-1]], self.n_items)
        starts = offsets_of(np.bincount(rows, minlength=baskets.num_rows))
        return batch_of(items=from_lists(starts.astype(np.int32), items.astype(np.int32)))
