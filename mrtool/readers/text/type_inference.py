"""The first pass over a table, which settles from every row what its columns hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.options.reading import ReadOptions
from mrtool.readers.ambiguity import AmbiguousInputError, repeated
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.sniff.roles import AS_TABLE, Roles, find_column, listed
from mrtool.readers.text import cell_types
from mrtool.readers.text.cell_types import Kind
from mrtool.readers.text.rows import RowBatch, RowFormat, RowParser, parse_formats
from mrtool.readers.text.splits import TextSplit

_NOWHERE = np.iinfo(np.int64).max
_FEW_VALUES = 6  # a column of 2, 3, 4 and 5more is nominal, however rare the last is


@dataclass
class MatrixJob(Job):
    """A job over a table's text. `orders` brings each source's columns to one order."""

    formats: list[RowFormat]
    orders: list[Longs]

    def matrices(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[RowBatch, Names, Ints]]:
        """Each batch, with its distinct cells and the matrix of their numbers."""
        source = TextSplit.of(task).source
        parser, order = RowParser(task, self.formats[source]), self.orders[source]
        for batch in parser.read(batches):
            if len(batch.starts):
                yield batch, parser.take_names(), batch.cells.reshape(-1, len(order))[:, order]

    def ids(self, batch: RowBatch) -> Names | None:
        return batch.keys if self.formats[0].key_cells else None


class _Survey(MatrixJob):
    name = "survey"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        shape = len(Kind), len(self.orders[0])
        counts, firsts, rows = np.zeros(shape, np.int64), np.full(shape, _NOWHERE), 0
        for batch, names, matrix in self.matrices(batches, task):
            kinds = cell_types.kinds(names)
            rows += len(matrix)
            masks, places = np.unique(np.packbits(kinds, axis=0)[0], return_inverse=True)
            pairs = places[matrix] + len(masks) * np.arange(shape[1])
            found = np.bincount(pairs.ravel(), minlength=len(masks) * shape[1])
            are_of, found = np.unpackbits(masks[None], axis=0), found.reshape(-1, len(masks)).T
            counts += are_of @ found
            has_odd = (are_of[Kind.PRESENT] > are_of) @ found > 0
            for kind, columns in enumerate(has_odd & (firsts == _NOWHERE)):
                is_odd = (kinds[Kind.PRESENT] & ~kinds[kind])[matrix[:, columns]]
                firsts[kind, columns] = batch.starts[is_odd.argmax(0)]
        yield pack(counts=counts.ravel(), firsts=firsts.ravel(), rows=np.array([rows]))


class _Oddity(NamedTuple):
    place: str
    cell: str


def _commoner_mark(counts: Longs) -> Kind:
    """The decimal mark under which more of a column's cells are numbers. A tie is a point."""
    return Kind.POINT if counts[Kind.POINT] >= counts[Kind.COMMA] else Kind.COMMA


