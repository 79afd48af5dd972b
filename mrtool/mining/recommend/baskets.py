"""The baskets that suggestions are made for, where they are not just those of the input."""

from collections import Counter
from dataclasses import replace

import numpy as np

from mrtool.dataset.baskets import basket_batch
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.parts import write_part
from mrtool.mining.frequent_items import name_order
from mrtool.mining.query.taxonomy import apply_taxonomy
from mrtool.mining.saved.load import SavedResults
from mrtool.readers.naming.products import count_items
from mrtool.readers.side_files import read_side_table

_ITEMS_PER_PART = 1 << 14


def single_items(rules: SavedResults, runner: Runner) -> Dataset:
    """Return a basket for each item of some rules, in order, with the item's name as its id."""
    names = Names.from_iterable(map(str.encode, rules.names))
    names = names.take(name_order(names))
    parts = []
    for start in range(0, len(names), _ITEMS_PER_PART):
        items = np.arange(start, min(start + _ITEMS_PER_PART, len(names)), dtype=np.int32)
        batch = basket_batch(np.arange(len(items) + 1, dtype=np.int32), items, names.take(items))
        parts.append(BasketPart(write_part(runner.files, runner.new_path("items.arrow"), batch)))
    return Dataset(parts, names, np.ones(len(names), np.int64), Counter({1: len(names)}))


def with_groups(
    baskets: Dataset, rules: SavedResults, path: str, runner: Runner, *, ignore_case: bool
) -> Dataset:
    """Return the baskets with their items' groups.

    A taxonomy that has none of their items is no mistake if it has some of the rules'.
    """
    table = read_side_table(path, "the taxonomy", runner)
    spellings = [one for one in (baskets.names, baskets.identities) if one is not None]
    in_rules = Names.from_iterable(map(str.encode, rules.names))
    if not any(count_items(table, spellings)[0]) and any(count_items(table, [in_rules])[0]):
        return baskets
    return replace(apply_taxonomy(baskets, path, ignore_case, runner)[0], plan=baskets.plan)
