"""Arrow batches in scratch, for input that has no fixed schema or that cannot be cut into spans.

Each batch is an IPC stream of its own, so its columns and their types may differ from those of the
one before it, as they do in JSON. A column whose batches disagree has its kind inferred.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa

from mrtool.dataset.plan import Kind
from mrtool.engine import Task
from mrtool.engine.arrays import Array, from_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.readers.cells.convert import declared_kind
from mrtool.readers.cells.names import distinct_values
from mrtool.readers.formats.batches import cut_batch, flatten_batch, is_opaque, sample_rows, to_rows
from mrtool.readers.rows import Projection, Rows, RowSource, Span, distinct_names
from mrtool.sizes import MIB

UNTYPED = {b"untyped": b""}
"""A field of text with this metadata has its kind inferred, as it held numbers among its words."""
_OPAQUE = "opaque"  # this stands among a column's kinds if its cells may have no names
_MAX_BATCH_BYTES = 2 * MIB
_MAX_BATCH_CELLS = 1 << 20


class StagedBatch(NamedTuple):
    """Where one batch is in scratch."""

    path: str
    start: int
    size_bytes: int
    rows: int


class Staging(NamedTuple):
    """What `stage` wrote. As a list it is plain JSON, which a task can send to the driver."""

    batches: list[StagedBatch]
    kinds: dict[str, list[str]]
    """Each column, in order of first appearance, with the kinds that it has had."""


def stage(batches: Iterable[pa.RecordBatch], path: str, files: FileSystem) -> Staging:
    """Write batches to a new file in scratch."""
    staging = Staging([], {})
    with files.create_atomically(path) as out:
        for batch in _flatten_in_slices(batches):
            for name, field in zip(distinct_names(batch.schema.names), batch.schema, strict=True):
                kinds = staging.kinds.setdefault(name, [])
                kind = "" if field.metadata == UNTYPED else declared_kind(field.type)
                found = [kind, _OPAQUE] if is_opaque(field.type) else [kind]
                kinds += [one for one in found if one is not None and one not in kinds]
            for piece in cut_batch(batch, batch.nbytes // _MAX_BATCH_BYTES + 1):
                piece = pa.record_batch(
                    list(map(_trim_dictionary, piece.columns)), piece.schema.names
                )
                start = out.tell()
                with pa.ipc.new_stream(out, piece.schema) as writer:
                    writer.write_batch(piece)
                staging.batches.append(StagedBatch(path, start, out.tell() - start, len(piece)))
    return staging


def _flatten_in_slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Flatten a little at a time, since that may copy, and a frame may be one huge batch."""
    for batch in batches:
        pieces = batch.num_rows * batch.num_columns // _MAX_BATCH_CELLS + 1
        yield from map(flatten_batch, cut_batch(batch, pieces) if pieces > 1 else [batch])


def _trim_dictionary(column: Array) -> Array:
    """Drop the unused entries of a long dictionary, which every batch would otherwise repeat."""
    if not pa.types.is_dictionary(column.type) or len(column.dictionary) <= len(column):
        return column
    values, codes = distinct_values(column)
    return pa.DictionaryArray.from_arrays(from_numpy(codes), values, safe=False)


@dataclass(frozen=True, kw_only=True)
class StagedRows(RowSource):
    """Its spans are ranges of batches, and its positions count rows from 0."""

    batches: tuple[StagedBatch, ...]
    own_columns: tuple[str, ...]

    @classmethod
    def from_stagings(cls, name: str, note: str, stagings: Iterable[Staging]) -> "StagedRows":
        """Return the source of all that some consecutive calls of `stage` wrote."""
        batches = []
        kinds: dict[str, set[str]] = {}
        for written, kinds_found in stagings:
            batches += [StagedBatch(*batch) for batch in written if batch[-1]]
            for column, found in kinds_found.items():
                kinds.setdefault(column, set()).update(found)
        declared = {}
        for position, found_kinds in enumerate(one - {_OPAQUE} for one in kinds.values()):
            if Kind.LIST in found_kinds:
                declared[position] = Kind.LIST
            elif len(found_kinds) == 1 and "" not in found_kinds:
                declared[position] = Kind(*found_kinds)
        own_columns = tuple(kinds)
        # A first column with no name is an index, which sniffing knows by the empty name.
        has_index = own_columns[:1] == ("column1",) and "column2" not in own_columns
        columns = ("", *own_columns[1:]) if has_index else own_columns
        return cls(
            name=name,
            columns=columns,
            notes=(note,),
            kinds=declared,
            opaque={position for position, found in enumerate(kinds.values()) if _OPAQUE in found},
            batches=tuple(batches),
            own_columns=own_columns,
        )

    def sample(self, files: FileSystem) -> list[list[str]]:
        return sample_rows((_load(batch, files) for batch in self.batches), list(self.own_columns))

    def cut(self, split_bytes: int, files: FileSystem) -> list[Span]:
        return pack_spans([batch.size_bytes for batch in self.batches], split_bytes)

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        needed = {*projection.columns, *projection.block}
        pairs = zip(self.own_columns, self.columns, strict=True)
        wanted = {own: name for own, name in pairs if name in needed}
        first_rows = [0, *accumulate(batch.rows for batch in self.batches)]
        for index in range(span.start, span.stop):
            yield to_rows(_load(self.batches[index], task.files), first_rows[index], wanted)
            task.progress((index + 1 - span.start) / (span.stop - span.start))


def pack_spans(sizes: Sequence[int], split_bytes: int) -> list[Span]:
    """Return spans of consecutive pieces, such as batches or row groups, that have some sizes.

    >>> pack_spans([6, 6, 6], 10)
    [Span(start=0, stop=2, size_bytes=12), Span(start=2, stop=3, size_bytes=6)]
    """
    spans = []
    start = total = 0
    for stop, size in enumerate(sizes, 1):
        total += size
        if total >= split_bytes or stop == len(sizes):
            spans.append(Span(start, stop, total))
            start, total = stop, 0
    return spans


def _load(batch: StagedBatch, files: FileSystem) -> pa.RecordBatch:
    with files.open(batch.path) as file:
        file.seek(batch.start)
        return pa.ipc.open_stream(file.read_buffer(batch.size_bytes)).read_next_batch()
