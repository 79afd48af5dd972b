"""Reading the files that go with an input: saved rules, a taxonomy, products, costs and folds.

They come in every format, compression, encoding and dialect that the input may have. But the
options for reading are not about them, so nothing is ever asked, and no word stands for a missing
cell. `open_side_files` gives their rows, and `read_side_table` all cells of a small one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of, to_numpy
from mrtool.engine.storage.files import file_sha256
from mrtool.errors import InputError, LimitError
from mrtool.jit import Ints, Longs
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.cells.names import Coded, encode_names, flatten_lists, is_list_type, to_names
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats import open_typed_files
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import TEXT_BLOCK, Projection, Rows, RowSource, distinct_names
from mrtool.readers.scan import ScanJob, TaskScan, run_scan
from mrtool.readers.sniff.single_file import OtherFiles, sniff_file
from mrtool.readers.sources import TextSample, examine, find_inputs
from mrtool.readers.text.chunks import read_preamble
from mrtool.readers.text.delimited import DelimitedFile
from mrtool.sizes import MIB, format_size

_MIN_TABLE_BYTES = 16 * MIB  # a table may take this much, or else half of the memory budget
_BYTES_PER_CELL = 8


def examine_side_files(path: str, what: str, runner: Runner) -> list[TextSample]:
    """Sample a file, or those in a folder. A checkpoint is tied to them, and calls them `what`."""
    samples = [examine(name, runner) for name in find_inputs([path], runner.files)]
    runner.pin(what, lambda: [file_sha256(one.source.path, runner.files) for one in samples])
    return samples


def open_side_files(
    samples: list[TextSample], runner: Runner, known_column: str | None = None
) -> list[RowSource]:
    """Return a source, ready to be read, for each file that is not blank.

    If the files must have some column, `known_column` helps to find their header.
    """
    request = ReadRequest(text_column=(known_column,) if known_column else ())
    try:
        return _open(samples, request, runner)
    except InputError:  # it may be in doubt whether these are baskets, which a side file never is
        pass
    try:
        return _open(samples, replace(request, header=True), runner)
    except AmbiguousInputError as error:  # whose options would apply to the input
        raise InputError(f"{error.cause}; save the right one as a file of its own") from error


def _open(samples: list[TextSample], request: ReadRequest, runner: Runner) -> list[RowSource]:
    return [
        one if isinstance(one, RowSource) else _open_text(one, request, runner)
        for one in open_typed_files(samples, request, runner)
        if (one.columns if isinstance(one, RowSource) else one.text.strip())
    ]


def _open_text(sample: TextSample, request: ReadRequest, runner: Runner) -> DelimitedFile:
    sniffed = sniff_file(sample, request, OtherFiles())
    # With no sample of its rows, the last one is never taken for a total.
    source = DelimitedFile.from_sniffed(replace(sniffed, names=sniffed.names or [""], rows=[]), [])
    return source.ready(unpack_files([source.file], runner)[0], runner.files)


class SideRows(NamedTuple):
    """Some rows of a source, of which row r has the cells from `offsets[r]` to `offsets[r + 1]`."""

    source: RowSource
    positions: Longs
    offsets: Ints
    cells: Coded


def read_cells(sources: list[RowSource], runner: Runner) -> Iterator[SideRows]:
    """Yield the names in all rows. A list gives a cell for each of its members.

    The title and header of the first text are rows too, as only their content can tell for sure.
    """
    sources = [replace(one, columns=tuple(distinct_names(one.columns))) for one in sources]
    if sources and isinstance(first := sources[0], DelimitedFile):
        whole_file = replace(first.file, skipped_lines=0)
        sources[0] = replace(first, has_header=False).ready(whole_file, runner.files)
    result = run_scan(_ReadCells(), sources, runner, packs_sources=False)
    for index, outputs in zip(result.first_sources, result.job.outputs, strict=True):
        for batch in outputs["part"].batches(runner.files) if "part" in outputs else ():
            offsets, cells = flatten_lists(batch["cells"])
            positions = to_numpy(batch["position"])
            yield SideRows(sources[index], positions, offsets, encode_names(cells))


class _ReadCells(ScanJob[RowSource]):
    name = "side file"

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        for source, _, span in scan.spans():
            projection = Projection((), source.columns, is_ragged=True)
            for rows in filter(len, source.read(span, projection, scan.task, scan.left_out)):
                yield batch_of(position=rows.positions, cells=_list_cells(rows, source.columns))


def _list_cells(rows: Rows, names: tuple[str, ...]) -> Array:
    """Return the cells of each row as a list of text."""
    if rows.has(TEXT_BLOCK):
        columns = [rows[TEXT_BLOCK]]
    else:
        columns = [rows[name] if rows.has(name) else pa.nulls(len(rows)) for name in names]
    if len(columns) == 1 and is_list_type(columns[0].type):
        offsets, members = flatten_lists(columns[0])
        return from_lists(offsets, to_names(members).to_arrow())
    by_column = pa.concat_arrays([to_names(column).to_arrow() for column in columns])
    by_row = np.arange(len(by_column)).reshape(len(columns), len(rows)).T.ravel()
    offsets = offsets_of(np.full(len(rows), len(columns))).astype(np.int32)
    return from_lists(offsets, by_column.take(from_numpy(by_row)))


@dataclass(frozen=True)
class SideTable:
    """A small file, whose row r has `names[cells[r, c]]` in column c. Name 0 is the empty one."""

    header: list[str]
    """It is empty if the file seems to have none."""
    names: Names
    cells: Ints
    top_rows: int
    """So many of the rows seem to be a title and a header."""
    source: RowSource
    positions: Longs

    @property
    def body(self) -> Ints:
        return self.cells[self.top_rows :]

    @property
    def labels(self) -> list[str]:
        """Every column has a name of its own, which is such as `column2` if it has no other."""
        width = self.cells.shape[1]
        return distinct_names([*self.header, *[""] * width][:width])

    def without_header(self) -> "SideTable":
        """Return the table in which all rows are data."""
        return replace(self, header=[], top_rows=0)


def read_side_table(
    path: str, what: str, runner: Runner, known_column: str | None = None
) -> SideTable:
    """Return the header and the cells of a small file, which messages call `what`."""
    sources = open_side_files(examine_side_files(path, what, runner), runner, known_column)
    if not sources:
        raise InputError(f"{path} is empty; check the file of {what}")
    names = NameTable()
    names.add(Names.from_iterable([b""]))
    first = sources[0]
    header = list(first.columns) if len(first.columns) > 1 else []
    pieces = []
    if header and not isinstance(first, DelimitedFile):  # it is a row too, as it is in text
        ids = names.add(Names.from_iterable(map(str.encode, header)))
        pieces.append((np.array([0]), np.array([len(ids)]), ids))
    rows = top_rows = len(pieces)
    width = rows * len(header)
    for _, positions, offsets, cells in read_cells(sources, runner):
        sizes = np.diff(offsets)
        pieces.append((positions, sizes, names.add(cells.names)[cells.codes]))
        rows += len(sizes)
        width = max(width, int(sizes.max()))
        size_bytes = _BYTES_PER_CELL * rows * width + len(names.names().data)
        if size_bytes > max(_MIN_TABLE_BYTES, runner.settings.memory_bytes // 2):
            raise LimitError(
                f"{path} must fit in memory, as {what}; give more than "
                f"--memory {format_size(2 * size_bytes)}, or remove the columns that are not needed"
            )
    if not width:
        raise InputError(f"{path} has no rows; check the file of {what}")
    positions, sizes, codes = map(np.concatenate, zip(*pieces, strict=True))
    matrix = np.zeros((rows, width), np.int32)
    matrix[np.arange(width) < sizes[:, np.newaxis]] = codes

    if isinstance(first, DelimitedFile):
        header = header if first.has_header else []
        top_bytes, _ = read_preamble(first.file, runner.files)
        top_rows = int(np.count_nonzero(pieces[0][0] < top_bytes))
    return SideTable(header, names.names(), matrix, top_rows, first, positions)
