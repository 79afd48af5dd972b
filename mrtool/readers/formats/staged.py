"""Arrow batches in scratch, for input that has no fixed schema or that cannot be cut into spans.

Each batch is an IPC stream of its own, so its columns and their types may differ from those of the
one before it, as they do in JSON. A column whose batches disagree has its kind inferred.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.plan import Kind
from mrtool.engine import Runner, Task
from mrtool.engine.arrays import from_numpy
from mrtool.engine.storage.files import FileSystem, file_sha256
from mrtool.errors import LimitError
from mrtool.readers.cells.convert import declared_kind
from mrtool.readers.cells.names import distinct_values
from mrtool.readers.formats.batches import cut_batch, flatten_batch, is_opaque
from mrtool.readers.formats.typed_rows import TypedRows
from mrtool.readers.rows import Projection, Rows, Span, distinct_names
from mrtool.readers.sources import InputFile
from mrtool.sizes import MIB, format_size

UNTYPED = {b"untyped": b""}
"""A field of text with this metadata has its kind inferred, as it held numbers among its words."""
# These stand among the kinds that a column has had.
_INFERRED = "inferred"
_OPAQUE = "opaque"
_EMPTY_LISTS = "empty lists"

_MAX_BATCH_BYTES = 2 * MIB
_MAX_BATCH_CELLS = 1 << 20
_MEMORY_PER_FILE_BYTE = 16
_MEMORY_PER_UNZIPPED_BYTE = 4
_UNBUDGETED_BYTES = 32 * MIB  # so that a small file can be read under any budget


class Staging(NamedTuple):
    """What `stage` wrote. As a list it is plain JSON, which a task can send to the driver."""

    batches: list[tuple[str, int, int, int]]
    """The path, the offset, the size and the number of rows of each."""
    kinds: dict[str, list[str]]
    """Each column, in order of first appearance, with the kinds that it has had."""


def stage(batches: Iterable[pa.RecordBatch], path: str, files: FileSystem) -> Staging:
    """Write batches to a new file in scratch."""
    staging = Staging([], {})
    with files.create_atomically(path) as out:
        for batch in _flatten_in_slices(batches):
            names = distinct_names(batch.schema.names)
            for name, field in zip(names, batch.schema, strict=True):
                staging.kinds[name] = sorted({*staging.kinds.get(name, ()), *_kinds_of(field)})
            for piece in cut_batch(batch, batch.nbytes // _MAX_BATCH_BYTES + 1):
                piece = _trim_dictionaries(piece.rename_columns(names) if names else piece)
                start = out.tell()
                with pa.ipc.new_stream(out, piece.schema) as writer:
                    writer.write_batch(piece)
                staging.batches.append((path, start, out.tell() - start, len(piece)))
    return staging


def stage_in_task(batches: Iterable[pa.RecordBatch], task: Task) -> Staging:
    """Stage batches as one more of a task's outputs, so that a checkpoint vouches for the file."""
    path = task.new_path("rows")
    staging = stage(batches, path, task.files)
    task.add_file_output(path, path, task.files.size(path))
    return staging


def stage_in_driver(batches: Iterable[pa.RecordBatch], what: str, runner: Runner) -> Staging:
    """Stage the batches of an input that is no file, and tie any checkpoint to them."""
    path = runner.new_path("rows")
    staging = stage(batches, path, runner.files)
    runner.pin(what, partial(file_sha256, path, runner.files))
    return staging


def _kinds_of(field: pa.Field) -> list[str]:
    if field.metadata == UNTYPED:
        return [_INFERRED]
    if field.type == pa.list_(pa.null()):
        return [_EMPTY_LISTS]
    return list(filter(None, [declared_kind(field.type), _OPAQUE if is_opaque(field.type) else ""]))


def _flatten_in_slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Flatten a little at a time, since that may copy, and a frame may be one huge batch."""
    for batch in batches:
        pieces = batch.num_rows * batch.num_columns // _MAX_BATCH_CELLS + 1
        yield from map(flatten_batch, cut_batch(batch, pieces) if pieces > 1 else [batch])


def _trim_dictionaries(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Drop the unused entries of long dictionaries, which every batch would otherwise repeat."""
    for position, (field, column) in enumerate(zip(batch.schema, batch.columns, strict=True)):
        if pa.types.is_dictionary(column.type) and len(column.dictionary) > len(column):
            values, codes = distinct_values(column)
            trimmed = pa.DictionaryArray.from_arrays(from_numpy(codes), values, safe=False)
            batch = batch.set_column(position, field.name, trimmed)
    return batch


