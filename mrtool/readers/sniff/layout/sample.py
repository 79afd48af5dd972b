"""The first rows by column, and which of the columns look like ids."""

import re
from collections.abc import Sequence

from mrtool.errors import UsageError
from mrtool.options.reading import ReadOptions
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.grid import Rows
from mrtool.readers.sniff.roles import find_column


class ColumnSample:
    """`names` are distinct, and `index` is that of a first column that had none.

    `ids` and `items` are the columns that the user named, and `free` those that no option took.
    """

    def __init__(
        self,
        source: str,
        names: list[str],
        rows: Rows,
        options: ReadOptions,
        lists: Sequence[str],
        index: str | None,
    ) -> None:
        def given(wanted: tuple[str, ...], option: str) -> list[str]:
            return list(dict.fromkeys(find_column(source, names, one, option) for one in wanted))

        self.source, self.names, self.rows, self.options = source, names, rows, options
        self.lists, self.index = lists, index
        self.cells = {name: grid.column(rows, position) for position, name in enumerate(names)}
        self.ids = given(options.basket_column, "--basket-column")
        self.items = given(options.item_column, "--item-column")
        excluded = given(options.exclude_column, "--exclude-column")
        taken = self.ids + self.items + excluded
        if twice := [name for name in taken if taken.count(name) > 1]:
            raise UsageError(f"the column {twice[0]} is given to two options; choose one")
        self.free = [name for name in names if name not in taken]

    def others(self, taken: Sequence[str]) -> list[str]:
        return [name for name in self.free if name not in taken and name != self.index]

    def row_ids(self, strictly: bool = False) -> list[str]:
        """The columns that are plainly a row's id, the best first."""

        def is_id(name: str) -> bool:
            cells = self.cells[name]
            if self.has_fractions(name) or (words.names_order(name) and not self.is_order(name)):
                return False
            if words.names_row(name) or words.names_order(name):
                return grid.are_distinct(cells, 0.9) and not (cells[2:] and grid.are_flags(cells))
            if name == self.names[0] and not strictly and grid.counts_up(cells):
                is_serial = cells[:2] in (["0", "1"], ["1", "2"]) and len(cells) >= 10
                if is_serial or words.names_id(name):
                    return True
            return not strictly and words.names_id(name) and grid.are_distinct(cells, 0.9)

        found = [name for name in self.free if name != self.index and is_id(name)]
        found.sort(key=lambda name: not words.names_order(name))
        found += [self.index] if self.index in self.free else []
        leaves_items = self.items or len(found) < len(self.free)
        return [name for name in found if leaves_items or name != self.free[-1]]

    def is_order(self, name: str) -> bool:
        """A bare word such as `ticket` needs more in its favour than `ticket_id` does."""
        if not words.names_order(name) or name in self.lists:
            return False
        if words.says_id(name):
            return True
        has_item = self.items or any(map(words.names_item, self.names))
        is_plural = words.squashed(name).endswith("s")  # as `sales` and `visits` are amounts
        return not self.has_fractions(name) and bool(
            name == self.names[0] or (has_item and not is_plural)
        )

    def has_fractions(self, name: str) -> bool:
        return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in self.cells[name])
