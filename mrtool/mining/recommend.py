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
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.engine.keys import sorted_order
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.errors import UsageError
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.trie import build_trie
from mrtool.mining.events import SuggestionsMade
from mrtool.mining.frequent_items import name_order
from mrtool.mining.kernels.recommend import (
    RuleTrie,
    SuggestionBuffers,
    Suggestions,
    find_subtree_ends,
    suggest,
)
from mrtool.mining.kernels.trie import sort_lists
from mrtool.mining.measures import SIDES
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.order import list_sort_keys, measure_scores
from mrtool.mining.saved.load import SavedResults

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
        ranked = _rank_rules(rules, index_by_saved_name, sort)
        trie = _build_rule_trie(ranked, item_count=unknown + 1)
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
        job = _Suggest(
            side_data=self._side_data,
            measures=self.measures,
            first_baskets=offsets_of([part.rows for part in dataset.parts]),
            top=min(top, len(self.names)),
            encode=encode,
        )
        yield from flow(job, dataset.parts if self._rule_count else [])
        self._runner.emit(
            SuggestionsMade(
                rules=self._rule_count,
                suggestions=job.totals.get("SUGGESTIONS", 0),
                served=job.totals.get("SERVED", 0),
                baskets=dataset.baskets,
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


def _rank_rules(rules: SavedResults, index_by_saved_name: Ints, sort: str) -> _RuleArrays:
    """Sort the rules by a measure, then by the tie breaks, and then by their items' names."""
    sort_keys = {
        name: ~measure_scores(name, rules.measures[name])  # inverted, so that the best come first
        for name in (sort, *_TIE_BREAKS)
        if name in rules.measures
    }
    sides = {}
    for side in SIDES["rules"]:
        offsets, items = to_lists(rules.sides[side])
        items = index_by_saved_name[items]
        sort_lists(offsets, items)
        sides[side] = from_lists(offsets, items)
        sort_keys[side] = list_sort_keys(offsets, items)
    order = sorted_order(batch_of(**sort_keys), list(sort_keys))
    ranked: _RuleArrays = {name: values[order] for name, values in rules.measures.items()}
    for side, lists in sides.items():
        ranked[f"{side}_offsets"], ranked[f"{side}_items"] = to_lists(lists.take(from_numpy(order)))
    return ranked


def _build_rule_trie(ranked: _RuleArrays, item_count: int) -> RuleTrie:
    offsets, items = ranked["antecedent_offsets"], ranked["antecedent_items"]
    keyed = batch_of(key=list_sort_keys(offsets, items), antecedent=from_lists(offsets, items))
    rules_by_antecedent = sorted_order(keyed, ["key"])
    antecedents = Groups.from_sorted(keyed.take(from_numpy(rules_by_antecedent)), ("key",))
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
            out = Suggestions(np.empty_like(offsets), np.empty(self.top * len(baskets), np.int64))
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
        self, out: Suggestions, baskets: pa.RecordBatch, first_number: int, ranked: _RuleArrays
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
