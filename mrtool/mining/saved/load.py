"""From chunks of records to results in memory, with every value checked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.kernels.recode import make_sets
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, from_lists, offsets_of, to_lists, to_numpy
from mrtool.errors import InputError, LimitError
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.measures import SIDES
from mrtool.mining.saved.chunks import REMEDY, RecordChunk
from mrtool.mining.saved.records import chunks_of
from mrtool.readers.item_names import clean
from mrtool.sizes import format_size

_BYTES_PER_RESULT, _BYTES_PER_ITEM = 160, 40
_NEEDED = {"rules": {*SIDES["rules"], "confidence"}, "itemsets": {"items", "count"}}
_Converted = TypeVar("_Converted")


@dataclass(frozen=True)
class Saved:
    """The sides are lists of positions in `names`. An undefined measure is NaN."""

    source: str
    kind: str
    names: list[str]
    sides: dict[str, Array]
    measures: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.sides[SIDES[self.kind][0]])


def read_results(
    data: Any, measures: Iterable[str], runner: Runner, kinds: Sequence[str] = ("rules",)
) -> Saved:
    """Read a path or an Arrow stream, with those of some measures that it has."""
    measures = list(dict.fromkeys(measures))
    source, chunks = chunks_of(data, set(measures).union(*_NEEDED.values()), runner)
    ids: dict[str, int] = defaultdict(count().__next__)
    kind, wanted = kinds[0], None
    sides: dict[str, list[tuple[Longs, Ints]]] = defaultdict(list)
    numbers: dict[str, list[Floats]] = defaultdict(list)
    size_bytes, room_bytes = 0, runner.settings.memory_bytes // 2
    for chunk in chunks:
        kind = _kind_of(chunk, kinds if wanted is None else [kind])
        wanted = wanted or [name for name in measures if name in chunk.columns]
        lists = {x: _converted(chunk, x, lambda cells: _lists(cells, ids)) for x in SIDES[kind]}
        size_bytes += _BYTES_PER_RESULT * chunk.size
        size_bytes += _BYTES_PER_ITEM * sum(len(items) for _, items in lists.values())
        if size_bytes <= room_bytes:
            for side, pair in lists.items():
                sides[side].append(pair)
            for name in wanted:
                numbers[name].append(_converted(chunk, name, _numbers))
    if size_bytes > room_bytes:
        raise LimitError(
            f"the {kind} of {source} must fit in memory; give at least "
            f"--memory {format_size(2 * size_bytes + 2)}, or mine fewer"
        )
    return Saved(
        source,
        kind,
        list(map(clean, ids)),
        {side: _as_sets(sides[side], len(ids)) for side in SIDES[kind]},
        {name: np.concatenate(some) for name, some in numbers.items()}
        or {"confidence": np.empty(0)},
    )


def _kind_of(chunk: RecordChunk, kinds: Sequence[str]) -> str:
    for kind in kinds:
        if _NEEDED[kind] <= chunk.columns.keys():
            return kind
    what = "an itemset" if "items" in chunk.columns else "not a rule"
    lacking = _NEEDED["rules"] - chunk.columns.keys()
    if lacking and "antecedent" not in lacking:
        what = f"a rule with no {' or '.join(sorted(lacking))}"
    raise InputError(f"{chunk.place(0)}: this is {what}; {REMEDY}")


def _converted(chunk: RecordChunk, name: str, convert: Callable[[Any], _Converted]) -> _Converted:
    """A whole column at once. If that fails, the cells are tried one by one to say which."""
    cells = chunk.columns.get(name, [None] * chunk.size)
    try:
        return convert(cells)
    except (ValueError, TypeError, OverflowError, pa.ArrowException) as error:
        cause, place = error, chunk.place(0)
    for position in range(chunk.size):
        try:
            convert(cells[position : position + 1])
        except (ValueError, TypeError, OverflowError, pa.ArrowException) as error:
            cause, place = error, chunk.place(position)
            break
    raise InputError(
        f"{place}: the rule is damaged in its {name} ({cause!s:.100}); {REMEDY}"
    ) from cause


def _lists(cells: Any, ids: dict[str, int]) -> tuple[Longs, Ints]:
    """The length of each list of names, and the ids of all the names."""
    if isinstance(cells, pa.ListArray | pa.LargeListArray) and len(cells):
        coded = cells.flatten().dictionary_encode()
        sizes, names = np.diff(to_numpy(cells.offsets)), coded.dictionary.to_pylist()
        if not (cells.null_count or coded.null_count) and sizes.all() and _are(names, str):
            return sizes, np.array([ids[name] for name in names], np.int32)[to_numpy(coded.indices)]
    if isinstance(cells, pa.LargeStringArray) and not cells.null_count:
        return _spelt_lists(Names.from_arrow(cells), ids)
    cells = cells.to_pylist() if isinstance(cells, pa.Array) else cells
    if _are(cells, str):
        return _spelt_lists(Names.of(map(str.encode, cells)), ids)
    if _are(cells, list) and all(cells) and _are(names := list(chain.from_iterable(cells)), str):
        sizes = np.fromiter(map(len, cells), np.int64, len(cells))
        return sizes, np.fromiter(map(ids.__getitem__, names), np.int32, len(names))
    raise _no_list(cells[0])


def _spelt_lists(cells: Names, ids: dict[str, int]) -> tuple[Longs, Ints]:
    """The same for lists that are text, with their names in quotes."""
    from mrtool.readers.text.lists import bracketed, unescaped

    lists, pieces = bracketed(cells)
    offsets, positions = to_lists(lists)
    if not (sizes := np.diff(offsets)).all() or any(piece[0] not in b"'\"" for piece in pieces):
        raise _no_list(cells[0])
    return sizes, np.array([ids[unescaped(piece)] for piece in pieces], np.int32)[positions]


def _no_list(cell: object) -> ValueError:
    return ValueError(f'{cell!r:.40} is not a list of names, such as ["tea"]')


def _are(values: Iterable[Any], kind: type) -> bool:
    return set(map(type, values)) <= {kind}


def _numbers(cells: Any) -> Floats:
    if isinstance(cells, pa.Array):
        with suppress(pa.ArrowException):
            if not cells.null_count:
                return to_numpy(cells.cast(pa.float64(), safe=False))
        cells = cells.to_pylist()
    with suppress(ValueError, TypeError):
        return np.fromiter(map(float, cells), np.float64, len(cells))
    return np.fromiter(map(_number, cells), np.float64, len(cells))


def _number(cell: Any) -> float:
    if not isinstance(cell, str):
        return np.nan if cell is None else float(cell)
    # A spreadsheet may have saved it again, with a decimal comma or as a percentage.
    text = cell.strip().replace(",", ".")
    try:
        return float(text.removesuffix("%") or "nan") / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{cell!r:.40} is not a number") from None


def _as_sets(lists: list[tuple[Longs, Ints]], names: int) -> Array:
    sizes = np.concatenate([np.empty(0, np.int64), *(sizes for sizes, _ in lists)])
    items = np.concatenate([np.empty(0, np.int32), *(items for _, items in lists)])
    offsets, (stamps, counts) = offsets_of(sizes).astype(np.int32), np.zeros((2, names), np.int64)
    new_offsets, new_items = np.empty_like(offsets), np.empty_like(items)
    kept = make_sets(offsets, items, stamps, 0, counts, new_offsets, new_items)
    return from_lists(new_offsets, new_items[:kept])
