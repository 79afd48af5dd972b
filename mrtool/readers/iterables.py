"""Reading baskets that are Python objects: any iterable of iterables of items."""

import hashlib
import numbers
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np

from mrtool.dataset.baskets import basket_batch
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.engine.arrays import offsets_of
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import file_sha256
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.readers.sources import ID_MARK

BASKETS_PER_PART = 1 << 15
EXAMPLE_BASKETS = "[['tea', 'jam'], ['tea']]"
_PLAIN_BASKET_TYPES = {list, tuple, set, frozenset}


class NumberedBaskets(NamedTuple):
    """The baskets of one part. Basket b has the items `items[offsets[b]:offsets[b + 1]]`."""

    offsets: Longs
    items: Ints
    ids: Names | None = None


def read_iterable(baskets: Iterable[Iterable[Any]], runner: Runner) -> Dataset:
    """Stream baskets into a dataset. Items are text or whole numbers. None and NaN are skipped."""
    item_numbers: dict[Any, int] = defaultdict(count().__next__)  # a new item takes the next number
    batches = _number_items(iter(baskets), item_numbers)
    return write_baskets(batches, item_numbers, runner, ReadPlan())


def write_baskets(
    batches: Iterable[NumberedBaskets], items: Iterable[Any], runner: Runner, layout: ReadPlan
) -> Dataset:
    """Write each batch as a part of a new dataset. The batches hold positions among `items`.

    `items` is read only after the last batch, so it may grow while the batches are made.
    """
    parts = []
    for batch in batches:
        baskets = basket_batch(batch.offsets.astype(np.int32), batch.items, batch.ids)
        parts.append(write_part(runner.files, runner.new_path("lines.arrow"), baskets))
    builder = DatasetBuilder(runner)
    names = Names.from_iterable(map(_item_name, items))
    runner.pin("the input's items", lambda: hashlib.sha256(names.to_lines()).hexdigest())
    runner.pin("the input", lambda: [file_sha256(part.path, runner.files) for part in parts])
    builder.add_uncounted([BasketPart(part) for part in parts], names)
    return replace(builder.build(), plan=layout)


def _number_items(
    baskets: Iterator[Any], item_numbers: dict[Any, int]
) -> Iterator[NumberedBaskets]:
    done = 0
    while batch := list(islice(baskets, BASKETS_PER_PART)):
        if not _PLAIN_BASKET_TYPES.issuperset(map(type, batch)):
            batch = [_to_list(basket, number) for number, basket in enumerate(batch, done + 1)]
        offsets = offsets_of(np.fromiter(map(len, batch), np.int64, len(batch)))
        try:
            items = np.fromiter(map(item_numbers.__getitem__, chain.from_iterable(batch)), np.int32)
        except TypeError as error:  # it cannot be hashed
            raise InputError(f"an item must be text or a whole number ({error})") from error
        yield NumberedBaskets(offsets, items)
        done += len(batch)


def _to_list(basket: Any, number: int) -> list[Any]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        raise InputError(
            f"basket {number} is a {type(basket).__name__}, not a list of items; "
            f"pass baskets such as {EXAMPLE_BASKETS}"
        )
    return list(basket)


def _item_name(item: Any) -> bytes:
    """Return an item's name, which is empty for None and NaN."""
    if isinstance(item, str):
        if ID_MARK in item:
            raise InputError(f"the item {item!r} holds a NUL character; remove it")
        return clean_name(item).encode(errors="replace")
    is_nan = isinstance(item, numbers.Real) and item != item
    if item is None or is_nan:
        return b""
    if isinstance(item, numbers.Real) and not isinstance(item, bool) and item % 1 == 0:
        return b"%d" % int(item)  # type: ignore[call-overload]
    raise InputError(f"the item {item!r} is not text or a whole number; convert it with str")
