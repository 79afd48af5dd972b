"""Loading saved rules or itemsets into memory, with every value checked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.kernels.recode import deduplicate_items
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, from_lists, offsets_of, to_lists, to_numpy
from mrtool.errors import InputError, LimitError
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.measures import SIDES
from mrtool.mining.saved.chunks import REMEDY, RecordChunk
from mrtool.mining.saved.records import read_chunks
from mrtool.sizes import format_size

_BYTES_PER_RESULT = 160
_BYTES_PER_ITEM = 40
_REQUIRED_COLUMNS = {"rules": {*SIDES["rules"], "confidence"}, "itemsets": {"items", "count"}}
_CONVERSION_ERRORS = (ValueError, TypeError, OverflowError, pa.ArrowException)
_Converted = TypeVar("_Converted")


@dataclass(frozen=True)
class SavedResults:
    """Rules or itemsets that have been read back, as `kind` says.

    Each side is a column of lists of positions in `names`. An undefined measure is NaN.
    """

    source: str
    """What messages call the input."""
    kind: str
    names: list[str]
    sides: dict[str, Array]
    measures: dict[str, Floats]

    def __len__(self) -> int:
        first_side = SIDES[self.kind][0]
        return len(self.sides[first_side])


class _ItemLists(NamedTuple):
    """The length of each list of items, and the ids of all their items, end to end."""

    lengths: Longs
    item_ids: Ints


def read_results(
    data: Any, measures: Iterable[str], runner: Runner, kinds: Sequence[str] = ("rules",)
) -> SavedResults:
    """Read results of one of `kinds` from a path or an Arrow stream, with those `measures` it has.

    They may take half of the memory budget. Past that they are only measured, so that the error can
    say how much they need.
    """
    measures = list(dict.fromkeys(measures))
    wanted_columns = set(measures).union(*_REQUIRED_COLUMNS.values())
    source, chunks = read_chunks(data, wanted_columns, runner)
    item_ids: dict[str, int] = defaultdict(count().__next__)  # a new name gets the next id
    parse_lists = partial(_parse_item_lists, item_ids=item_ids)
    kind = kinds[0]
    present_measures: list[str] = []
    side_chunks: dict[str, list[_ItemLists]] = defaultdict(list)
    measure_chunks: dict[str, list[Floats]] = defaultdict(list)
    size_bytes = 0
    max_bytes = runner.settings.memory_bytes // 2
    for chunk in chunks:
        kind = _detect_kind(chunk, kinds)
        kinds = [kind]  # the first chunk decides for all
        if not present_measures:
            present_measures = [name for name in measures if name in chunk.columns]
        sides = {side: _convert_column(chunk, side, parse_lists) for side in SIDES[kind]}
        size_bytes += _BYTES_PER_RESULT * chunk.size
        size_bytes += _BYTES_PER_ITEM * sum(len(lists.item_ids) for lists in sides.values())
        if size_bytes <= max_bytes:
            for side, lists in sides.items():
                side_chunks[side].append(lists)
            for name in present_measures:
                measure_chunks[name].append(_convert_column(chunk, name, _parse_numbers))
    if size_bytes > max_bytes:
        raise LimitError(
            f"the {kind} of {source} must fit in memory; give at least "
            f"--memory {format_size(2 * size_bytes + 2)}, or mine fewer"
        )
    measure_columns = {name: np.concatenate(arrays) for name, arrays in measure_chunks.items()}
    if not measure_columns:
        measure_columns["confidence"] = np.empty(0)
    return SavedResults(
        source=source,
        kind=kind,
        names=list(map(clean_name, item_ids)),
        sides={
            side: _concatenate_as_sets(side_chunks[side], len(item_ids)) for side in SIDES[kind]
        },
        measures=measure_columns,
    )


def _detect_kind(chunk: RecordChunk, kinds: Sequence[str]) -> str:
    """Return the first of `kinds` whose columns a chunk has, or raise an error that says why."""
    for kind in kinds:
        if _REQUIRED_COLUMNS[kind] <= chunk.columns.keys():
            return kind
    missing = _REQUIRED_COLUMNS["rules"] - chunk.columns.keys()
    if missing and "antecedent" not in missing:
        what = f"a rule with no {' or '.join(sorted(missing))}"
    elif "items" in chunk.columns:
        what = "an itemset"
    else:
        what = "not a rule"
    raise InputError(f"{chunk.locate(0)}: this is {what}; {REMEDY}")


def _convert_column(
    chunk: RecordChunk, name: str, convert: Callable[[Any], _Converted]
) -> _Converted:
    """Convert a whole column at once. If that fails, try its cells one by one to say which."""
    cells = chunk.columns.get(name, [None] * chunk.size)
    try:
        return convert(cells)
    except _CONVERSION_ERRORS as error:
        cause = error
    bad_position = 0
    for position in range(chunk.size):
        try:
            convert(cells[position : position + 1])
        except _CONVERSION_ERRORS as error:
            cause = error
            bad_position = position
            break
    location = chunk.locate(bad_position)
    raise InputError(
        f"{location}: the rule is damaged in its {name} ({cause!s:.100}); {REMEDY}"
    ) from cause


def _parse_item_lists(cells: Any, item_ids: dict[str, int]) -> _ItemLists:
    """Convert cells that are each a non-empty list of names, or the text of such a list."""
    if isinstance(cells, pa.ListArray | pa.LargeListArray) and len(cells):
        encoded = cells.flatten().dictionary_encode()
        lengths = np.diff(to_numpy(cells.offsets))
        names = encoded.dictionary.to_pylist()
        has_nulls = cells.null_count > 0 or encoded.null_count > 0
        if not has_nulls and lengths.all() and _all_have_type(names, str):
            ids = np.array([item_ids[name] for name in names], np.int32)
            return _ItemLists(lengths, ids[to_numpy(encoded.indices)])
    if isinstance(cells, pa.LargeStringArray) and not cells.null_count:
        return _parse_list_texts(Names.from_arrow(cells), item_ids)
    if isinstance(cells, pa.Array):
        cells = cells.to_pylist()
    if _all_have_type(cells, str):
        return _parse_list_texts(Names.from_iterable(map(str.encode, cells)), item_ids)
    if _all_have_type(cells, list) and all(cells):
        names = list(chain.from_iterable(cells))
        if _all_have_type(names, str):
            return _ItemLists(
                lengths=np.fromiter(map(len, cells), np.int64, len(cells)),
                item_ids=np.fromiter(map(item_ids.__getitem__, names), np.int32, len(names)),
            )
    raise _not_a_list_error(cells[0])


def _parse_list_texts(cells: Names, item_ids: dict[str, int]) -> _ItemLists:
    """Convert cells such as `["tea", "jam"]`, whose names must be in quotes."""
    from mrtool.readers.cells.lists import split_bracketed, unescape_item

    lists, tokens = split_bracketed(cells)
    offsets, positions = to_lists(lists)
    lengths = np.diff(offsets)
    if not lengths.all() or any(token[0] not in b"'\"" for token in tokens):
        raise _not_a_list_error(cells[0])
    ids = np.array([item_ids[unescape_item(token)] for token in tokens], np.int32)
    return _ItemLists(lengths, ids[positions])


def _not_a_list_error(cell: object) -> ValueError:
    return ValueError(f'{cell!r:.40} is not a list of names, such as ["tea"]')


def _all_have_type(values: Iterable[Any], kind: type) -> bool:
    return set(map(type, values)) <= {kind}


def _parse_numbers(cells: Any) -> Floats:
    """Convert cells to floats by the quickest of three ways that works. An empty cell is NaN."""
    if isinstance(cells, pa.Array):
        with suppress(pa.ArrowException):
            if not cells.null_count:
                return to_numpy(cells.cast(pa.float64(), safe=False))
        cells = cells.to_pylist()
    with suppress(ValueError, TypeError):
        return np.fromiter(map(float, cells), np.float64, len(cells))
    return np.fromiter(map(_parse_number, cells), np.float64, len(cells))


def _parse_number(cell: Any) -> float:
    """Convert a cell that a spreadsheet may have saved with a decimal comma or as a percentage.

    >>> _parse_number("0,5"), _parse_number("25%"), _parse_number("")
    (0.5, 0.25, nan)
    """
    if cell is None:
        return np.nan
    if not isinstance(cell, str):
        return float(cell)
    text = cell.strip().replace(",", ".")
    digits = text.removesuffix("%")
    if not digits:
        return np.nan
    try:
        number = float(digits)
    except ValueError:
        raise ValueError(f"{cell!r:.40} is not a number") from None
    return number / 100 if text.endswith("%") else number


def _concatenate_as_sets(chunks: list[_ItemLists], item_count: int) -> Array:
    """Return all the lists as one column, in which no list repeats an item."""
    lengths = np.concatenate([np.empty(0, np.int64), *(lists.lengths for lists in chunks)])
    items = np.concatenate([np.empty(0, np.int32), *(lists.item_ids for lists in chunks)])
    offsets = offsets_of(lengths).astype(np.int32)
    stamps, counts = np.zeros((2, item_count), np.int64)
    set_offsets = np.empty_like(offsets)
    set_items = np.empty_like(items)
    size = deduplicate_items(offsets, items, stamps, 0, counts, set_offsets, set_items)
    return from_lists(set_offsets, set_items[:size])
