"""An item taxonomy: each basket also holds the ancestors of its items."""

import graphlib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, joined
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Event, Job, Runner, SideData, Task
from mrtool.engine.arrays import from_lists, offsets_of, to_lists
from mrtool.errors import InputError, LimitError
from mrtool.jit import Ints, Longs
from mrtool.mining.kernels.baskets import add_ancestors
from mrtool.mining.query.map_baskets import rewritten
from mrtool.options.reading import ReadOptions
from mrtool.readers.prepare import InputRead, prepare

MOST_ANCESTORS = 1000
_LISTED_ITEMS = 3
_FORM = "give each row an item and then its parent"


@dataclass(frozen=True)
class TaxonomyRead(Event):
    """`placed` of the input's `items` have a parent, and `groups` names were added above them."""

    source: str
    items: int
    placed: int
    groups: int
    unplaced: list[str]
    """The commonest of the others."""


@dataclass(frozen=True)
class Ancestors:
    """Item i has `items[starts[i]:starts[i + 1]]` above it. With no taxonomy both are empty."""

    starts: Ints
    items: Ints

    @classmethod
    def none(cls) -> "Ancestors":
        return cls(np.empty(0, np.int32), np.empty(0, np.int32))

    def __bool__(self) -> bool:
        return len(self.starts) > 0

    def of(self, item: int) -> Ints:
        return self.items[self.starts[item] : self.starts[item + 1]] if self else self.items

    def among(self, ids: Longs) -> "Ancestors":
        """The same for some of the items, each now known by its position in `ids`."""
        positions = np.full(len(self.starts) - 1, -1, np.int32)
        positions[ids] = np.arange(len(ids))
        below, above = np.repeat(positions, np.diff(self.starts)), positions[self.items]
        below, above = (side[(below >= 0) & (above >= 0)] for side in (below, above))
        starts = offsets_of(np.bincount(below, minlength=len(ids))).astype(np.int32)
        return Ancestors(starts, above[np.argsort(below, kind="stable")])


def extend(
    dataset: Dataset, path: str, ignore_case: bool, runner: Runner
) -> tuple[Dataset, Ancestors]:
    """Add the ancestors that a file of items and parents gives."""
    names = [name.decode() for name in dataset.names]
    exact, alike = set(names), {_folded(name): name for name in names}
    parents: dict[str, set[str]] = defaultdict(set)
    for pair in _read_pairs(path, ignore_case, runner):
        # A name that no item has stands for the item that differs from it only in case.
        child, parent = (one if one in exact else alike.get(_folded(one), one) for one in pair)
        parents[child] |= {parent} - {child}
    above = _closure(parents, path)
    ids = {name: item for item, name in enumerate(names)}
    placed = sum(name in parents for name in names)
    if not placed:
        raise InputError(f"{path} has none of the input's items in its first column; {_FORM}")
    groups = sorted(set().union(*(above.get(name, ()) for name in ids)).difference(ids))
    ids.update((group, item) for item, group in enumerate(groups, len(names)))
    lists = [sorted(map(ids.__getitem__, above.get(name, ()))) for name in names + groups]
    starts = offsets_of(list(map(len, lists))).astype(np.int32)
    ancestors = Ancestors(starts, np.fromiter(chain.from_iterable(lists), np.int32))
    commonest = (names[item] for item in np.argsort(-dataset.counts, kind="stable"))
    unplaced = list(islice((name for name in commonest if name not in parents), _LISTED_ITEMS))
    runner.emit(TaxonomyRead(path, len(names), placed, len(groups), unplaced))
    all_names = joined([dataset.names, Names.of(group.encode() for group in groups)])
    add = _AddAncestors(runner.share(**vars(ancestors)))
    return rewritten(dataset, all_names, add, "ancestors", runner), ancestors


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _read_pairs(path: str, ignore_case: bool, runner: Runner) -> list[tuple[str, str]]:
    """A header is a pair like any other, and harmless. A row with no parent says nothing."""
    with runner.secondary_input("the taxonomy", InputRead):
        rows = prepare(path, ReadOptions(layout="baskets", ignore_case=ignore_case), runner)
    names, pairs = [name.decode() for name in rows.names], []
    for batch in runner.stream(_Rows(), rows.parts):
        for row in batch["items"].to_pylist():
            cells = [names[item] for item in row]
            if len(cells) > 2:
                raise InputError(f"{path} has a row of {len(cells)} names, {cells[:3]}; {_FORM}")
            pairs += [(cells[0], cells[1])] if len(cells) == 2 else []
    return pairs


class _Rows(Job):
    name = "taxonomy"


def _closure(parents: dict[str, set[str]], path: str) -> dict[str, set[str]]:
    try:
        order = list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        raise InputError(
            f"{path} makes {min(error.args[1])!r} its own ancestor; remove a row of that loop"
        ) from error
    above: dict[str, set[str]] = {}
    for name in order:
        nearest = parents.get(name, set())
        above[name] = nearest.union(*map(above.__getitem__, nearest))
        if len(above[name]) > MOST_ANCESTORS:
            raise LimitError(f"{path} gives {name!r} over {MOST_ANCESTORS:,} ancestors; {_FORM}")
    return above


@dataclass(frozen=True)
class _AddAncestors:
    side: SideData

    def __call__(self, baskets: pa.RecordBatch, first: int, task: Task) -> pa.RecordBatch:
        starts, ancestors = self.side.load(task).values()
        offsets, items = to_lists(baskets["items"])
        used = items[offsets[0] : offsets[-1]]
        out = np.empty(len(used) + int((starts[used + 1] - starts[used]).sum()), np.int32)
        ends, marks = np.empty_like(offsets), np.zeros(len(starts), np.uint8)
        size = add_ancestors(offsets, items, starts, ancestors, marks, ends, out)
        position = baskets.schema.get_field_index("items")
        return baskets.set_column(position, "items", from_lists(ends, out[:size]))