class TypeInference:
    """`counts[kind]` has for each column how many of its cells are of that kind."""

    def __init__(
        self,
        sheets: list[SniffedFile],
        formats: list[RowFormat],
        roles: Roles,
        options: ReadOptions,
        runner: Runner,
    ) -> None:
        self.formats, self.names = formats, roles.values
        self._sheets, self._options, self._files = sheets, options, runner.files
        wanted = set(self.names)
        self.orders = []
        for sheet in sheets:
            places = {name: n for n, name in enumerate(x for x in sheet.names or () if x in wanted)}
            self.orders.append(np.array([places[name] for name in self.names]))
        written = parse_formats(_Survey(formats, self.orders), formats, runner)
        self.tally, self.rows = written.tally, 0
        self.counts = np.zeros((len(Kind), len(self.names)), np.int64)
        self._firsts, self._sources = (
            np.full_like(self.counts, _NOWHERE),
            np.zeros_like(self.counts),
        )
        for source, tasks in enumerate(written.outputs):
            for found in (unpack(next(task["part"].batches(runner.files))) for task in tasks):
                self.rows += int(found["rows"][0])
                self.counts += found["counts"].reshape(self.counts.shape)
                is_open = self._firsts == _NOWHERE
                self._firsts[is_open] = found["firsts"].reshape(is_open.shape)[is_open]
                self._sources[is_open] = source
        schemas = [format.source.schema for format in formats if format.source.schema]
        self.declared = {name: v for one in reversed(schemas) for name, v in one.nominal.items()}
        self._declared_numeric = {name for one in schemas for name in one.numeric}

    def is_onehot(self) -> bool:
        present, flags, amounts = self.counts[[Kind.PRESENT, Kind.FLAG, Kind.AMOUNT]]
        if self._options.layout == "onehot" and (amounts < present).any():
            column = int((amounts < present).argmax())
            place, cell = self._oddity(Kind.AMOUNT, column)
            raise InputError(
                f"{place}: {cell!r} in the column {self.names[column]} is neither true nor false; "
                f"correct it, or add --exclude-column {self.names[column]}"
            )
        if self._options.layout or self._options.text_column:
            return self._options.layout == "onehot"
        if not all(len(v) <= 2 and grid.are_flags(v) for v in map(self._values, self.names)):
            return False
        if (flags == present).all():
            return True
        is_sparse = self.counts[Kind.TRUE].sum() < 0.4 * self.rows * len(self.names)
        are_counts = (amounts == present).all() and is_sparse and len(self.names) > 2
        if are_counts or (present - flags <= np.maximum(present // 10, present > 3)).all():
            column = int((flags < present).argmax())
            place, cell = self._oddity(Kind.FLAG, column)
            choices = {"if any amount above 0 means an item": ["--layout", "onehot"]}
            raise AmbiguousInputError(
                f"{place}: {self.names[column]} is {cell!r}, in what looks like a one-hot table",
                (choices if (amounts == present).all() else {}) | AS_TABLE,
            )
        is_flags = flags == present
        is_rare = self.counts[Kind.TRUE][is_flags].sum() < flags[is_flags].sum() / 5
        if is_rare and is_flags.sum() >= 8 * (~is_flags).sum():
            others = [name for name, kept in zip(self.names, is_flags, strict=True) if not kept]
            raise AmbiguousInputError(
                f"{self.formats[0].source.name} is a one-hot table but for {listed(others)}",
                {"to leave that out": repeated("--exclude-column", others)} | AS_TABLE,
            )
        return False

    def decimal_marks(self) -> list[Kind | None]:
        """For each column POINT or COMMA, or None if it is nominal."""
        options, source = self._options, self.formats[0].source
        present, points, commas = self.counts[[Kind.PRESENT, Kind.POINT, Kind.COMMA]]
        all_names = self._sheets[0].names or []
        texts = {
            find_column(source.name, all_names, n, "--text-column") for n in options.text_column
        }
        if options.label is not None:
            label = options.label or self.names[-1]
            texts.add(find_column(source.name, all_names, label, "--label"))
        numeric = {
            find_column(source.name, all_names, n, "the model") for n in options.number_column
        }
        is_free = np.array([name not in texts and name not in self.declared for name in self.names])
        has_point, has_comma = ((n == present) & (present > 0) & is_free for n in (points, commas))
        shown = (has_point & ~has_comma).any(), (has_comma & ~has_point).any()
        marks: list[Kind | None] = []
        for column, name in enumerate(self.names):
            if name in self._declared_numeric and is_free[column]:
                marks.append(Kind.POINT)
            elif has_point[column] and has_comma[column]:
                marks.append(self._likelier_mark(column, *shown))
            elif has_point[column] or has_comma[column]:
                marks.append(Kind.POINT if has_point[column] else Kind.COMMA)
            elif name in numeric:
                marks.append(self._required_mark(column))
            else:
                marks.append(None)
                if is_free[column]:
                    self._refuse_stray_text(column)
        return marks

    def _values(self, name: str) -> list[str]:
        return self.declared.get(name, [])

    def _sample(self, column: int) -> list[str]:
        sheet = self._sheets[0]
        return grid.column(sheet.rows, (sheet.names or []).index(self.names[column]))

    def _likelier_mark(self, column: int, shows_point: bool, shows_comma: bool) -> Kind:
        """For a column such as 12 and 1,234, which can be read under either."""
        source = self.formats[0].source
        if self._options.decimal:
            return Kind[self._options.decimal.upper()]
        if shows_point != shows_comma:
            return Kind.POINT if shows_point else Kind.COMMA
        doubtful = next((cell for cell in self._sample(column) if {".", ","} & set(cell)), "")
        if source.delimiter == "," or (source.delimiter != ";" and "," not in doubtful):
            return Kind.POINT
        if source.delimiter == ";" and "." not in doubtful:
            return Kind.COMMA
        raise AmbiguousInputError(
            f"{source.name}: {doubtful} in the column {self.names[column]} can be read in two ways",
            {f"for a decimal {mark}": ["--decimal", mark] for mark in ("point", "comma")},
        )

    def _required_mark(self, column: int) -> Kind:
        counts = self.counts[:, column]
        kind = _commoner_mark(counts)
        if counts[kind] + counts[Kind.CODE] < counts[Kind.PRESENT]:
            place, cell = self._oddity(kind, column)
            raise InputError(
                f"{place}: {cell!r} is not a number, as the column {self.names[column]} was "
                "before; correct it, or leave the cell empty"
            )
        return kind

    def _refuse_stray_text(self, column: int) -> None:
        """A few words among many numbers are more likely slips than values."""
        counts, name = self.counts[:, column], self.names[column]
        kind = _commoner_mark(counts)
        is_rare = 0 < counts[Kind.PRESENT] - counts[kind] <= max(1, counts[Kind.PRESENT] // 10)
        if is_rare and not counts[Kind.CODE] and len(set(self._sample(column))) > _FEW_VALUES:
            place, cell = self._oddity(kind, column)
            raise AmbiguousInputError(
                f"{place}: {cell!r} is not a number like the rest of the column {name}, so it "
                "needs correcting",
                {"if the column holds names": ["--text-column", name]},
            )

    def _oddity(self, kind: Kind, column: int) -> _Oddity:
        """A column's first cell that is not of a kind."""
        position, offset = int(self._sources[kind, column]), int(self._firsts[kind, column])
        source, names = self.formats[position].source, self._sheets[position].names or []
        with self._files.open(source.path) as file:
            file.seek(offset)
            text = file.read(1 << 20).decode(errors="replace").replace("\r", "\n")
        cell = grid.column(
            [row.cells for row in grid.read_rows(text, source.delimiter)[:1]],
            names.index(self.names[column]),
        )
        return _Oddity(source.place_of(offset, self._files), "".join(cell)[:40])
