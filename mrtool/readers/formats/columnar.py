"""Parquet and Arrow files, which are read where they are, and only in the columns that are needed.

A file is cut between its groups: the row groups of Parquet, or the batches of an Arrow file. An
Arrow stream has no index, so it is all one group.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine import Runner, Task
from mrtool.engine.arrays import Array
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote
from mrtool.errors import InputError
from mrtool.readers.cells.convert import declared_kind
from mrtool.readers.cells.names import is_list_type
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats.batches import (
    cell_type,
    cut_batch,
    flatten_batch,
    flatten_column,
    is_opaque,
    order_fields,
)
from mrtool.readers.formats.typed_rows import BYTES_PER_VALUE, TEXT_TYPES, TypedRows
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import Projection, Rows, RowSource, Span, distinct_names
from mrtool.readers.sources import InputFile
from mrtool.sizes import KIB, MIB

_SMALL_BATCH_SHARE = 1 / 8
_TEXT_BYTES_PER_VALUE = 4
_POSITIONS_PER_SPAN = 1 << 36
_ARROW_FILE_MARK = b"ARROW1"
_PARQUET_BUFFER_BYTES = 64 * KIB
_FIRST_ROWS = 2048
_SMALL_GROUP_ROWS = 1 << 14  # for so few rows, planning costs more than it saves
_MAX_DICTIONARY_BYTES = MIB // 2  # at up to twice this size, writers give up on a dictionary
_MAX_BATCHES_PER_DICTIONARY = 4  # in bytes


class _Column(NamedTuple):
    """One of a file's flat columns. They sort in the order in which they are stored."""

    field: int
    """This is the position of the schema's field that it is, or that it is within."""
    place: int
    """This is its position among the flat columns of that field."""
    name: str
    kind: pa.DataType
    leaves: range
    """These are its positions among Parquet's physical columns. A map has two or more."""


@dataclass(frozen=True, kw_only=True)
class _ColumnarRows(TypedRows):
    """A position holds the first group of a span, and the row's number within that span."""

    path: str
    stored: tuple[_Column, ...]
    """This has an entry for each of `columns`."""

    @staticmethod
    @abstractmethod
    def survey(path: str, files: FileSystem) -> tuple[pa.Schema, list[int]]:
        """Return a file's schema, and about the size that each group would have as text."""

    @abstractmethod
    def _read_groups(
        self, groups: range, chosen: list[_Column], batch_bytes: int, files: FileSystem
    ) -> Iterator[pa.RecordBatch]:
        """Yield flat batches of up to about a size, with some columns in their stored order."""

    def batches(
        self, groups: range, names: Collection[str], batch_bytes: int, files: FileSystem
    ) -> Iterator[Rows]:
        wanted = set(names) or {self.stored[0].name}  # without a column there would be no rows
        chosen = sorted(column for column in self.stored if column.name in wanted)
        position = groups.start * _POSITIONS_PER_SPAN
        with _reporting_damage(self.name):
            stored = self._read_groups(groups, chosen, batch_bytes, files)
            for batch in _join_small(stored, batch_bytes):
                renamed = batch.rename_columns([column.name for column in chosen])
                yield Rows(renamed, np.arange(position, position + len(batch)))
                position += len(batch)

    def locate(self, position: int, files: FileSystem) -> str:
        first_group, row = divmod(position, _POSITIONS_PER_SPAN)
        if first_group:
            row += sum(map(len, self.batches(range(first_group), [], MIB, files)))
        return super().locate(row, files)


