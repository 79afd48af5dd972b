"""Suggesting items: for each basket, the right sides of the best rules whose left side it holds.

A batch of suggestions has `basket` (its id as text, or else its position from 1), `rank`, `item`,
and its rule's number, sides and measures. Items are positions in the rules' sorted names.
"""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Event, Groups, Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.engine.keys import sorted_order
from mrtool.engine.runners import Flow
from mrtool.engine.workspace import Answer
from mrtool.errors import UsageError
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.candidates import trie_of
from mrtool.mining.frequent_items import name_order
from mrtool.mining.kernels.recommend import RuleTrie, Suggestions, find_ends, suggest
from mrtool.mining.kernels.trie import sort_lists
from mrtool.mining.measures import SIDES
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.order import list_keys, merits
from mrtool.mining.saved.load import Saved

TIE_BREAKS = ("confidence", "lift", "count")


@dataclass(frozen=True)
class SuggestionsMade(Event):
    """`served` of the `baskets` got some. The rules know `known_items` of their `items`."""

    rules: int
    suggestions: int
    served: int
    baskets: int
    known_items: int
    items: int


class Recommender:
    """`names` and `measures` say how to read the suggestions."""

    def __init__(
        self, rules: Saved, dataset: Dataset, sort: str, runner: Runner, *, ignore_case: bool
    ) -> None:
        if sort not in rules.measures and len(rules):
            raise UsageError(f"{rules.source} has no {sort}; mine again with --measures {sort}")
        fold = str.casefold if ignore_case else str
        spellings = {fold(name): name for name in reversed(rules.names)}
        names = Names.of(name.encode() for name in spellings.values())
        self.names, self.measures = names.take(name_order(names)), tuple(rules.measures)
        labels = {fold(name.decode()): label for label, name in enumerate(self.names)}
        # The items that no rule knows share one more label.
        by_id = np.array(
            [labels.get(fold(one.decode()), len(labels)) for one in dataset.names], np.int32
        )
        relabel = np.array([labels[fold(name)] for name in rules.names], np.int32)
        arrays = _ranked(rules, relabel, sort)
        trie = _trie(arrays["antecedent_offsets"], arrays["antecedent"], len(labels) + 1)
        self._side = runner.share(labels=by_id, **arrays, **trie)
        self._dataset, self._runner, self._rules = dataset, runner, len(rules)
        self._known_items = int(np.count_nonzero(by_id < len(labels)))

    def suggestions(
        self, top: int, encode: Callable[[pa.RecordBatch], pa.RecordBatch], flow: Flow[Answer]
    ) -> Generator[Answer]:
        """Stream them in the order of the baskets, after the workers have encoded them."""
        dataset = self._dataset
        firsts = offsets_of([part.lines.records for part in dataset.parts])
        job = _Suggest(self._side, self.measures, firsts, min(top, len(self.names)), encode)
        yield from flow(job, dataset.parts if self._rules else [])
        made, served = (job.totals.get(name, 0) for name in ("SUGGESTIONS", "SERVED"))
        self._runner.emit(
            SuggestionsMade(
                self._rules, made, served, dataset.baskets, self._known_items, len(dataset.names)
            )
        )


def _ranked(rules: Saved, relabel: Ints, sort: str) -> dict[str, np.ndarray]:
    """The rules best first, and where they tie, by their names."""
    by = {
        name: ~merits(name, rules.measures[name])
        for name in (sort, *TIE_BREAKS)
        if name in rules.measures
    }
    sides = {}
    for side in SIDES["rules"]:
        offsets, items = to_lists(rules.sides[side])
        items = relabel[items]
        sort_lists(offsets, items)
        sides[side], by[side] = from_lists(offsets, items), list_keys(offsets, items)
    order = sorted_order(batch_of(**by), list(by))
    arrays: dict[str, np.ndarray] = {name: values[order] for name, values in rules.measures.items()}
    for side, lists in sides.items():
        arrays[f"{side}_offsets"], arrays[side] = to_lists(lists.take(from_numpy(order)))
    return arrays


def _trie(offsets: Ints, items: Ints, labels: int) -> dict[str, Ints]:
    keyed = batch_of(key=list_keys(offsets, items), left=from_lists(offsets, items))
    rules = sorted_order(keyed, ["key"])
    lefts = Groups.of(keyed.take(from_numpy(rules)), ("key",))
    trie = trie_of(*to_lists(lefts.first("left")))
    ends, branches = np.empty_like(trie.items), np.full(labels, -1, np.int32)
    find_ends(trie.depths, ends)
    branches[trie.items[trie.branches[:-1]]] = trie.branches[:-1]
    sizes = np.append(np.diff(lefts.starts), 0)[trie.itemsets]
    starts = offsets_of(sizes).astype(np.int32)
    return {
        "branches": branches,
        "nodes": trie.items,
        "ends": ends,
        "starts": starts,
        "rules": rules,
    }


@dataclass
class _Suggest(Job):
    side: SideData
    measures: tuple[str, ...]
    firsts: Longs
    top: int
    encode: Callable[[pa.RecordBatch], pa.RecordBatch]
    totals: Mapping[str, int] = field(default_factory=dict)
    name = "suggestions"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        side, first = self.side.load(task), int(self.firsts[task.index]) + 1
        fields = (
            "branches",
            "nodes",
            "ends",
            "starts",
            "rules",
            "consequent_offsets",
            "consequent",
        )
        trie = RuleTrie(*(side[name] for name in fields))
        best, met = np.full((2, len(trie.branches) + 1), len(trie.rules), np.int32)
        step = max(1, batch_capacity(task.memory_bytes) // self.top)
        for batch in (
            whole.slice(at, step) for whole in batches for at in range(0, len(whole), step)
        ):
            offsets, ids = to_lists(batch["items"])
            items = side["labels"][ids[offsets[0] : offsets[-1]]]
            out = Suggestions(np.empty_like(offsets), np.empty(self.top * len(batch), np.int64))
            if found := suggest(trie, offsets - offsets[0], items, self.top, best, met, out):
                sizes = np.diff(out.offsets)
                task.counters.update(SUGGESTIONS=found, SERVED=int(np.count_nonzero(sizes)))
                rows, rules = np.repeat(np.arange(len(batch)), sizes), out.picks[:found] >> 32
                has_ids = "basket" in batch.schema.names
                yield self.encode(
                    batch_of(
                        basket=batch["basket"].take(from_numpy(rows)) if has_ids else first + rows,
                        rank=np.arange(1, found + 1) - out.offsets[rows],
                        rule=rules,
                        item=out.picks[:found].astype(np.int32),
                        **{
                            name: from_lists(side[f"{name}_offsets"], side[name]).take(
                                from_numpy(rules)
                            )
                            for name in SIDES["rules"]
                        },
                        **{name: side[name][rules] for name in self.measures},
                    )
                )
            first += len(batch)

    def check(self, counters: Mapping[str, int]) -> None:
        self.totals = counters
