"""The source of every typed format: flat Arrow batches, of which blank rows are left out."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from mrtool.dataset.items import Names
from mrtool.dataset.values import LIST_MARK, cell_text
from mrtool.engine import Task
from mrtool.engine.arrays import Array, from_numpy, to_bytes, to_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.cells.names import is_list_type, to_doubles, to_names
from mrtool.readers.formats.batches import cell_type, is_opaque
from mrtool.readers.omissions import Omission
from mrtool.readers.rows import Projection, Rows, RowSource, Span
from mrtool.readers.sniff.grid import MAX_SAMPLE_ROWS
from mrtool.sizes import MIB

BYTES_PER_VALUE = 8
TEXT_TYPES = (pa.string(), pa.large_string())
_CELLS_PER_SAMPLE = 1 << 18
_MIN_SAMPLE_ROWS = 20
_MAX_BATCH_BYTES = 4 * MIB
_BATCHES_PER_BUDGET = 32  # a job makes several arrays of a batch's size


@dataclass(frozen=True, kw_only=True)
class TypedRows(RowSource):
    """Rows that are stored in groups. A span is a range of those, and a position is a row's."""

    own_columns: tuple[str, ...]
    """The names that `columns` have in the batches."""
    group_sizes: tuple[int, ...]
    """About the size that each group would have as text."""

    @abstractmethod
    def batches(
        self, groups: range, names: Collection[str], batch_bytes: int, files: FileSystem
    ) -> Iterator[Rows]:
        """Yield all rows of some groups, with at least the named columns that they have."""

    def cut(self, split_bytes: int, files: FileSystem) -> list[Span]:
        spans = []
        start = total = 0
        for stop, size in enumerate(self.group_sizes, 1):
            total += size
            if total >= split_bytes or stop == len(self.group_sizes):
                spans.append(Span(start, stop, total))
                start, total = stop, 0
        return spans

    def sample(self, files: FileSystem) -> list[list[str]]:
        names = self.own_columns
        fitting_rows = _CELLS_PER_SAMPLE // max(1, len(names))
        wanted = max(_MIN_SAMPLE_ROWS, min(MAX_SAMPLE_ROWS, fitting_rows))
        size_bytes = wanted * len(names) * BYTES_PER_VALUE
        sample: list[list[str]] = []
        for rows in self.batches(range(len(self.group_sizes)), names, size_bytes, files):
            filled = rows.filter(~_find_blank_rows(rows.batch) & ~_find_headers(rows.batch))
            head = filled.batch.slice(0, wanted - len(sample))
            sample += map(list, zip(*(_sample_cells(head, name) for name in names), strict=True))
            if len(sample) >= wanted:
                break
        return sample

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        needed = {*projection.columns, *projection.block}
        pairs = zip(self.own_columns, self.columns, strict=True)
        wanted = {own: name for own, name in pairs if name in needed}
        groups = range(span.start, span.stop)
        batch_bytes = min(_MAX_BATCH_BYTES, task.memory_bytes // _BATCHES_PER_BUDGET)
        blank_positions = None
        done_bytes = 0
        for rows in self.batches(groups, wanted, batch_bytes, task.files):
            if _find_blank_rows(rows.batch).any():
                if blank_positions is None:  # only now must the other columns be read
                    whole = self.batches(groups, self.own_columns, batch_bytes, task.files)
                    blanks = [one.positions[_find_blank_rows(one.batch)] for one in whole]
                    blank_positions = np.concatenate(blanks)
                start, stop = blank_positions.searchsorted(rows.positions[[0, -1]] + [0, 1])
                rows = rows.filter(~np.isin(rows.positions, blank_positions[start:stop]))
            is_header = _find_headers(rows.batch)
            left_out[Omission.REPEATED_HEADER] += int(is_header.sum())
            if len(rows := rows.filter(~is_header)):
                yield _pick_columns(rows, wanted)
            done_bytes += rows.batch.get_total_buffer_size()
            task.progress(min(1, done_bytes / max(1, span.size_bytes)))


def _find_blank_rows(batch: pa.RecordBatch) -> NDArray[np.bool_]:
    """Tell for each row whether all of its cells are empty."""
    is_blank = np.ones(batch.num_rows, bool)
    for position in range(batch.num_columns):
        is_blank &= _find_empty_cells(batch.column(position))
        if not is_blank.any():
            break
    return is_blank


def _find_headers(batch: pa.RecordBatch) -> NDArray[np.bool_]:
    """Find the rows that repeat the columns' names, as a frame of concatenated CSV files has."""
    is_header = np.zeros(batch.num_rows, bool)
    kinds = (kind.value_type if types.is_dictionary(kind) else kind for kind in batch.schema.types)
    if batch.num_columns < 2 or not all(kind in TEXT_TYPES for kind in kinds):
        return is_header
    import pyarrow.compute as pc

    is_header = ~is_header
    for position, name in enumerate(batch.schema.names):
        is_name = pc.is_in(batch.column(position), Names.from_iterable([name.encode()]).to_arrow())
        is_header &= to_numpy(is_name.cast(pa.uint8())).view(bool)
        if not is_header.any():
            break
    return is_header


def _find_empty_cells(column: Array) -> NDArray[np.bool_]:
    """Find the nulls, NaNs and empty texts. An empty list is not one of them, but a basket."""
    is_empty = np.zeros(len(column), bool)
    if types.is_floating(column.type):
        return np.isnan(to_doubles(column))
    if types.is_dictionary(column.type) and _find_empty_cells(column.dictionary).any():
        return _find_empty_cells(column.dictionary_decode())
    if column.type in TEXT_TYPES:
        is_empty |= np.diff(to_bytes(column)[0]) == 0
    if column.null_count:
        is_empty |= to_numpy(column.is_null().cast(pa.uint8())).view(bool)
    return is_empty


def _sample_cells(batch: pa.RecordBatch, name: str) -> list[str]:
    """Return the names in a column. One that has none is sampled as empty, as it may be unused."""
    with suppress(KeyError, pa.ArrowException, UnicodeError):
        try:
            return [cell.decode() for cell in to_names(batch.column(name))]
        except InputError:  # a forbidden character, which is reported if the column is used
            return [_allowed_text(value) for value in batch.column(name).to_pylist()]
    return [""] * batch.num_rows


def _allowed_text(value: object) -> str:
    """Return a cell's text without the characters that no name, or no item of a list, may have."""
    if isinstance(value, list):
        value = [_allowed_text(item).replace(LIST_MARK, "") for item in value]
    return cell_text(value).replace("\0", "")


def _pick_columns(rows: Rows, wanted: dict[str, str]) -> Rows:
    """Return some columns, if they can be used. `wanted` has the plan's name for each."""
    names = [name for name in rows.batch.schema.names if name in wanted]
    batch = rows.batch.select(names).rename_columns([wanted[name] for name in names])
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if fault := _find_fault(column):
            remedy = "convert it, or leave it out with --exclude-column"
            raise rows.error(0, f"from here on, the column {name} has {fault}; {remedy}")
    return Rows(batch, rows.positions)


def _find_fault(column: Array) -> str | None:
    """Say why the values of a column have no names, if so. Bytes have names if they are UTF-8."""
    kind = cell_type(column.type)
    if types.is_timestamp(kind):
        import pyarrow.compute as pc

        try:
            pc.local_timestamp(from_numpy(np.zeros(1, np.int64)).view(kind))
        except (pa.ArrowException, UnicodeError):
            return "times in an unknown time zone"
    elif is_opaque(kind):
        try:
            (column.flatten() if is_list_type(column.type) else column).cast(pa.large_string())
        except pa.ArrowException:
            return f"values of the type {kind} that are not text, numbers or dates"
    return None