class _ParquetRows(_ColumnarRows):
    @staticmethod
    def survey(path: str, files: FileSystem) -> tuple[pa.Schema, list[int]]:
        with files.open(path) as file:
            reader = _open_parquet(file)
        metadata = reader.metadata
        row_bytes = metadata.num_columns * _TEXT_BYTES_PER_VALUE
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        sizes = [max(group.total_byte_size, group.num_rows * row_bytes) for group in groups]
        return reader.schema_arrow, sizes if metadata.num_rows else []

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        """Also check that the text is UTF-8, which the sample's unused columns need not be."""
        for rows in super().read(span, projection, task, left_out):
            for name, column in zip(rows.batch.schema.names, rows.batch.columns, strict=True):
                if cell_type(column.type) in TEXT_TYPES:
                    with _reporting_damage(f"the column {name} of {self.name}"):
                        column.validate(full=True)
            yield rows

    def _read_groups(
        self, groups: range, chosen: list[_Column], batch_bytes: int, files: FileSystem
    ) -> Iterator[pa.RecordBatch]:
        leaves = [leaf for column in chosen for leaf in column.leaves]
        texts = [one.leaves[0] for one in chosen if cell_type(one.kind) in TEXT_TYPES]
        with files.open(self.path) as file:
            plain = _open_parquet(file)
            for index in groups:
                reader, rows = plain, _FIRST_ROWS
                # PyArrow aborts the process if it is asked for `group.column`, and that is
                # damaged. So the first rows must show how a column is stored.
                group = plain.metadata.row_group(index)
                if group.num_rows > _SMALL_GROUP_ROWS or group.total_byte_size > batch_bytes:
                    rows = _count_batch_rows(plain, index, leaves, batch_bytes)
                    coded = _find_coded(file, plain.metadata, index, texts, batch_bytes)
                    reader = _open_parquet(file, metadata=plain.metadata, read_dictionary=coded)
                rows_left = group.num_rows
                for batch in reader.iter_batches(rows, [index], leaves, use_threads=False):
                    batch.validate()
                    rows_left -= len(batch)
                    yield flatten_batch(batch)
                if rows_left:
                    raise pa.ArrowInvalid("a row group has not as many rows as it declares")


class _ArrowRows(_ColumnarRows):
    @staticmethod
    def survey(path: str, files: FileSystem) -> tuple[pa.Schema, list[int]]:
        with files.open(path) as file:
            reader = _open_arrow(file, path, files)
            count = getattr(reader, "num_record_batches", 1)
            return reader.schema, [file.size() // count for _ in range(count)]

    def _read_groups(
        self, groups: range, chosen: list[_Column], batch_bytes: int, files: FileSystem
    ) -> Iterator[pa.RecordBatch]:
        fields = sorted({column.field for column in chosen})
        within = sorted(column for column in self.stored if column.field in fields)
        places = {column: place for place, column in enumerate(within)}
        with files.open(self.path) as file:
            reader = _open_arrow(file, self.path, files, fields)
            is_stream = isinstance(reader, pa.ipc.RecordBatchStreamReader)
            for batch in reader if is_stream else map(reader.get_batch, groups):
                batch.validate(full=True)  # Arrow trusts the offsets, and crashes on wrong ones
                values_bytes = len(batch) * len(within) * BYTES_PER_VALUE
                pieces = max(values_bytes, batch.get_total_buffer_size()) // batch_bytes + 1
                for piece in cut_batch(batch, pieces):
                    yield flatten_batch(piece).select([places[column] for column in chosen])
            if is_stream and file.tell() < file.size():
                raise pa.ArrowInvalid("there is more after the end of the stream")


def open_columnar(
    sources: list[InputFile], request: ReadRequest, runner: Runner
) -> list[RowSource]:
    """Return a source for each Parquet or Arrow file. One without rows has no columns."""
    opened: list[RowSource] = []
    known_schema = None
    for source, unpacked in zip(sources, unpack_files(sources, runner), strict=True):
        rows_class = _ParquetRows if source.format == "Parquet" else _ArrowRows
        with _reporting_damage(source.name):
            schema, group_sizes = rows_class.survey(unpacked.path, runner.files)
            if known_schema is None or not schema.equals(known_schema, check_metadata=True):
                known_schema, described = schema, _describe(schema)
        opened.append(
            rows_class(
                name=source.name,
                notes=(source.format, *filter(None, [source.compression])),
                path=unpacked.path,
                group_sizes=tuple(group_sizes),
                **(described if group_sizes else _describe(pa.schema([]))),
            )
        )
    return opened


def _describe(schema: pa.Schema) -> dict[str, Any]:
    """Return those of a source's fields that follow from its schema."""
    first_leaves = [0, *accumulate(map(_count_leaves, schema.types))]
    stored = []
    for field, field_name in order_fields(schema).items():
        leaf = first_leaves[field]
        flat = flatten_column(field_name, pa.nulls(0, schema.field(field).type))
        for place, (name, empty) in enumerate(flat):
            leaves = range(leaf, leaf + _count_leaves(empty.type))
            stored.append(_Column(field, place, name, empty.type, leaves))
            leaf = leaves.stop
    names = tuple(column.name for column in stored)
    kinds = enumerate(declared_kind(column.kind) for column in stored)
    own_names = tuple(distinct_names(names))
    renamed = zip(stored, own_names, strict=True)
    return {
        "columns": names,
        "own_columns": own_names,
        "kinds": {position: kind for position, kind in kinds if kind},
        "opaque": {position for position, one in enumerate(stored) if is_opaque(one.kind)},
        "stored": tuple(column._replace(name=name) for column, name in renamed),
    }


def _count_leaves(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_count_leaves(kind.field(child).type) for child in range(kind.num_fields)) or 1


def _open_parquet(file: pa.NativeFile, **options: Any) -> Any:
    """Return the reader within `ParquetFile`, which alone takes columns by their positions."""
    from pyarrow import parquet

    reader = parquet.ParquetReader()
    reader.open(
        file,
        buffer_size=_PARQUET_BUFFER_BYTES,  # or else a row group's columns would be loaded whole
        pre_buffer=False,
        page_checksum_verification=True,
        arrow_extensions_enabled=True,
        **options,
    )
    return reader


def _open_arrow(
    file: pa.NativeFile, path: str, files: FileSystem, fields: Sequence[int] = ()
) -> Any:
    """Return a reader of some fields of an open file or stream, or by default of all fields."""
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=list(fields))
    if file.read_at(len(_ARROW_FILE_MARK), 0) != _ARROW_FILE_MARK:
        file.seek(0)
        return pa.ipc.open_stream(file, options=options)
    # From anything but a buffer, Arrow reads the footer in threads that keep workers from being
    # forked. Mapping also lets the system page a huge batch in and out.
    if not is_remote(path):
        with files.load(path) as mapped:
            file = pa.BufferReader(mapped.read_buffer())
    return pa.ipc.open_file(file, options=options)


