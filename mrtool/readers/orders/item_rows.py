"""The job that reads rows whose cells are items: order lines, and baskets under a header.

Adjacent lines of one order leave it as one row, which is not yet a set. Each task numbers the names
that it meets, and the driver then gives all tasks' names their item ids. Where a code has a
description, a name is the pair of both, so that the driver can tell which is commonest.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.baskets import VALUES_COLUMN, basket_batch
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable, extend_with_zeros
from mrtool.dataset.parts import DETAILS_OUTPUT, BasketPart
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of, to_numpy
from mrtool.jit import Ints, Longs
from mrtool.readers.details import (
    detail_columns,
    read_details,
    read_scope,
    read_values,
    value_columns,
)
from mrtool.readers.ids import Ids, check_ids, do_ascend, find_changes, ids_of, read_ids
from mrtool.readers.omissions import Omission
from mrtool.readers.orders.item_cells import read_items
from mrtool.readers.orders.join import SCOPE_PREFIX
from mrtool.readers.rows import Projection, Rows, RowSource
from mrtool.readers.scan import ScanJob, TaskScan, pack_json, unpack_json
from mrtool.readers.selection import Selection
from mrtool.readers.sniff import grid, words

FILE_SCOPE = SCOPE_PREFIX
"""This column says of which day or shop a row's file is, going by its name."""


class ItemRows(NamedTuple):
    """Rows in input order, whose items are positions in `names`."""

    parts: list[BasketPart]
    id_maps: list[Ints]
    """Each part has local ids, and this has the position in `names` of each."""
    names: Names
    lines: Longs
    """This says how often each name occurs."""
    ids_ascend: bool
    """If each row is a basket, this also says that no id is repeated."""
    left_out: Counter[str]


