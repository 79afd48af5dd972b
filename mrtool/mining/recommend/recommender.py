"""Recommending items: a basket gets the consequents of the best rules whose antecedent it holds.

The driver ranks the rules and puts their antecedents in a trie, which every task reads as side
data. `kernels.recommend` has an example.

A batch of suggestions has `basket` (its id as text, or else its position from 1), `rank`, `item`,
`score`, and its rule's number (`rule`), sides and measures. Items are name indexes: positions in
the sorted names of the rules' items. A best-seller's rule has an empty antecedent.
"""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.errors import InputError, UsageError
from mrtool.jit import Longs
from mrtool.mining.events import SuggestionsMade
from mrtool.mining.frequent_items import name_order
from mrtool.mining.kernels.recommend import (
    RuleTrie,
    RuleWeights,
    SuggestionBuffers,
    SuggestionLists,
    suggest,
)
from mrtool.mining.measures import SIDES, WEIGHT
from mrtool.mining.recommend.merge import DECIMALS
from mrtool.mining.recommend.rule_index import (
    RuleArrays,
    find_usable_rules,
    index_rules,
    weight_arrays,
)
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.saved.load import SavedResults
from mrtool.readers.sniff import words


class Recommender:
    """Suggests items for the baskets of a dataset, from rules ranked by the measure `sort`.

    The items in its suggestions are positions in `names`, and `measures` are their last columns.
    """

    def __init__(
        self,
        rules: SavedResults,
        dataset: Dataset,
        sort: str,
        runner: Runner,
        *,
        ignore_case: bool,
        ignores_base_rates: bool = False,
    ) -> None:
        if sort not in rules.measures and len(rules):
            raise UsageError(f"{rules.source} has no {sort}; mine again with --measures {sort}")
        normalize = str.casefold if ignore_case else str
        self.names = _sorted_distinct_names(rules.names, normalize)
        self.measures = tuple(rules.measures)
        self.is_weighted = sort == WEIGHT
        self._ignores_base_rates = ignores_base_rates
        self._dataset = dataset
        self._runner = runner
        self._rule_count = len(rules)

        indexes = {normalize(name.decode()): index for index, name in enumerate(self.names)}
        unknown = len(indexes)  # one more name index, for all the items that no rule has
        self.index_by_item_id = index_by_item_id = np.array(
            [indexes.get(normalize(name.decode()), unknown) for name in dataset.names], np.int32
        )
        self._known_items = int(np.count_nonzero(index_by_item_id != unknown))

        index_by_saved_name = np.array([indexes[normalize(name)] for name in rules.names], np.int32)
        is_in_baskets = np.isin(index_by_saved_name, index_by_item_id)
        if dataset.plan.layout not in ("table", "onehot"):
            _require_same_kind_of_names(rules, is_in_baskets, dataset)
        usable = find_usable_rules(rules, is_in_baskets, max(dataset.lengths))
        self._has_usable_rules = len(usable) > 0
        ranked, trie = index_rules(rules, usable, index_by_saved_name, sort, unknown + 1)
        # The trie's fields include the consequents, under the same names, and they are stored once.
        weights = weight_arrays(ranked, unknown + 1, is_weighted=self.is_weighted)
        arrays = ranked | trie._asdict() | weights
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
            ignores_base_rates=self._ignores_base_rates,
            encode=encode,
        )
        yield from flow(job, with_weights(dataset.parts) if self._has_usable_rules else [])
        self._runner.emit(
            SuggestionsMade(
                rules=self._rule_count,
                suggestions=job.totals.get("SUGGESTIONS", 0),
                best_sellers=job.totals.get("BEST_SELLERS", 0),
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


@dataclass
class _Suggest(Job):
    """A map-only job from baskets to their encoded suggestions."""

    side_data: SideData
    """Has the ranked rules, the fields of their trie, and `index_by_item_id`."""
    measures: tuple[str, ...]
    first_baskets: Longs
    """By split, the position of its first basket, from 0."""
    top: int
    ignores_base_rates: bool
    encode: Callable[[pa.RecordBatch], pa.RecordBatch]
    totals: Mapping[str, int] = field(default_factory=dict)
    """The job's counters, which the driver keeps up to date."""
    name = "suggestions"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        trie = RuleTrie(**{name: arrays[name] for name in RuleTrie._fields})
        weights = RuleWeights(
            arrays["weights"],
            arrays["base_rules"],
            arrays["best_sellers"],
            arrays["shares"],
            self.ignores_base_rates,
        )
        rule_count = len(trie.consequent_offsets) - 1
        buffers = SuggestionBuffers(
            sums=np.zeros(len(trie.branches) + 1),
            best_rules=np.full(len(trie.branches) + 1, rule_count, np.int32),
            offered_items=np.empty(len(trie.branches) + 1, np.int32),
        )
        first_number = int(self.first_baskets[task.index]) + 1
        for baskets in self._slice_baskets(batches, task):
            offsets, item_ids = to_lists(baskets["items"])
            items = arrays["index_by_item_id"][item_ids[offsets[0] : offsets[-1]]]
            room = self.top * len(baskets)
            out = SuggestionLists(
                offsets=np.empty_like(offsets),
                items=np.empty(room, np.int32),
                rules=np.empty(room, np.int32),
                scores=np.empty(room),
            )
            found = suggest(trie, weights, offsets - offsets[0], items, self.top, buffers, out)
            if found:
                starts = arrays["antecedent_offsets"]
                rules = out.rules[:found]
                task.counters["BEST_SELLERS"] += int((starts[rules] == starts[rules + 1]).sum())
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
        ranked: RuleArrays,
    ) -> pa.RecordBatch:
        found = out.offsets[-1]
        rules = out.rules[:found]
        basket_positions = np.repeat(np.arange(len(baskets)), np.diff(out.offsets))
        columns = {}
        if "basket" in baskets.schema.names:
            columns["basket"] = baskets["basket"].take(from_numpy(basket_positions))
        else:
            columns["basket"] = first_number + basket_positions
        columns["rank"] = np.arange(1, found + 1) - out.offsets[basket_positions]
        columns["rule"] = rules
        columns["item"] = out.items[:found]
        columns["score"] = out.scores[:found].round(DECIMALS)
        for side in SIDES["rules"]:
            lists = from_lists(ranked[f"{side}_offsets"], ranked[f"{side}_items"])
            columns[side] = lists.take(from_numpy(rules))
        for name in self.measures:
            columns[name] = ranked[name][rules]
        return batch_of(**columns)