def _count_batch_rows(reader: Any, index: int, leaves: list[int], batch_bytes: int) -> int:
    """Return how many rows of a row group make a batch, by its first rows and by its whole size."""
    group = reader.metadata.row_group(index)
    stored_row_bytes = group.total_byte_size / max(1, group.num_rows)
    rows = int(min(_FIRST_ROWS, batch_bytes / max(1, stored_row_bytes))) or 1
    row_bytes = stored_row_bytes * len(leaves) / reader.metadata.num_columns
    if head := next(reader.iter_batches(rows, [index], leaves, use_threads=False), None):
        values = sum(len(_members(column)) for column in flatten_batch(head).columns)
        row_bytes = max(row_bytes, head.nbytes / len(head), values * BYTES_PER_VALUE / len(head))
    return int(batch_bytes / max(1, row_bytes)) or 1


def _find_coded(
    file: pa.NativeFile, metadata: Any, index: int, texts: list[int], batch_bytes: int
) -> list[int]:
    """Return those leaves of text that a row group stores wholly as dictionaries.

    Arrow would gather all strings of any other in memory. A stored dictionary comes whole with the
    first row, and a writer whose dictionary is full goes on in plain strings.
    """
    max_bytes = min(_MAX_DICTIONARY_BYTES, _MAX_BATCHES_PER_DICTIONARY * batch_bytes)
    reader = _open_parquet(file, metadata=metadata, read_dictionary=texts)
    with suppress(pa.ArrowException, OSError):  # some encodings cannot be read as dictionaries
        for row in reader.iter_batches(1, [index], texts, use_threads=False):
            cells = zip(texts, map(_members, flatten_batch(row).columns), strict=True)
            return [
                leaf
                for leaf, values in cells
                if len(values) < len(getattr(values, "dictionary", ()))
                and values.nbytes <= max_bytes
            ]
    return []


def _members(column: Array) -> Array:
    return column.values if is_list_type(column.type) else column


def _join_small(batches: Iterable[pa.RecordBatch], batch_bytes: int) -> Iterator[pa.RecordBatch]:
    """Join runs of small batches, since a job spends some time on each however small it is."""
    run: list[pa.RecordBatch] = []
    run_bytes = 0
    for batch in batches:
        if run and (run_bytes > batch_bytes * _SMALL_BATCH_SHARE or batch.schema != run[0].schema):
            yield pa.concat_batches(run) if len(run) > 1 else run[0]
            run, run_bytes = [], 0
        run.append(batch)
        run_bytes += max(batch.nbytes, len(batch) * BYTES_PER_VALUE)
    if run:
        yield pa.concat_batches(run) if len(run) > 1 else run[0]


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} is cut short or damaged ({cause}); make it again") from error
