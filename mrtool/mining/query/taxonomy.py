"""Item taxonomies, for generalized (multi-level) association rules.

Each basket is extended with the ancestors of its items, and then mined as usual. If tea is under
drinks and drinks under food, the basket {tea} becomes {tea, drinks, food}. An itemset that holds an
item with its ancestor, such as {tea, drinks}, says nothing new, and is left out of the results.

An item may have several parents, but may not be its own ancestor. `taxonomy_file` reads the file.
"""

import graphlib
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import VALUES_COLUMN, basket_values
from mrtool.dataset.items import Names, concatenate_names
from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset, Descriptions
from mrtool.engine import Runner, SideData, Task
from mrtool.engine.arrays import from_lists, offsets_of, to_lists
from mrtool.engine.storage.locations import without_password
from mrtool.errors import InputError, LimitError
from mrtool.jit import Ints, Longs
from mrtool.mining.events import TaxonomyRead
from mrtool.mining.kernels.baskets import add_ancestors, add_group_values
from mrtool.mining.query.map_baskets import map_baskets
from mrtool.readers.naming.shown import fold_names, item_codes

MAX_ANCESTORS = 1000
_MAX_LISTED_ITEMS = 3
_REMEDY = "give each row an item and then its parent"


@dataclass(frozen=True)
class Ancestors:
    """The ancestors of item i are `items[starts[i]:starts[i + 1]]`.

    With no taxonomy both arrays are empty, and the object is false.
    """

    starts: Ints
    items: Ints

    @classmethod
    def empty(cls) -> "Ancestors":
        """Return the value that stands for no taxonomy."""
        return cls(np.empty(0, np.int32), np.empty(0, np.int32))

    @classmethod
    def from_lists(cls, lists: list[list[int]]) -> "Ancestors":
        """Pack a list of ancestors for each item."""
        starts = offsets_of([len(ancestors) for ancestors in lists]).astype(np.int32)
        return cls(starts, np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def load(cls, side_data: SideData, task: Task) -> "Ancestors":
        """Return, in a task, the ancestors that `share` stored."""
        arrays = side_data.load(task)
        return cls(arrays["starts"], arrays["items"])

    def share(self, runner: Runner) -> SideData:
        """Store the arrays where every task can load them."""
        return runner.share(starts=self.starts, items=self.items)

    def __bool__(self) -> bool:
        return len(self.starts) > 0

    @property
    def most_per_item(self) -> int:
        """The number of ancestors of the item that has most."""
        return int(np.diff(self.starts).max(initial=0))

    def of_item(self, item: int) -> Ints:
        """Return the ancestors of one item."""
        if not self:
            return self.items
        return self.items[self.starts[item] : self.starts[item + 1]]

    def restricted_to(self, ids: Longs) -> "Ancestors":
        """Return the taxonomy among some items, each now numbered by its position in `ids`."""
        new_numbers = np.full(len(self.starts) - 1, -1, np.int32)
        new_numbers[ids] = np.arange(len(ids))
        # These two arrays list every pair of an item and one of its ancestors.
        descendants = np.repeat(new_numbers, np.diff(self.starts))
        ancestors = new_numbers[self.items]
        is_kept = (descendants >= 0) & (ancestors >= 0)
        descendants = descendants[is_kept]
        ancestors = ancestors[is_kept]
        starts = offsets_of(np.bincount(descendants, minlength=len(ids))).astype(np.int32)
        return Ancestors(starts, ancestors[np.argsort(descendants, kind="stable")])


def apply_taxonomy(
    dataset: Dataset, path: str, ignore_case: bool, runner: Runner
) -> tuple[Dataset, Ancestors]:
    """Read a taxonomy, and return the baskets with ancestors added, and each item's ancestors.

    Items keep their ids. The ancestors that are not items already, the *groups*, get new ids.
    """
    from mrtool.mining.query.taxonomy_file import read_taxonomy

    names = [name.decode() for name in dataset.names]
    codes = item_codes(dataset)
    spellings = [dataset.names] if codes is None else [dataset.names, codes]
    described = [dataset.descriptions.names] if dataset.descriptions else []
    file = read_taxonomy(path, spellings + described, ignore_case, runner)
    path = without_password(path)
    parents = _parents_by_name(file.pairs, names, spellings)
    if codes is not None and dataset.descriptions:
        _place_by_descriptions(parents, names, codes, dataset.descriptions)
    ancestor_names = _transitive_closure(parents, path)
    placed = sum(name in parents for name in names)
    if placed == 0:
        raise InputError(f"{path} gives none of the input's items a parent; {_REMEDY}")

    used_ancestors = {ancestor for name in names for ancestor in ancestor_names.get(name, ())}
    groups = sorted(used_ancestors.difference(names))
    ancestors = _number_ancestors(ancestor_names, names + groups)

    most_frequent_first = (names[item] for item in np.argsort(-dataset.counts, kind="stable"))
    unplaced = (name for name in most_frequent_first if name not in parents)
    examples = list(islice(unplaced, _MAX_LISTED_ITEMS))
    columns = (file.columns, file.unused_columns)
    runner.emit(TaxonomyRead(path, len(names), placed, len(groups), examples, *columns))

    group_names = Names.from_iterable(group.encode() for group in groups)
    all_names = concatenate_names([dataset.names, group_names])
    mapper = _AddAncestors(ancestors.share(runner))
    weighted = replace(dataset, parts=with_weights(dataset.parts))
    extended = map_baskets(weighted, all_names, mapper, "ancestors", runner)
    identities = None if codes is None else Names.from_iterable([*codes, *group_names])
    return replace(extended, identities=identities, descriptions=dataset.descriptions), ancestors


def _parents_by_name(
    pairs: list[tuple[str, str]], item_names: list[str], spellings: list[Names]
) -> dict[str, set[str]]:
    """Return the parents of each child. `spellings` are the items' names, and then any codes.

    A text that is neither stands for the item that differs from it only in case, if there is one.
    """
    exact: dict[bytes, str] = {}
    folded: dict[bytes, str] = {}
    for spelling in reversed(spellings):
        exact.update(zip(spelling, item_names, strict=True))
        folded.update(zip(fold_names(spelling), item_names, strict=True))
    texts = list(set(chain.from_iterable(pairs)))
    keys = fold_names(Names.from_iterable(map(str.encode, texts)))
    resolved = {
        text: exact.get(text.encode()) or folded.get(key, text)
        for text, key in zip(texts, keys, strict=True)
    }
    parents: dict[str, set[str]] = defaultdict(set)
    for child_text, parent_text in pairs:
        child = resolved[child_text]
        # A row such as "Tea,tea" names no parent, but its item still counts as placed.
        parents[child] |= {resolved[parent_text]} - {child}
    return parents


def _place_by_descriptions(
    parents: dict[str, set[str]], names: list[str], codes: Names, descriptions: Descriptions
) -> None:
    """Give an item that has no parents those of its commonest description that has some."""
    unplaced = {code: name for code, name in zip(codes, names, strict=True) if name not in parents}
    by_folded_name = {child.casefold(): found for child, found in parents.items()}
    order = np.argsort(-descriptions.lines, kind="stable")
    rows = zip(descriptions.codes.take(order), descriptions.names.take(order), strict=True)
    for code, description in rows:
        if code in unplaced and (found := by_folded_name.get(description.decode().casefold())):
            name = unplaced.pop(code)
            parents[name] = found - {name}


def _transitive_closure(parents: dict[str, set[str]], path: str) -> dict[str, set[str]]:
    """Return all ancestors of each name."""
    try:
        parents_first = list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1]
        raise InputError(
            f"{path} makes {min(cycle)!r} its own ancestor; remove a row of that loop"
        ) from error
    ancestors: dict[str, set[str]] = {}
    for name in parents_first:
        ancestors[name] = set()
        for parent in parents.get(name, ()):
            ancestors[name].add(parent)
            ancestors[name].update(ancestors[parent])
        if len(ancestors[name]) > MAX_ANCESTORS:
            raise LimitError(f"{path} gives {name!r} over {MAX_ANCESTORS:,} ancestors; {_REMEDY}")
    return ancestors