@dataclass(frozen=True, kw_only=True)
class StagedRows(TypedRows):
    """Each batch is a group. Blank rows are staged too, so positions count the input's own rows."""

    places: tuple[tuple[str, int, int], ...]
    """The path, the offset and the first row of each batch."""
    row_noun: str = "row"
    left_out: tuple[tuple[str, int], ...] = ()
    """How many rows of each `Omission` were staged as blank ones."""

    def batches(
        self, groups: range, names: Collection[str], batch_bytes: int, files: FileSystem
    ) -> Iterator[Rows]:
        for index in groups:
            path, start, first_row = self.places[index]
            with files.open(path) as file:
                file.seek(start)
                content = file.read_buffer(self.group_sizes[index])
            batch = pa.ipc.open_stream(content).read_next_batch()
            yield Rows(batch, np.arange(first_row, first_row + len(batch)))

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        if span.start == 0:
            left_out.update(dict(self.left_out))
        return super().read(span, projection, task, left_out)

    def locate(self, position: int, files: FileSystem) -> str:
        return f"{self.name}, {self.row_noun} {position + 1:,}"


def open_staged(
    name: str,
    notes: Iterable[str | None],
    stagings: Sequence[Staging],
    order: Callable[[list[str]], list[str]] = list,
) -> StagedRows:
    """Return the source of what some consecutive calls of `stage` wrote. `order` sorts columns."""
    batches = [batch for written, _ in stagings for batch in written]
    found: dict[str, set[str]] = {}
    for _, kinds_by_column in stagings:
        for column, kinds in kinds_by_column.items():
            found.setdefault(column, set()).update(kinds)
    # A batch in which `lines` is always null or empty has that column in place of `lines.sku`.
    objects = {prefix for column in found for prefix in path_of(column)[:-1]}
    own = [one for one in order(list(found)) if one not in objects or found[one] - {_EMPTY_LISTS}]
    declared = enumerate(_agreed_kind(found[column]) for column in own)
    # A first column with no name is an index, which sniffing knows by the empty name.
    has_index = own[:1] == ["column1"] and "column2" not in own
    first_rows = [0, *accumulate(rows for *_, rows in batches)]
    return StagedRows(
        name=name,
        columns=("", *own[1:]) if has_index else tuple(own),
        own_columns=tuple(own),
        notes=tuple(filter(None, notes)),
        kinds={position: kind for position, kind in declared if kind},
        opaque={position for position, column in enumerate(own) if _OPAQUE in found[column]},
        group_sizes=tuple(size_bytes for _, _, size_bytes, _ in batches),
        places=tuple((*batch[:2], row) for batch, row in zip(batches, first_rows, strict=False)),
    )


def path_of(column: str) -> list[str]:
    """Return the names of the objects that a column is in, from the outermost, and then its own."""
    return list(accumulate(column.split("."), "{}.{}".format))


def _agreed_kind(kinds: set[str]) -> Kind | None:
    if kinds & {Kind.LIST, _EMPTY_LISTS}:
        return Kind.LIST
    kinds = kinds - {_OPAQUE}
    return Kind(*kinds) if len(kinds) == 1 and _INFERRED not in kinds else None


def read_whole(
    source: InputFile, files: FileSystem, memory_bytes: int, remedy: str, unzipped_bytes: int = 0
) -> bytes:
    """Return the bytes of an unpacked file, or raise a `LimitError` that ends with a remedy."""
    with files.open(source.path) as file:
        parsed_bytes = max(
            file.size() * _MEMORY_PER_FILE_BYTE, unzipped_bytes * _MEMORY_PER_UNZIPPED_BYTE
        )
        needed_bytes = parsed_bytes - _UNBUDGETED_BYTES
        if needed_bytes > memory_bytes:
            raise LimitError(
                f"{source.name} must be read whole, which --memory {format_size(memory_bytes)} is "
                f"too small for; give at least {format_size(needed_bytes)}, or {remedy}"
            )
        return bytes(file.read())
