"""Baskets that are Python objects: any iterable of iterables of items."""

import hashlib
import numbers
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import numpy as np

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset, InputLayout, LinePart, lines_of
from mrtool.engine import Runner
from mrtool.engine.arrays import offsets_of
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import digest
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.readers.item_names import clean
from mrtool.readers.sources import ID_MARK

PART_BASKETS = 1 << 15
_EXAMPLE = "[['tea', 'jam'], ['tea']]"


def read_objects(baskets: Iterable[Iterable[Any]], runner: Runner) -> Dataset:
    """Stream baskets into line space. An item is text or a whole number; None and NaN are none."""
    ids: dict[Any, int] = defaultdict(count().__next__)
    return dataset_of(_numbered(iter(baskets), ids), ids, runner, InputLayout())


def dataset_of(
    runs: Iterable[tuple[Longs, Ints, Names | None]],
    items: Iterable[Any],
    runner: Runner,
    origin: InputLayout,
) -> Dataset:
    """Runs are the offsets, the positions among `items`, and any ids. They are read first."""
    parts = []
    for offsets, positions, ids in runs:
        lines = lines_of(offsets.astype(np.int32), positions, ids)
        parts.append(LinePart(write_part(runner.files, runner.new_path("lines.arrow"), lines)))
    builder = DatasetBuilder(runner)
    names = Names.of(map(_name, items))
    runner.pin("the input's items", lambda: hashlib.sha256(names.lines()).hexdigest())
    runner.pin("the input", lambda: [digest(part.lines.path, runner.files) for part in parts])
    builder.add_uncounted(parts, names)
    return replace(builder.build(), origin=origin)


def _numbered(baskets: Iterator[Any], ids: dict[Any, int]) -> Iterator[tuple[Longs, Ints, None]]:
    done = 0
    while rows := list(islice(baskets, PART_BASKETS)):
        if not {list, tuple, set, frozenset}.issuperset(map(type, rows)):
            rows = [_listed(row, number) for number, row in enumerate(rows, done + 1)]
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        try:
            items = np.fromiter(map(ids.__getitem__, chain.from_iterable(rows)), np.int32)
        except TypeError as error:
            raise InputError(f"an item must be text or a whole number ({error})") from error
        yield offsets, items, None
        done += len(rows)


def _listed(basket: Any, number: int) -> list[Any]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        raise InputError(
            f"basket {number} is a {type(basket).__name__}, not a list of items; "
            f"pass baskets such as {_EXAMPLE}"
        )
    return list(basket)


def _name(item: Any) -> bytes:
    if isinstance(item, str):
        if ID_MARK in item:
            raise InputError(f"the item {item!r} holds a NUL character; remove it")
        return clean(item).encode(errors="replace")
    if item is None or (isinstance(item, numbers.Real) and item != item):
        return b""
    if isinstance(item, numbers.Real) and not isinstance(item, bool) and item % 1 == 0:
        return b"%d" % int(item)  # type: ignore[call-overload]
    raise InputError(f"the item {item!r} is not text or a whole number; convert it with str")
