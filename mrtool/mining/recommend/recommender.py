"""Recommending items: a basket gets the consequents of the best rules whose antecedent it holds.

The driver ranks the rules and puts their antecedents in a trie, which every task reads as side
data. `kernels.recommend` has an example.

A batch of suggestions has `basket` (its id as text, or else its position from 1), `rank`, `item`,
and its rule's number (`rule`), sides and measures. Items are name indexes: positions in the sorted
names of the rules' items.
"""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.engine.keys import sorted_order
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.errors import InputError, UsageError
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.trie import build_trie
from mrtool.mining.events import SuggestionsMade
from mrtool.mining.frequent_items import name_order
from mrtool.mining.kernels.recommend import (
    RuleTrie,
    SuggestionBuffers,
    SuggestionLists,
    find_subtree_ends,
    suggest,
)
from mrtool.mining.kernels.trie import sort_lists
from mrtool.mining.measures import SIDES
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.order import list_sort_keys, measure_scores
from mrtool.mining.saved.load import SavedResults
from mrtool.readers.sniff import words

_TIE_BREAKS = ("confidence", "lift", "count")
_RuleArrays: TypeAlias = dict[str, NDArray[Any]]
"""Rules, best first: each measure by its name, and each side as `SIDE_offsets` and `SIDE_items`."""


class Recommender:
    """Suggests items for the baskets of a dataset, from rules ranked by the measure `sort`.

    The items in its suggestions are positions in `names`, and `measures` are their last columns.
    """

    def __init__(
        self, rules: SavedResults, dataset: Dataset, sort: str, runner: Runner, *, ignore_case: bool
    ) -> None:
        if sort not in rules.measures and len(rules):
            raise UsageError(f"{rules.source} has no {sort}; mine again with --measures {sort}")
        normalize = str.casefold if ignore_case else str
        self.names = _sorted_distinct_names(rules.names, normalize)
        self.measures = tuple(rules.measures)
        self._dataset = dataset
        self._runner = runner
        self._rule_count = len(rules)

        indexes = {normalize(name.decode()): index for index, name in enumerate(self.names)}
        unknown = len(indexes)  # one more name index, for all the items that no rule has
        index_by_item_id = np.array(
            [indexes.get(normalize(name.decode()), unknown) for name in dataset.names], np.int32
        )
        self._known_items = int(np.count_nonzero(index_by_item_id != unknown))

        index_by_saved_name = np.array([indexes[normalize(name)] for name in rules.names], np.int32)
        is_in_baskets = np.isin(index_by_saved_name, index_by_item_id)
        if dataset.plan.layout not in ("table", "onehot"):
            _require_same_kind_of_names(rules, is_in_baskets, dataset)
        usable = _find_usable_rules(rules, is_in_baskets, max(dataset.lengths))
        self._has_usable_rules = len(usable) > 0
        ranked, trie = _index_rules(rules, usable, index_by_saved_name, sort, unknown + 1)
        # The trie's fields include the consequents, under the same names, and they are stored once.
        arrays = ranked | trie._asdict()
        self._side_data = runner.share(index_by_item_id=index_by_item_id, **arrays)

    def suggestions(
        self,
        top: int,
        encode: Callable[[pa.RecordBatch], pa.RecordBatch],
        flow: FinalJobRunner[Answer],
    ) -> Generator[Answer]:
        """Stream up to `top` suggestions for each basket, in order, as encoded by the workers."""
        dataset = self._dataset
        row_counts = [part.data.records for part in dataset.parts]  # whatever their weights
        job = _Suggest(
            side_data=self._side_data,
            measures=self.measures,
            first_baskets=offsets_of(row_counts),
            top=min(top, len(self.names)),
            encode=encode,
        )
        yield from flow(job, with_weights(dataset.parts) if self._has_usable_rules else [])
        self._runner.emit(
            SuggestionsMade(
                rules=self._rule_count,
                suggestions=job.totals.get("SUGGESTIONS", 0),
                served=job.totals.get("SERVED", 0),
                baskets=sum(row_counts),
                known_items=self._known_items,
                items=len(dataset.names),
            )
        )


