"""What the first order lines of each file show about their ids and their quantities."""

import re
from itertools import groupby, pairwise

from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.sniff.roles import ColumnRoles

# In a file's name: 2024-05, 20240501, 1.5.2024, monday, week12 or till-3.
_DAY_OR_SHOP = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d\W?[01]\d(?:\W?[0-3]\d)?|\d\d?[-._]\d\d?[-._](?:19|20)\d\d)(?!\d)"
    r"|(?<![a-z])(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:day|week|store|till)\W?\d{1,3}\b)",
    re.I,
)


def ids_are_codes(file: SniffedFile, roles: ColumnRoles) -> bool:
    """Tell whether there is one id column, with codes such as 1042 or A-17 beside all items."""
    if len(roles.ids) != 1:
        return False
    order_lines = _select(file, roles.ids + roles.values[:1])
    ids = [cells[0] for cells in order_lines if cells[0] and cells[-1]]
    return bool(ids) and all(map(words.is_code, ids))


def reject_restarting_ids(files: list[SniffedFile], roles: ColumnRoles) -> None:
    """Ask about files of different days or shops that start with the same receipt numbers.

    If `monday.csv` and `tuesday.csv` both have the receipts 1, 2 and 3, joining their order lines
    would make one basket of two customers' purchases.
    """
    if _are_of_one_day_and_shop(files, roles):
        return
    for first, second in pairwise(files):
        if _share_ids(first, second, roles):
            raise AmbiguousInputError(
                f"{first.source.name} and {second.source.name} start with the same "
                f"{' and '.join(roles.ids)}",
                {
                    "if each file numbers its own baskets": ["--ids-per-file"],
                    "to join lines across files": ["--no-ids-per-file"],
                },
            )


def describe_order_lines(
    files: list[SniffedFile], roles: ColumnRoles, ids_per_file: bool | None
) -> list[str]:
    """Return notes for the user on how ids are joined, and on returns that count as purchases."""
    notes = []
    if ids_per_file is None and any(_share_ids(*pair, roles) for pair in pairwise(files)):
        notes.append("joined across files")
    if ids_per_file:
        notes.append("ids per file")
    columns = tuple(filter(words.is_units_name, roles.unused))
    quantities = (cell for file in files for cells in _select(file, columns) for cell in cells)
    if any(re.match(r"-\d", cell) for cell in quantities):
        notes.append("counting lines of negative quantity too")
    return notes


def _select(file: SniffedFile, columns: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return the sampled rows with only some columns, leaving out any that the file lacks."""
    names = file.names or []
    positions = [names.index(name) for name in columns if name in names]
    rows = file.rows[: grid.MAX_SAMPLE_ROWS]
    cells_by_column = [[row[at] if at < len(row) else "" for row in rows] for at in positions]
    return list(zip(*cells_by_column, strict=True))


def _share_ids(first: SniffedFile, second: SniffedFile, roles: ColumnRoles) -> bool:
    """Tell whether both files keep each id's lines together, and share most of one file's ids.

    A single shared id is not enough, as one order may be cut in two by the end of a file.
    """
    first_ids = [key for key, _ in groupby(_select(first, roles.ids))]
    second_ids = [key for key, _ in groupby(_select(second, roles.ids))]
    if len(set(first_ids)) < len(first_ids) or len(set(second_ids)) < len(second_ids):
        return False
    shared = len(set(first_ids) & set(second_ids))
    return shared > 1 and shared > min(len(first_ids), len(second_ids)) / 2


def _are_of_one_day_and_shop(files: list[SniffedFile], roles: ColumnRoles) -> bool:
    """Tell whether neither the files' names nor their first lines show different days or shops.

    First lines do if they have the same id, and differ in a column such as `date` or `store`.
    """
    columns = tuple(filter(words.is_day_or_shop_name, roles.unused))
    day_and_shop_by_id: dict[tuple[str, ...], tuple[str, ...]] = {}
    for file in files:
        order_lines = _select(file, roles.ids + columns)
        if not order_lines:
            continue
        basket_id = order_lines[0][: len(roles.ids)]
        day_and_shop = tuple(map(words.strip_time, order_lines[0][len(roles.ids) :]))
        if day_and_shop_by_id.setdefault(basket_id, day_and_shop) != day_and_shop:
            return False
    return len({tuple(_DAY_OR_SHOP.findall(file.source.name)) for file in files}) == 1
