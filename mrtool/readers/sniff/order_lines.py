"""What the first order lines of each file show about their ids and their amounts."""

import re
from itertools import groupby, pairwise

from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.sniff.roles import Roles

_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d\W?[01]\d(?:\W?[0-3]\d)?|\d\d?[-._]\d\d?[-._](?:19|20)\d\d)(?!\d)"
    r"|(?<![a-z])(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:day|week|store|till)\W?\d{1,3}\b)",
    re.I,
)


def has_codes(sheet: SniffedFile, roles: Roles) -> bool:
    """Whether every line that has an item has an id such as 1042 or A-17."""
    lines = _cells(sheet, roles.ids + roles.values[:1])
    ids = [line[0] for line in lines if line[0] and line[-1]]
    return len(roles.ids) == 1 and bool(ids) and all(map(words.is_code, ids))


def refuse_restarting_ids(sheets: list[SniffedFile], roles: Roles) -> None:
    """Stop at files of different days or shops that start with the same receipt numbers."""
    for first, second in pairwise(sheets) if not _has_one_occasion(sheets, roles) else ():
        if _share_ids(first, second, roles):
            raise AmbiguousInputError(
                f"{first.source.name} and {second.source.name} start with the same "
                f"{' and '.join(roles.ids)}",
                {
                    "if each file numbers its own baskets": ["--ids-per-file"],
                    "to join lines across files": ["--no-ids-per-file"],
                },
            )


def order_notes(sheets: list[SniffedFile], roles: Roles, ids_per_file: bool | None) -> list[str]:
    is_joined = ids_per_file is None and any(_share_ids(*two, roles) for two in pairwise(sheets))
    amounts = tuple(filter(words.names_quantity, roles.unused))
    cells = (cell for sheet in sheets for line in _cells(sheet, amounts) for cell in line)
    has_returns = any(re.match(r"-\d", cell) for cell in cells)
    notes = {
        "joined across files": is_joined,
        "ids per file": ids_per_file,
        "counting lines of negative quantity too": has_returns,
    }
    return [note for note, applies in notes.items() if applies]


def _cells(sheet: SniffedFile, columns: tuple[str, ...]) -> list[tuple[str, ...]]:
    places = [sheet.names.index(name) for name in columns if sheet.names and name in sheet.names]
    rows = sheet.rows[: grid.MOST_ROWS] if places else []
    return list(
        zip(*([row[at] if at < len(row) else "" for row in rows] for at in places), strict=True)
    )


def _share_ids(first: SniffedFile, second: SniffedFile, roles: Roles) -> bool:
    """Whether both keep each id's lines together, and most of one's ids are the other's."""
    runs = [[key for key, _ in groupby(_cells(sheet, roles.ids))] for sheet in (first, second)]
    shared = len(set(runs[0]) & set(runs[1]))
    return all(len(set(one)) == len(one) for one in runs) and shared > max(
        1, min(map(len, runs)) / 2
    )


def _has_one_occasion(sheets: list[SniffedFile], roles: Roles) -> bool:
    """Whether neither the files' names nor their first lines tell of different days or shops."""
    columns = tuple(filter(words.names_occasion, roles.unused))
    occasions: dict[tuple[str, ...], tuple[str, ...]] = {}
    for line in (line for sheet in sheets for line in _cells(sheet, roles.ids + columns)[:1]):
        days = tuple(map(words.without_time, line[len(roles.ids) :]))
        if occasions.setdefault(line[: len(roles.ids)], days) != days:
            return False
    return len({tuple(_DATE.findall(sheet.source.name)) for sheet in sheets}) == 1
