"""Choosing the layout, and the columns that hold ids and items. In doubt, it stops and asks."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from mrtool.data.ambiguity import AmbiguousInputError, repeated
from mrtool.data.layouts import grid, words
from mrtool.data.layouts.grid import Rows
from mrtool.data.layouts.headers import numbered_columns
from mrtool.data.options import ReadOptions
from mrtool.data.sources import LIST_MARK
from mrtool.errors import InputError, UsageError

_MOST_CHOICES = 3
_FEW_COLUMNS = 3  # a row index, an id and a list
AS_TABLE = {"if each row is a record of attributes": ["--layout", "table"]}


@dataclass(frozen=True)
class Roles:
    """Columns by name. Unless the user said so, a table may yet turn out to be one-hot."""

    layout: str
    ids: tuple[str, ...]
    values: tuple[str, ...]
    separator: str = ""
    """Between the items in a cell."""
    is_ragged: bool = False
    """Whether rows may end early, or go on past the last column."""
    filler: str = ""
    """A word such as NA that pads rows."""
    if_ids_repeat: dict[str, list[str]] | None = None
    """What to ask if the ids, which were distinct in the sample, turn out not to be."""
    unused: tuple[str, ...] = ()


class NoColumnError(UsageError):
    """Its arguments are the source, the column, the option that named it, and those there are."""

    def __str__(self) -> str:
        return "{} has no column {}; give {} one of {}".format(*self.args)


def find_column(source: str, names: Sequence[str], wanted: str, option: str) -> str:
    """The column that the user means, by its name in any case or by its position."""
    spellings: list[Callable[[str], str]] = [str, words.folded, words.squashed]
    for spelt in spellings:
        found = [name for name in names if spelt(name) == spelt(wanted)]
        if len(found) == 1 and spelt(wanted):
            return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise NoColumnError(source, wanted, option, listed(names))


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def without_time(cell: str) -> str:
    return re.sub(r"[ T]\d+:\d\d.*", "", cell)


class Chooser:
    """`names` are distinct, and `index` is that of a first column that had none."""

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

        self._source, self._names, self._rows, self._options = source, names, rows, options
        self._lists, self._index = lists, index
        self._cells = {name: grid.column(rows, position) for position, name in enumerate(names)}
        self._ids = given(options.basket_column, "--basket-column")
        self._items = given(options.item_column, "--item-column")
        excluded = given(options.exclude_column, "--exclude-column")
        taken = self._ids + self._items + excluded
        if twice := [name for name in taken if taken.count(name) > 1]:
            raise UsageError(f"the column {twice[0]} is given to two options; choose one")
        self._free = [name for name in names if name not in taken]

    def roles(self) -> Roles:
        roles = self._choose()
        used = {*roles.ids, *roles.values}
        return replace(roles, unused=tuple(name for name in self._names if name not in used))

    def _choose(self) -> Roles:
        layout = self._options.layout
        if not self._items and not self._free:
            raise UsageError(f"{self._source} has no column left for the items; name fewer")
        if layout in ("table", "onehot"):
            return self._table(layout)
        roles = self._listed_items() or self._padded()
        if roles is None and layout == "baskets":
            ids = self._ids or self._row_ids(strictly=True)[:1]
            return self._baskets(ids, self._items or self._others(ids), is_ragged=True)
        return roles or (self._table("table") if self._is_table() else self._order_lines())

    def _others(self, taken: Sequence[str]) -> list[str]:
        return [name for name in self._free if name not in taken and name != self._index]

    def _row_ids(self, strictly: bool = False) -> list[str]:
        """The columns that are plainly a row's id, the best first."""

        def is_id(name: str) -> bool:
            cells = self._cells[name]
            if self._has_fractions(name) or (words.names_order(name) and not self._is_order(name)):
                return False
            if words.names_row(name) or words.names_order(name):
                return grid.are_distinct(cells, 0.9) and not (cells[2:] and grid.are_flags(cells))
            if name == self._names[0] and not strictly and grid.counts_up(cells):
                is_serial = cells[:2] in (["0", "1"], ["1", "2"]) and len(cells) >= 10
                if is_serial or words.names_id(name):
                    return True
            return not strictly and words.names_id(name) and grid.are_distinct(cells, 0.9)

        found = [name for name in self._free if name != self._index and is_id(name)]
        found.sort(key=lambda name: not words.names_order(name))
        found += [self._index] if self._index in self._free else []
        leaves_items = self._items or len(found) < len(self._free)
        return [name for name in found if leaves_items or name != self._free[-1]]

    def _is_order(self, name: str) -> bool:
        """A bare word such as `ticket` needs more in its favour than `ticket_id` does."""
        if not words.names_order(name) or name in self._lists:
            return False
        if words.says_id(name):
            return True
        has_item = self._items or any(map(words.names_item, self._names))
        is_plural = words.squashed(name).endswith("s")  # as `sales` and `visits` are amounts
        return not self._has_fractions(name) and bool(
            name == self._names[0] or (has_item and not is_plural)
        )

    def _has_fractions(self, name: str) -> bool:
        return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in self._cells[name])

    def _baskets(
        self,
        ids: list[str],
        items: list[str],
        separator: str = "",
        is_ragged: bool = False,
        filler: str = "",
    ) -> Roles:
        """Rows of several items, which are joined by id only if the user says so."""
        layout, question = self._options.layout, None
        if layout == "long" and not ids:
            return self._order_lines()
        if layout is None and ids and not self._ids and ids != [self._index]:
            question = {
                "to join the rows that share an id": ["--layout", "long"],
                "if each row is a basket": ["--layout", "baskets"],
            }
        layout = layout or ("long" if self._ids else "baskets")
        return Roles(layout, tuple(ids), tuple(items), separator, is_ragged, filler, question)

    def _basket_ids(self, items: Sequence[str]) -> list[str]:
        orders = [name for name in self._others(items) if self._is_order(name)]
        return self._ids or [name for name in orders + self._row_ids() if name not in items][:1]

    def _listed_items(self) -> Roles | None:
        """A list of items in one cell."""
        candidates = self._items or self._free
        separators = {name: mark for name in candidates if (mark := self._separator(name))}
        if len(separators) > 1 and not self._items:
            chosen = [name for name in separators if self._is_for_items(name)]
            if len(chosen) != 1:
                raise self._ask_for_items([], chosen or list(separators))
            separators = {chosen[0]: separators[chosen[0]]}
        if separators:
            items = self._items or list(separators)
            return self._baskets(self._basket_ids(items), items, next(iter(separators.values())))
        last = self._names[-1]
        wider = sum(grid.width(row) > len(self._names) for row in self._rows)
        if last in candidates and self._is_for_items(last) and wider > len(self._rows) / 5:
            return self._baskets(self._basket_ids([last]), [last], is_ragged=True)
        return None

    def _is_for_items(self, name: str) -> bool:
        leaf = name.rpartition(".")[2]
        return name in self._items or words.names_item(leaf) or words.names_items(leaf)

    def _separator(self, name: str) -> str:
        if name in self._lists:
            return LIST_MARK
        is_wide = len(self._free) > _FEW_COLUMNS
        if is_wide and (not self._is_for_items(name) or grid.are_flags(self._cells[name])):
            return ""
        ids, given = self._basket_ids([name]), self._options.item_separator
        is_alone = not self._others([name, *ids]) and name not in ids
        if not (is_alone or self._is_for_items(name)):
            return ""
        if given is not None:
            return given
        found = grid.list_separator(self._cells[name], words.names_items(name))
        if found == grid.BRACKETS:
            return found
        # Where ids come again, the rows are order lines, and a comma is part of a name.
        keys = list(zip(*(self._cells[one] for one in ids), strict=False))
        are_lines = len(set(keys)) < len(keys) or self._options.layout == "long"
        if are_lines and (found == " " or not words.names_items(name)):
            return ""
        if are_lines:
            return grid.list_separator(self._cells[name], is_promised=False)
        if found and ids and words.names_item(name) and not words.names_items(name):
            choices = {
                "if the cells are lists": ["--item-separator", found],
                "if each is one name": ["--item-separator", "none"],
            }
            raise AmbiguousInputError(f"{self._source} has {found!r} in the column {name}", choices)
        return found if is_alone or words.names_items(name) or self._items else ""

    def _padded(self) -> Roles | None:
        """Columns such as `Item 1` and `Item 2`."""
        stem, positions = numbered_columns(self._names)
        items = [self._names[at] for at in positions if self._names[at] in self._free]
        rows = [[row[at] for at in positions if at < len(row)] for row in self._rows]
        if self._items or not items or grid.are_flags([cell for row in rows for cell in row]):
            return None
        ends = {row[-1] for row in rows if len(row) > 2 and row[-1] == row[-2]}
        filler = next((cell for cell in sorted(ends) if cell and words.is_missing(cell)), "")
        is_numeric = all(words.is_quantity(cell) for name in items for cell in self._cells[name])
        if words.names_item(stem):
            is_padded = not (is_numeric and grid.repeats_within_rows(rows))
        else:
            are_answers = words.names_question(stem) or grid.repeats_within_rows(rows, 0.1)
            is_padded = not (is_numeric or are_answers) and grid.wanders(rows)
        if not is_padded and self._options.layout != "baskets":
            return None
        ids = self._basket_ids(items)
        if extra := self._others([*items, *ids]):
            raise AmbiguousInputError(
                f"{self._source} has {listed(extra)} beside the columns of items",
                {"to leave that out": repeated("--exclude-column", extra)} | AS_TABLE,
            )
        return self._baskets(ids, items, is_ragged=True, filler=filler)

    def _is_table(self) -> bool:
        """Whether nothing suggests order lines."""
        if self._options.layout or self._items:
            return False
        first = self._free[0]
        rest = self._others([first] if not self._ids else [])
        if len(rest) > 1 and all(grid.are_flags(self._cells[name]) for name in rest):
            return True
        has_item = any(map(words.names_item, self._free))
        if self._ids:
            is_distinct = all(grid.are_distinct(self._cells[name]) for name in self._ids)
            return is_distinct and len(rest) > 1 and not has_item
        row_ids = self._row_ids()
        owners = [name for name in self._others([]) if self._is_order(name)]
        if has_item and (owners or len(self._others([])) <= 2):
            return False
        named = [name for name in self._free if not words.names_order(name)]
        owners += [name for name in named if has_item and words.names_id(name)]
        owners += [first] if self._is_grouped(first) or words.names_party(first) else []
        return all(name in row_ids or words.names_item(name) for name in owners)

    def _is_grouped(self, name: str) -> bool:
        """Whether a column of codes looks like the first column of order lines."""
        cells = self._cells[name]
        if not cells or not all(re.fullmatch(r"[\w#/-]*\d[\w-]*", cell) for cell in cells):
            return False
        others = self._others([name])
        if len(others) == 1:
            may_repeat = len(cells) >= grid.MOST_ROWS // 2 or not grid.are_distinct(cells)
            return may_repeat and not any(map(grid.are_flags, (cells, self._cells[others[0]])))
        runs, distinct = len(list(groupby(cells))), len(set(cells))
        return runs == distinct and max(3, len(cells) / 25) <= distinct <= len(cells) / 1.5

    def _table(self, layout: str) -> Roles:
        row_ids = [] if self._ids else self._row_ids()
        if label := self._options.label:
            label = find_column(self._source, self._names, label, "--label")
            row_ids = [name for name in row_ids if name != label]
        values = self._items or self._others(row_ids)
        flags = [grid.are_flags(self._cells[name]) for name in values]
        if not (self._ids or self._items) and flags[2:] and flags == [False, *flags[1:]]:
            first, cells = values[0], self._cells[values[0]]
            is_code = grid.counts_up(cells) or not all(map(words.is_quantity, cells))
            is_label = grid.are_distinct(cells) and (is_code or layout == "onehot")
            if all(flags[1:]) and self._options.layout != "table":
                is_owner = words.names_id(first)
                row_ids, values = (
                    ([first], values[1:]) if is_label or is_owner else (row_ids, values)
                )
        if lists := [name for name in values if name in self._lists]:
            raise InputError(
                f"{self._source}: the column {lists[0]} holds lists, which a table cannot; "
                f"add --exclude-column {lists[0]}"
            )
        ids, question = self._ids or row_ids[:1], None
        if not self._options.layout and not self._ids and ids and self._is_order(ids[0]):
            if all(grid.are_flags(self._cells[name]) for name in values):
                question = {"to join the rows that share an id": ["--basket-column", ids[0]]}
            else:
                question = self._item_choices(ids, values) | AS_TABLE
        return Roles(layout, tuple(ids), tuple(values), if_ids_repeat=question)

    def _order_lines(self) -> Roles:
        free = [name for name in self._others([]) if self._cells[name] or not self._rows]
        named = [name for name in free if words.names_item(name)]
        id_choices = [self._ids] if self._ids else self._id_choices(free, named)
        rest = [name for name in free if not any(name in ids for ids in id_choices)]
        is_said = self._options.layout or self._ids or words.names_order(free[0] if free else "")
        items = self._items or (named if named or len(rest) > 1 or not is_said else rest)
        if not id_choices and len(self._items + free) == 1 and not self._options.layout:
            return self._baskets([], self._items + free)
        if (
            len(id_choices) == 1
            and (self._items or len(items) == 1)
            and self._is_sure(id_choices[0])
        ):
            return Roles("long", tuple(id_choices[0]), tuple(items))
        if not id_choices or not (items or rest):
            raise InputError(
                f"{self._source} needs a column of basket ids and a column of items to be order "
                f"lines, and has {listed(self._names)}; give --basket-column and --item-column, "
                "or --layout baskets"
            )
        if len(id_choices) == 1:
            raise self._ask_for_items(id_choices[0], items or rest)
        choices = {
            f"for a basket per {' and '.join(ids)}": repeated("--basket-column", ids)
            + ([] if self._items else ["--item-column", self._likeliest(items or rest)[0]])
            for ids in id_choices[:_MOST_CHOICES]
        }
        cause = f"{self._source} looks like order lines, but what makes one basket is not plain"
        raise AmbiguousInputError(cause, choices | self._other_layouts())

    def _id_choices(self, free: list[str], items: list[str]) -> list[list[str]]:
        """The sets of columns that may tell baskets apart."""
        free = [name for name in free if name not in items]
        owners = [name for name in free if self._is_order(name)]
        owners = owners or [name for name in free if words.names_party(name)]
        others = [name for name in free if not words.names_order(name)]
        owners = owners or [name for name in others if words.names_id(name)] or free[:1]
        if len(free) + len(items) + len(self._items) < 2:
            return []
        choices = [[name] for name in owners]
        if len(owners) == 1:
            occasions = [name for name in free if name != owners[0] and words.names_occasion(name)]
            is_order = self._is_order(owners[0])
            if more := [one for one in occasions if not is_order or self._varies(owners[0], one)]:
                choices.insert(0, [owners[0], *more])
        return choices

    def _varies(self, owner: str, occasion: str) -> bool:
        """Whether one receipt number comes on several days, or in several shops."""
        at, other, seen = self._names.index(owner), self._names.index(occasion), defaultdict(set)
        for row in self._rows:
            if max(at, other) < len(row) and row[at] and row[other]:
                seen[row[at]].add(without_time(row[other]))
        return sum(len(values) > 1 for values in seen.values()) > len(seen) / 20

    def _is_sure(self, ids: list[str]) -> bool:
        if self._ids or self._is_order(ids[0]):
            return True
        others = self._others(ids)
        is_code = all(re.search(r"\d", cell) for cell in self._cells[ids[0]])
        is_named = any(map(words.names_item, others)) and (is_code or words.names_id(ids[0]))
        is_said = self._options.layout or self._items or is_named
        return bool(is_said) and len(others) + len(self._items) == 1

    def _likeliest(self, names: list[str]) -> list[str]:
        """Columns of many names before those of few, and those before numbers."""

        def rank(name: str) -> tuple[bool, bool, int]:
            cells = set(self._cells[name])
            if words.names_item(name):
                return False, False, 0
            return True, all(map(words.is_quantity, cells)), -len(cells)

        return sorted(names, key=rank)[:_MOST_CHOICES]

    def _item_choices(self, ids: list[str], items: list[str]) -> dict[str, list[str]]:
        basket = [] if self._ids else repeated("--basket-column", ids)
        return {
            f"for items from {name}": basket + ([] if self._items else ["--item-column", name])
            for name in self._likeliest(items)
        }

    def _other_layouts(self) -> dict[str, list[str]]:
        return {} if self._options.layout or self._items else AS_TABLE

    def _ask_for_items(self, ids: list[str], items: list[str]) -> AmbiguousInputError:
        if len(items) == 1 or self._items:
            cause = f"{self._source} may be order lines with a basket per {' and '.join(ids)}"
        else:
            cause = f"{self._source} has several columns that could hold the items"
        others = self._other_layouts() if ids else {}
        return AmbiguousInputError(cause, self._item_choices(ids, items) | others)