def _sorted_distinct_names(spellings: list[str], normalize: Callable[[str], str]) -> Names:
    """Return the names in order. Of those that are equal once normalized, the first is kept."""
    first_spellings: dict[str, str] = {}
    for name in spellings:
        first_spellings.setdefault(normalize(name), name)
    names = Names.from_iterable(name.encode() for name in first_spellings.values())
    return names.take(name_order(names))


def _require_same_kind_of_names(
    rules: SavedResults, is_in_baskets: NDArray[np.bool_], dataset: Dataset
) -> None:
    """Refuse baskets that have only codes for rules that have names, and the other way round."""
    is_code = np.array([words.is_code(name) for name in rules.names], bool)
    rules_have_codes = 2 * is_code.sum() > len(is_code)
    if not len(rules) or not len(dataset.names) or is_in_baskets[is_code == rules_have_codes].any():
        return
    items = [name.decode() for name in dataset.identities or dataset.names]
    if rules_have_codes == (2 * sum(map(words.is_code, items)) > len(items)):
        return
    if rules_have_codes:
        kind, remedy = "codes", "give --item-column the column of codes"
    elif dataset.descriptions is None:
        kind, remedy = "names", "add --names with a table of products, or with the mined orders"
    else:
        return  # the baskets have names too, which happen to be in no rule
    example = rules.names[int(np.argmax(is_code == rules_have_codes))]
    raise InputError(
        f"{rules.source} has {kind} such as {example!r}, but the baskets have items such as "
        f"{items[0]!r}, so no rule can match; {remedy}"
    )


def _find_usable_rules(
    rules: SavedResults, is_in_baskets: NDArray[np.bool_], max_length: int
) -> Longs:
    """Return the rules whose antecedent is no longer than every basket, and has no other items."""
    offsets, items = to_lists(rules.sides["antecedent"])
    is_usable = np.diff(offsets) <= max_length
    if not is_in_baskets.all():
        is_usable &= np.logical_and.reduceat(is_in_baskets[items], offsets[:-1])
    return np.flatnonzero(is_usable)


def _index_rules(
    rules: SavedResults, chosen: Longs, index_by_saved_name: Ints, sort: str, item_count: int
) -> tuple[_RuleArrays, RuleTrie]:
    """Rank some rules by a measure, the tie breaks and their items' names, and build their trie."""
    sides = {}
    for side, lists in rules.sides.items():
        offsets, items = to_lists(
            lists if len(chosen) == len(lists) else lists.take(from_numpy(chosen))
        )
        items = index_by_saved_name[items]
        sort_lists(offsets, items)
        sides[side] = from_lists(offsets, items)
    keys = batch_of(**{side: list_sort_keys(*to_lists(lists)) for side, lists in sides.items()})
    # The slow sort, that by names, serves both the trie and the last tie break.
    by_names = sorted_order(keys, list(sides))
    in_name_order = chosen[by_names]
    scores = {
        name: ~measure_scores(name, rules.measures[name][in_name_order])  # so the best are first
        for name in (sort, *_TIE_BREAKS)
        if name in rules.measures
    }
    by_rank = sorted_order(batch_of(**scores), list(scores)) if scores else by_names
    ranks = np.empty_like(by_rank)
    ranks[by_rank] = np.arange(len(by_rank))

    order = by_names[by_rank]
    ranked: _RuleArrays = {name: values[chosen[order]] for name, values in rules.measures.items()}
    for side, lists in sides.items():
        ranked[f"{side}_offsets"], ranked[f"{side}_items"] = to_lists(lists.take(from_numpy(order)))
    keyed = batch_of(key=keys["antecedent"], antecedent=sides["antecedent"])
    antecedents = Groups.from_sorted(keyed.take(from_numpy(by_names)), ("key",))
    return ranked, _build_rule_trie(ranked, antecedents, ranks, item_count)