@dataclass
class ItemRowsJob(ScanJob[RowSource]):
    selection: Selection
    separators: list[str]
    """For each source, what separates the items within a cell, if anything."""
    ids_are_codes: bool = False
    """Whether the ids are such as A-17, so that words in their place are a remark."""
    scope_columns: tuple[str, ...] = ()
    file_scopes: list[int] | None = None
    name = "parse"

    def read(self, sources: list[RowSource], runner: Runner) -> ItemRows:
        """Run the job, and number the names of all of its tasks together."""
        result = self.selection.run(self, sources, runner)
        check_vocabulary(result.job.parts("names"), runner)
        names = NameTable()
        lines = np.zeros(0, np.int64)
        parts, id_maps = [], []
        ends: list[str] = []
        ids_ascend = True
        for outputs in result.job.outputs:
            if "part" not in outputs:
                continue
            (found,) = outputs["names"].batches(runner.files)
            id_maps.append(names.add(Names.from_arrow(found["name"])))
            if len(lines) < len(names):
                lines = extend_with_zeros(lines, names.capacity)
            lines[id_maps[-1]] += to_numpy(found["lines"])
            parts.append(BasketPart.from_outputs(outputs, runner.files))
            task_ends = unpack_json(next(outputs["ends"].batches(runner.files)))
            ids_ascend &= task_ends is not None
            ends += task_ends or ()
        ids_ascend &= self._do_ascend(_to_names(ends))
        return ItemRows(
            parts, id_maps, names.names(), lines[: len(names)], ids_ascend, result.left_out
        )

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        table = NameTable()
        lines = np.zeros(0, np.int64)
        ends: list[str] | None = []  # the first and the last id, as long as the ids ascend
        for rows in self.selection.read(scan, self._projection()):
            rows = self._drop_returns(rows, scan)
            read = self._read_order_lines if self.selection.joins_rows else self._read_baskets
            if not len(rows) or not (batch := read(rows, table, scan)).num_rows:
                continue
            counts = np.bincount(to_numpy(batch["items"].flatten()), minlength=len(table))
            lines = extend_with_zeros(lines, len(table)) + counts
            if ends is not None and self.selection.plan.id_columns:
                ends = self._extend_ends(ends, Names.from_arrow(batch["basket"]))
            yield batch
        lines = extend_with_zeros(lines, len(table))
        scan.task.write("names", batch_of(name=table.names().to_arrow(text=False), lines=lines))
        scan.task.write("ends", pack_json(ends))

    def _do_ascend(self, ids: Names) -> bool:
        return do_ascend(ids, strictly=not self.selection.joins_rows)

    def _extend_ends(self, ends: list[str], ids: Names) -> list[str] | None:
        """Return the first and last id after one more batch, or None if the ids do not ascend."""
        seam = [*ends, ids[0]]
        if not self._do_ascend(_to_names(seam)) or not self._do_ascend(ids):
            return None
        return [seam[0], ids[len(ids) - 1]]

    def _projection(self) -> Projection:
        plan = self.selection.plan
        columns = [*plan.id_columns, *self.scope_columns, *filter(None, [plan.name_column])]
        columns += [*detail_columns(self.selection), *value_columns(self.selection)]
        if plan.quantity_column and plan.options.get("returns") != "keep":
            columns.append(plan.quantity_column)
        if plan.is_ragged:
            return Projection(
                tuple(columns), plan.item_columns, is_ragged=True, ids=plan.id_columns
            )
        return Projection((*columns, *plan.item_columns), ids=plan.id_columns)

    def _drop_returns(self, rows: Rows, scan: TaskScan[RowSource]) -> Rows:
        """Leave out the lines whose quantity is zero or less. One with no quantity stays."""
        plan = self.selection.plan
        if not plan.quantity_column or plan.options.get("returns") == "keep":
            return rows
        quantities = self.selection.values(rows, plan.quantity_column, is_strict=False)
        is_return = quantities <= 0
        if (is_unread := np.isnan(quantities)).any():  # such as -1 kg
            cells, codes = self.selection.texts(rows.filter(is_unread), plan.quantity_column)
            numbers = grid.to_numbers([words.strip_unit(cell.decode()) for cell in cells])
            is_return[is_unread] = numbers[codes] <= 0
        scan.left_out[Omission.RETURN] += int(is_return.sum())
        return rows.filter(~is_return)

    def _number_items(
        self, rows: Rows, table: NameTable, scan: TaskScan[RowSource]
    ) -> tuple[Ints, Ints]:
        separator = self.separators[scan.current.source_index]
        offsets, (names, codes) = read_items(rows, self.selection, separator)
        return offsets, table.add(names).take(codes)

    def _read_baskets(
        self, rows: Rows, table: NameTable, scan: TaskScan[RowSource]
    ) -> pa.RecordBatch:
        rows, ids = read_ids(rows, self.selection, scan)
        if details := read_details(rows, self.selection):
            scan.task.write(DETAILS_OUTPUT, batch_of(**details))
        offsets, items = self._number_items(rows, table, scan)
        return basket_batch(offsets, items, ids, self.selection.weights(rows))

    def _read_order_lines(
        self, rows: Rows, table: NameTable, scan: TaskScan[RowSource]
    ) -> pa.RecordBatch:
        """Return a row for each run of adjacent lines that differ only in their items."""
        selection = self.selection
        plan = selection.plan
        offsets, items = self._number_items(rows, table, scan)
        constant = [*plan.id_columns, *self.scope_columns, *detail_columns(selection)]
        constant += filter(None, [plan.weight_column])
        is_changed = np.logical_or.reduce([find_changes(rows[name]) for name in constant])
        bounds = np.flatnonzero(np.concatenate([[True], is_changed, [True]]))
        firsts = rows.take(bounds[:-1])
        ids = ids_of(firsts, selection, selection.id_prefix(scan.current.source))

        is_total = self._find_totals(ids, offsets[bounds], items, table.names())
        scan.left_out[Omission.TOTAL] += int(np.diff(bounds)[is_total].sum())
        ids = ids._replace(is_missing=ids.is_missing & ~is_total)
        is_kept = check_ids(rows, ids, bounds, selection, scan) & ~is_total

        batch = basket_batch(offsets[bounds], items, ids.names, selection.weights(firsts))
        columns = read_details(firsts, selection) | self._read_scopes(firsts, scan)
        if value_columns(selection):
            columns[VALUES_COLUMN] = from_lists(offsets[bounds], read_values(rows, selection))
        for name, column in columns.items():
            batch = batch.append_column(name, column)
        return batch if is_kept.all() else batch.take(from_numpy(np.flatnonzero(is_kept)))

    def _find_totals(self, ids: Ids, offsets: Ints, items: Ints, names: Names) -> NDArray[np.bool_]:
        """Tell which runs have no item, and no id, or a total or a footer in place of one."""
        is_total = np.zeros(len(ids.names), bool)
        is_blank = names.first_bytes() == 0  # a pair with no code starts with a NUL
        if not is_blank.any():
            return is_total
        empty = np.flatnonzero(np.diff(offsets_of(~is_blank[items])[offsets]) == 0)
        is_total[empty] = [self._is_remark(id.decode()) for id in ids.names.take(empty)]
        is_total[empty] |= ids.is_missing[empty]
        return is_total

    def _is_remark(self, id: str) -> bool:
        """Tell whether an id is such as `17 Total`, or is `Printed 1 May` among codes."""
        if any(map(words.is_total, re.split(r"[\s:|]+", id))):
            return True
        return self.ids_are_codes and not words.is_code(id.rpartition(": ")[2])

    def _read_scopes(self, rows: Rows, scan: TaskScan[RowSource]) -> dict[str, Array]:
        scopes = {
            SCOPE_PREFIX + name: read_scope(rows, name, self.selection)
            for name in self.scope_columns
        }
        if self.file_scopes:
            scopes[FILE_SCOPE] = np.full(
                len(rows), float(self.file_scopes[scan.current.source_index])
            )
        return {name: from_numpy(values) for name, values in scopes.items()}


def _to_names(ids: list[str]) -> Names:
    return Names.from_iterable(map(str.encode, ids))
