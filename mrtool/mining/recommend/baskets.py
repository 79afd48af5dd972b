"""The baskets that suggestions are made for, which the rules' own items help to read."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from mrtool.dataset.baskets import basket_batch
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.patterns import match_names
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.engine.arrays import to_lists
from mrtool.engine.parts import write_part
from mrtool.engine.storage.locations import is_postgres
from mrtool.errors import InputError
from mrtool.mining.frequent_items import name_order
from mrtool.mining.query.taxonomy import apply_taxonomy
from mrtool.mining.saved.load import SavedResults
from mrtool.options.read import ReadOptions
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.inputs import Data, input_paths
from mrtool.readers.naming.products import count_items
from mrtool.readers.prepare import prepare
from mrtool.readers.side_files import read_side_table
from mrtool.readers.sources import TEXT, examine

_DELIMITERS = re.compile(r"[,;|\t]")
_SAMPLE_LINES = 1000
_ITEMS_PER_PART = 1 << 14


def read_baskets(data: Data, options: ReadOptions, items: list[str], runner: Runner) -> Dataset:
    """Read baskets, of which there may be too few for their layout to show without the `items`."""
    lines, known = _first_lines(data, runner), set(items)
    has_whole_names = any(" " in line and line in known for line in lines)
    if has_whole_names and options.delimiter is None and not _DELIMITERS.search("".join(lines)):
        options = replace(options, delimiter=",")  # and not spaces
    try:
        return prepare(data, options, runner, keep_ids=True, known_items=items)
    except AmbiguousInputError:
        if not lines or known.isdisjoint(map(str.strip, _DELIMITERS.split(lines[0]))):
            raise
    options = replace(options, layout="baskets", header=False)
    return prepare(data, options, runner, keep_ids=True, known_items=items)


def _first_lines(data: Data, runner: Runner) -> list[str]:
    """Return the first lines of an input if it is one file of text, and otherwise none."""
    paths = input_paths(data)
    if not paths or len(paths) > 1 or is_postgres(paths[0]):
        return []
    if runner.files.kind(paths[0]) == "folder":
        return []
    try:
        sample = examine(paths[0], runner)
    except InputError:  # Reading it with its options will say what is wrong, if anything.
        return []
    return sample.text.strip().split("\n")[:_SAMPLE_LINES] if sample.source.format == TEXT else []


def without_suggestions_of(rules: SavedResults, patterns: tuple[str, ...]) -> SavedResults:
    """Return weighted rules without those that suggest an item of `--drop-item`."""
    if not patterns:
        return rules
    matches = [match_names(rules.names, clean_name(one), "--drop-item") for one in patterns]
    offsets, items = to_lists(rules.sides["consequent"])
    return rules.take(np.flatnonzero(~np.any(matches, axis=0)[items[offsets[:-1]]]))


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