def _build_rule_trie(
    ranked: _RuleArrays, antecedents: Groups, rules_by_antecedent: Ints, item_count: int
) -> RuleTrie:
    trie = build_trie(*to_lists(antecedents.first("antecedent")))

    subtree_ends = np.empty_like(trie.items)
    find_subtree_ends(trie.depths, subtree_ends)
    first_nodes = trie.branches[:-1]
    branches = np.full(item_count, -1, np.int32)
    branches[trie.items[first_nodes]] = first_nodes
    # A node at which no antecedent ends has the itemset -1, and so takes the 0 that is appended.
    rules_per_node = np.append(np.diff(antecedents.starts), 0)[trie.itemsets]
    return RuleTrie(
        branches=branches,
        items=trie.items,
        subtree_ends=subtree_ends,
        rule_starts=offsets_of(rules_per_node).astype(np.int32),
        rules=rules_by_antecedent,
        consequent_offsets=ranked["consequent_offsets"],
        consequent_items=ranked["consequent_items"],
    )


@dataclass
class _Suggest(Job):
    """A map-only job from baskets to their encoded suggestions."""

    side_data: SideData
    """Has the ranked rules, the fields of their trie, and `index_by_item_id`."""
    measures: tuple[str, ...]
    first_baskets: Longs
    """By split, the position of its first basket, from 0."""
    top: int
    encode: Callable[[pa.RecordBatch], pa.RecordBatch]
    totals: Mapping[str, int] = field(default_factory=dict)
    """The job's counters, which the driver keeps up to date."""
    name = "suggestions"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        trie = RuleTrie(**{name: arrays[name] for name in RuleTrie._fields})
        buffers = SuggestionBuffers(
            best_rules=np.full(len(trie.branches) + 1, len(trie.rules), np.int32),
            offered_items=np.empty(len(trie.branches) + 1, np.int32),
        )
        first_number = int(self.first_baskets[task.index]) + 1
        for baskets in self._slice_baskets(batches, task):
            offsets, item_ids = to_lists(baskets["items"])
            items = arrays["index_by_item_id"][item_ids[offsets[0] : offsets[-1]]]
            out = SuggestionLists(
                np.empty_like(offsets), np.empty(self.top * len(baskets), np.int64)
            )
            found = suggest(trie, offsets - offsets[0], items, self.top, buffers, out)
            if found:
                task.counters["SUGGESTIONS"] += found
                task.counters["SERVED"] += int(np.count_nonzero(np.diff(out.offsets)))
                yield self.encode(self._to_batch(out, baskets, first_number, arrays))
            first_number += len(baskets)

    def check(self, counters: Mapping[str, int]) -> None:
        self.totals = counters

    def _slice_baskets(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield slices whose suggestions fit in one batch."""
        step = max(1, batch_capacity(task.memory_bytes) // self.top)
        for batch in batches:
            for start in range(0, len(batch), step):
                yield batch.slice(start, step)

    def _to_batch(
        self,
        out: SuggestionLists,
        baskets: pa.RecordBatch,
        first_number: int,
        ranked: _RuleArrays,
    ) -> pa.RecordBatch:
        picks = out.picks[: out.offsets[-1]]
        rules = picks >> 32
        basket_positions = np.repeat(np.arange(len(baskets)), np.diff(out.offsets))
        columns = {}
        if "basket" in baskets.schema.names:
            columns["basket"] = baskets["basket"].take(from_numpy(basket_positions))
        else:
            columns["basket"] = first_number + basket_positions
        columns["rank"] = np.arange(1, len(picks) + 1) - out.offsets[basket_positions]
        columns["rule"] = rules
        columns["item"] = picks.astype(np.int32)  # the low half
        for side in SIDES["rules"]:
            lists = from_lists(ranked[f"{side}_offsets"], ranked[f"{side}_items"])
            columns[side] = lists.take(from_numpy(rules))
        for name in self.measures:
            columns[name] = ranked[name][rules]
        return batch_of(**columns)
