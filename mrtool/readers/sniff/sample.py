"""The first rows of an input by column, and which of the columns look like ids."""

import re
from collections.abc import Sequence

import numpy as np

from mrtool.dataset.items import Names
from mrtool.dataset.plan import Kind
from mrtool.errors import UsageError
from mrtool.options.declare import flag_of
from mrtool.readers.cells.dates import parse_dates
from mrtool.readers.request import ROLE_OPTIONS, ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.grid import Rows
from mrtool.readers.sniff.roles import find_column

_MIN_DISTINCT_ID_SHARE = 0.9  # an export may have a few rows twice
_MIN_SERIAL_ROWS = 10  # a shorter column of 1, 2, 3 may be data
_MIN_CELLS_TO_BE_FLAGS = 3  # two ids may well be 0 and 1


class ColumnSample:
    """The sampled rows of an input, with what the user's options say about its columns."""

    def __init__(
        self, sources: Sequence[RowSource], rows: Rows, options: ReadRequest, index: str | None
    ) -> None:
        first = sources[0]
        self.source = first.name
        """What messages call the input."""
        self.names = names = [*first.columns, *first.constants]
        """The names of the columns, which are distinct."""
        self.rows = rows
        self.options = options
        self.delimiter = first.delimiter
        self.kinds = _declared_kinds(sources)
        """The kinds on which all sources agree. The others have to be inferred."""
        self.list_columns = {
            source.columns[position]
            for source in sources
            for position, kind in source.kinds.items()
            if kind == Kind.LIST
        }
        self.nominal_values = {
            source.columns[position]: values
            for source in reversed(sources)
            for position, values in source.nominal_values.items()
        }
        """The values of each nominal column, from the first ARFF file that declares it."""
        self.index = index
        """The name made up for a first column that had none, as pandas writes its index."""
        self.cells = {name: grid.column(rows, position) for position, name in enumerate(names)}
        """Each column's cells that are not missing."""
        self.given_ids = self._find_columns(options.basket_column, "--basket-column")
        self.given_items = self._find_columns(options.item_column, "--item-column")
        excluded = self._find_columns(options.exclude_column, "--exclude-column")
        self.given_texts = self._find_columns(options.text_column, "--text-column")
        self.given_roles: dict[str, str] = {}
        """The column that an option such as --weight-column names, by its keyword."""
        for keyword in ROLE_OPTIONS:
            wanted = getattr(options, keyword)
            if wanted is not None and not (keyword == "name_column" and options.names):
                self.given_roles[keyword] = find_column(
                    self.source, names, wanted, flag_of(keyword)
                )
        if options.earlier and (weight_column := options.earlier.weight_column) in names:
            self.given_roles.setdefault("weight_column", str(weight_column))
        self.excluded = excluded
        assigned = self.given_ids + self.given_items + excluded
        for name in assigned:
            if assigned.count(name) > 1:
                raise UsageError(f"the column {name} is given to two options; choose one")
        taken = {*assigned, *self.given_roles.values()}
        self.unassigned = [name for name in names if name not in taken]
        """The columns that no option names."""

    def _find_columns(self, wanted: tuple[str, ...], option: str) -> list[str]:
        found = (find_column(self.source, self.names, name, option) for name in wanted)
        return list(dict.fromkeys(found))

    def select(self, columns: Sequence[str]) -> list[list[str]]:
        """Return the sampled rows with only some columns."""
        positions = [self.names.index(name) for name in columns]
        return [[row[at] if at < len(row) else "" for at in positions] for row in self.rows]

    def has_dates(self, name: str) -> bool:
        """Tell whether most of a column's cells are dates, in either order of day and month."""
        dates = parse_dates(Names.from_iterable(map(str.encode, self.cells[name])))
        is_date = ~np.isnan(np.fmin(dates.day_first, dates.month_first))
        return 2 * int(is_date.sum()) > len(is_date)

    def data_columns(self, without: Sequence[str] = ()) -> list[str]:
        """Return the unassigned columns, but for the index and any in `without`."""
        return [name for name in self.unassigned if name not in without and name != self.index]

    def row_id_columns(self, strict: bool = False) -> list[str]:
        """Return the columns that plainly identify a row: an order's id first, the index last.

        The last column is never one if that would leave no column for the items.
        """
        found = [name for name in self.data_columns() if self._is_row_id(name, strict)]
        found.sort(key=lambda name: not words.is_order_name(name))
        if self.index is not None and self.index in self.unassigned:
            found.append(self.index)
        if self.given_items or len(found) < len(self.unassigned):
            return found
        return [name for name in found if name != self.unassigned[-1]]

    def _is_row_id(self, name: str, strict: bool) -> bool:
        """Tell whether a column identifies rows. Only the first case counts if `strict`:

        - It has a name such as `id` or `order_no`, and nearly distinct values.
        - It is the first column, and is a long count from 0 or 1, whatever its name.
        - It has a name such as `customer_id`, and nearly distinct values.
        """
        cells = self.cells[name]
        is_order_name = words.is_order_name(name)
        if self._has_fractions(name) or (is_order_name and not self.is_order_id(name)):
            return False
        if is_order_name or words.is_row_number_name(name):
            are_flags = len(cells) >= _MIN_CELLS_TO_BE_FLAGS and grid.are_flags(cells)
            return grid.are_distinct(cells, _MIN_DISTINCT_ID_SHARE) and not are_flags
        if strict:
            return False
        if name == self.names[0] and len(cells) >= _MIN_SERIAL_ROWS:
            starts_like_serial = cells[:2] in (["0", "1"], ["1", "2"])
            if starts_like_serial and grid.counts_up(cells):
                return True
        return words.is_id_name(name) and grid.are_distinct(cells, _MIN_DISTINCT_ID_SHARE)

    def is_order_id(self, name: str) -> bool:
        """Tell whether a column holds the ids of orders.

        A name such as `ticket_id` is enough. A bare word such as `ticket` or `bill` may head
        amounts, so its cells must have no fractions, and it must be the first column or stand
        beside a column of items. A plural such as `sales` or `visits` must be the first column.
        """
        if not words.is_order_name(name) or name in self.list_columns:
            return False
        if words.has_id_suffix(name):
            return True
        if self._has_fractions(name):
            return False
        if name == self.names[0]:
            return True
        has_items = bool(self.given_items) or any(map(words.is_item_name, self.names))
        return has_items and not words.simplify(name).endswith("s")

    def _has_fractions(self, name: str) -> bool:
        """Tell whether a column has a number such as 9.5. An id may be written as 9.0."""
        return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in self.cells[name])


def _declared_kinds(sources: Sequence[RowSource]) -> dict[str, Kind]:
    by_source = [
        {(source.columns[position], kind) for position, kind in source.kinds.items()}
        for source in sources
    ]
    return dict(set.intersection(*by_source))
