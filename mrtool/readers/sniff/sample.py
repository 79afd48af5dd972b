"""The first rows of an input by column, and what their cells show about each column."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from mrtool.dataset.items import Names
from mrtool.dataset.plan import Kind
from mrtool.dataset.values import is_absent
from mrtool.errors import UsageError
from mrtool.jit import Floats
from mrtool.options.declare import flag_of
from mrtool.readers.cells.dates import ParsedDates, parse_dates
from mrtool.readers.request import DAY_SUFFIX, ROLE_OPTIONS, ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.grid import Rows
from mrtool.readers.sniff.roles import find_column

_MIN_DISTINCT_ID_SHARE = 0.9  # an export may have a few rows twice
_MIN_SERIAL_ROWS = 10  # a shorter column of 1, 2, 3 may be data
_MIN_CELLS_TO_BE_FLAGS = 3  # two ids may well be 0 and 1
_MIN_FILLED_SHARE = 0.9
_MIN_CODE_SHARE = 0.8
_MIN_IDS_PER_RUN = 0.8  # with fewer ids for each run of equal ones, they are scattered
_SECONDS_PER_DAY = 24 * 60 * 60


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
        """Each column's cells that are not empty or `?`."""
        self._columns: dict[str, list[str]] = {}
        ids = tuple(map(self._without_day, options.basket_column))
        self.given_ids = self._find_columns(ids, "--basket-column")
        self.given_day = self._find_day_column()
        """The id that was given as `COLUMN:day`, if any."""
        self.given_items = self._find_columns(options.item_column, "--item-column")
        self.excluded = self._find_columns(options.exclude_column, "--exclude-column")
        self.given_texts = self._find_columns(options.text_column, "--text-column")
        self.given_kept = self._find_columns(options.keep_column, "--keep-column")
        self.given_roles = {
            keyword: find_column(self.source, names, wanted, flag_of(keyword))
            for keyword in ROLE_OPTIONS
            if (wanted := getattr(options, keyword)) is not None
            and not (keyword == "name_column" and options.names)
        }
        """The column that an option such as --weight-column names, by its keyword."""
        self.given_customer = list(filter(None, [self.given_roles.get("customer_column")]))
        if options.earlier and (weight_column := options.earlier.weight_column) in names:
            self.given_roles.setdefault("weight_column", str(weight_column))
        assigned = self.given_ids + self.given_items + self.excluded
        for name in assigned:
            if assigned.count(name) > 1:
                raise UsageError(f"the column {name} is given to two options; choose one")
        taken = {*assigned, *self.given_roles.values()}
        self.unassigned = [name for name in names if name not in taken]
        """The columns that no option names."""

    def _find_columns(self, wanted: tuple[str, ...], option: str) -> list[str]:
        found = (find_column(self.source, self.names, name, option) for name in wanted)
        return list(dict.fromkeys(found))

    def _without_day(self, wanted: str) -> str:
        """Return the column in `COLUMN:day`, unless all of that is a column's own name."""
        name = wanted.removesuffix(DAY_SUFFIX)
        is_whole = name == wanted or words.fold_case(wanted) in map(words.fold_case, self.names)
        return wanted if is_whole else name

    def _find_day_column(self) -> str | None:
        given = self.options.basket_column
        wanted = tuple(name for one in given if (name := self._without_day(one)) != one)
        days = self._find_columns(wanted, "--basket-column")
        if len(days) > 1:
            raise UsageError(f"only one --basket-column can end in {DAY_SUFFIX}; choose one")
        if days and self.filled(days[0]) and not self.has_dates(days[0]):
            raise UsageError(
                f"{self.source}: {days[0]} holds cells such as {self.filled(days[0])[0]!r}, "
                f"not dates; give it to --basket-column without {DAY_SUFFIX}"
            )
        return days[0] if days else None

    def select(self, columns: Sequence[str]) -> list[list[str]]:
        """Return the sampled rows with only some columns."""
        positions = [self.names.index(name) for name in columns]
        return [[row[at] if at < len(row) else "" for at in positions] for row in self.rows]

    def column(self, name: str) -> list[str]:
        """Return a column's cell in every row. It is empty in place of a word such as NULL."""
        if name not in self._columns:
            cells = (row[0] for row in self.select([name]))
            self._columns[name] = ["" if is_absent(cell) else cell for cell in cells]
        return self._columns[name]

    def filled(self, name: str) -> list[str]:
        return list(filter(None, self.column(name)))

    def is_filled(self, name: str) -> bool:
        """Tell whether nearly every row has a value in a column."""
        return len(self.filled(name)) >= _MIN_FILLED_SHARE * len(self.rows)

    def keys(self, ids: Sequence[str]) -> list[tuple[str, ...]]:
        """Return the id that some columns make for each row. One may be spelt `COLUMN:day`."""
        parts = []
        for one in ids:
            name = self._without_day(one)
            is_day = name != one or name == self.given_day
            parts.append(map(words.strip_time if is_day else str, self.column(name)))
        return list(zip(*parts, strict=True))

    def by_day(self, names: Sequence[str]) -> list[str]:
        """Spell a timestamp as `COLUMN:day`, since the lines of a receipt may differ in time."""
        return [name + DAY_SUFFIX if self.has_timestamps(name) else name for name in names]

    def group(self, name: str, by: Sequence[str]) -> list[list[str]]:
        """Return a column's values for each id. Rows that lack either are left out."""
        groups = defaultdict(list)
        for key, cell in zip(self.keys(by), self.column(name), strict=False):
            if cell and all(key):
                groups[key].append(cell)
        return list(groups.values())

    def varies_within(self, name: str, ids: Sequence[str]) -> bool:
        return any(len(set(cells)) > 1 for cells in self.group(name, ids))

    def grouping(self, ids: Sequence[str]) -> float:
        """Return the share of ids that have adjacent lines, or 0 if the ids are scattered."""
        runs = [(key, len(list(run))) for key, run in groupby(self.keys(ids)) if all(key)]
        distinct = len({key for key, _ in runs})
        if not runs or distinct < _MIN_IDS_PER_RUN * len(runs):
            return 0
        return len({key for key, lines in runs if lines > 1}) / distinct

    def numbers(self, name: str) -> Floats:
        return grid.to_numbers(self.column(name))

    def has_numbers(self, name: str) -> bool:
        return self._are_most(name, self.numbers(name))

    def has_quantities(self, name: str) -> bool:
        """Tell whether most of a column's cells are numbers, with or without a unit."""
        return self._are_most(name, grid.to_numbers(list(map(words.strip_unit, self.column(name)))))

    def has_dates(self, name: str) -> bool:
        """Tell whether most of a column's cells are dates, in either order of day and month."""
        dates = self._parse_dates(name)
        return self._are_most(name, np.fmin(dates.day_first, dates.month_first))

    def has_clock_times(self, name: str) -> bool:
        return self._are_most(name, self._parse_dates(name).clock)

    def has_timestamps(self, name: str) -> bool:
        """Tell whether a column has dates, some of them with a time other than midnight."""
        dates = self._parse_dates(name)
        return bool((np.fmin(dates.day_first, dates.month_first) % _SECONDS_PER_DAY > 0).any())

    def _parse_dates(self, name: str) -> ParsedDates:
        return parse_dates(Names.from_iterable(map(str.encode, self.filled(name))))

    def _are_most(self, name: str, values: Floats) -> bool:
        return 2 * int(np.isfinite(values).sum()) > len(self.filled(name))

    def are_flags(self, names: Sequence[str]) -> bool:
        return all(grid.are_flags(self.cells[name]) for name in names)

    def has_flags(self, name: str) -> bool:
        """Tell whether a column has only flags, and too many for that to be by chance."""
        return len(self.cells[name]) >= _MIN_CELLS_TO_BE_FLAGS and self.are_flags([name])

    def is_yes_or_no(self, name: str) -> bool:
        """Tell whether a column has flags, and not merely the lines of the ids 0 and 1."""
        if not self.has_flags(name) or words.has_id_suffix(name):
            return False
        return not (self.has_codes(name) and self.grouping([name]))

    def has_codes(self, name: str) -> bool:
        """Tell whether most of a column's cells are such as `1042` or `A-17`."""
        cells = self.filled(name)
        return sum(map(words.is_code, cells)) > _MIN_CODE_SHARE * len(cells)

    def named(self, patterns: Sequence[str], among: Sequence[str]) -> list[str]:
        """Return the columns that have values and a name for some role, the likeliest first."""
        found = [name for name in among if words.rank(name, patterns) and self.filled(name)]
        return sorted(found, key=lambda name: -words.rank(name, patterns))

    def best(self, names: Sequence[str], score: Callable[[str], tuple[int, ...]]) -> list[str]:
        """Return the first column with the top score, and any tied one that is not its alias."""
        scores = {name: score(name) for name in names}
        tied = [name for name in names if scores[name] == max(scores.values())]
        return tied[:1] + [
            name
            for name in tied[1:]
            if self.varies_within(name, tied[:1]) or self.varies_within(tied[0], [name])
        ]

    def data_columns(self, without: Sequence[str] = ()) -> list[str]:
        """Return the unassigned columns, but for the index and any in `without`."""
        return [name for name in self.unassigned if name not in without and name != self.index]

    def used_columns(self, without: Sequence[str] = ()) -> list[str]:
        """Return the data columns that are not empty, or all of them if there are no rows."""
        columns = self.data_columns(without=list(map(self._without_day, without)))
        return [name for name in columns if self.cells[name] or not self.rows]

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
        if self.has_fractions(name) or (is_order_name and not self.is_order_id(name)):
            return False
        if is_order_name or words.is_row_number_name(name):
            return grid.are_distinct(cells, _MIN_DISTINCT_ID_SHARE) and not self.has_flags(name)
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
        Web shops call an order's number, such as #1001, its `Name`, and put it first.
        """
        if name == self.names[0] and words.simplify(name) == "name":
            return self.has_codes(name) and any(map(words.is_item_name, self.names))
        if not words.is_order_name(name) or name in self.list_columns:
            return False
        if words.has_id_suffix(name):
            return True
        if self.has_fractions(name) or self.is_yes_or_no(name):
            return False
        if name == self.names[0]:
            return True
        has_items = bool(self.given_items) or any(map(words.is_item_name, self.names))
        return has_items and not words.simplify(name).endswith("s")

    def is_customer(self, name: str) -> bool:
        """Tell whether a column identifies customers, as a `Member` of yes and no does not."""
        is_named = bool(words.rank(name, words.CUSTOMERS)) and not self.has_flags(name)
        return is_named or name in self.given_customer

    def has_fractions(self, name: str) -> bool:
        """Tell whether a column has a number such as 9.5. An id may be written as 9.0."""
        return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in self.cells[name])


def _declared_kinds(sources: Sequence[RowSource]) -> dict[str, Kind]:
    by_source = [
        {(source.columns[position], kind) for position, kind in source.kinds.items()}
        for source in sources
    ]
    return dict(set.intersection(*by_source))