def _number_ancestors(ancestor_names: dict[str, set[str]], names: list[str]) -> Ancestors:
    """Return the ancestors of each of the names, as positions in `names`."""
    ids = {name: item for item, name in enumerate(names)}
    lists = [sorted(ids[ancestor] for ancestor in ancestor_names.get(name, ())) for name in names]
    return Ancestors.from_lists(lists)


@dataclass(frozen=True)
class _AddAncestors:
    """A `BasketMapper` that adds to each basket the ancestors of its items, and any values."""

    shared_ancestors: SideData

    def __call__(self, baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
        ancestors = Ancestors.load(self.shared_ancestors, task)
        starts = ancestors.starts
        offsets, items = to_lists(baskets["items"])
        batch_items = items[offsets[0] : offsets[-1]]
        max_added = int((starts[batch_items + 1] - starts[batch_items]).sum())
        new_items = np.empty(len(batch_items) + max_added, np.int32)
        new_offsets = np.empty_like(offsets)
        is_present = np.zeros(len(starts), np.uint8)
        size = add_ancestors(
            offsets, items, starts, ancestors.items, is_present, new_offsets, new_items
        )
        if VALUES_COLUMN in baskets.schema.names:
            values = np.empty(size)
            lines = (offsets, items, basket_values(baskets))
            sums = np.zeros(len(starts))
            add_group_values(*lines, starts, ancestors.items, sums, new_offsets, new_items, values)
            column = baskets.schema.get_field_index(VALUES_COLUMN)
            baskets = baskets.set_column(column, VALUES_COLUMN, from_lists(new_offsets, values))
        column = baskets.schema.get_field_index("items")
        return baskets.set_column(column, "items", from_lists(new_offsets, new_items[:size]))
