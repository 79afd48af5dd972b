"""Cells that hold a list of items: `tea,jam`, `{tea,jam}`, `["tea", "jam"]` and so on."""

import csv
import re

import numpy as np
import orjson
import pyarrow.compute as pc

from mrtool.dataset.items import Names, NameTable
from mrtool.engine.arrays import Array, from_lists, from_numpy, to_lists, to_numpy
from mrtool.jit import Ints
from mrtool.readers.kernels.lists import BARE, WHOLE, ListItems, split_brackets
from mrtool.readers.sniff.grid import BRACKETS, LIST_CALL
from mrtool.readers.sniff.words import is_missing
from mrtool.readers.sources import LIST_MARK

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\.")
_CALLS = {
    r"^(?:character|integer|numeric)\(0\)$": "[]",
    rf"(?s)^{LIST_CALL}\([\[{{](.*)[\]}}](?:,\s*dtype=[^,]*)?\)$": r"[\1]",
    rf"(?s)^{LIST_CALL}\((.*)\)$": r"[\1]",
    r"""([\[{(,]\s*)np\.\w+\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^()]*)\)""": r"\1\2",
}


class ListError(Exception):
    """Its argument is the start of a cell that has too long an item."""


def split_cells(cells: Names, chosen: Ints, separator: str) -> tuple[Ints, Names]:
    """The items in some cells, as offsets into names."""
    if separator == BRACKETS:
        lists, pieces = bracketed(_without_calls(cells))
        offsets, items = to_lists(lists.take(from_numpy(chosen)))
        names = Names.of(unescaped(piece).encode() for piece in pieces)
        return offsets, _trimmed(names.to_arrow()).take(items)
    if separator != LIST_MARK and b'"' in cells.data.tobytes():
        split = (_quoted(cell.decode(), separator) for cell in cells)
        cells, separator = Names.of(LIST_MARK.join(one).encode() for one in split), LIST_MARK
    lists = pc.split_pattern(cells.to_arrow().take(from_numpy(chosen)), separator)
    return to_numpy(lists.offsets), _trimmed(lists.values)


def bracketed(cells: Names) -> tuple[Array, Names]:
    """Lists as JSON, Python, NumPy, R or PostgreSQL writes them, as positions among their pieces.

    A piece is as it was written, but for a first byte that says how it was quoted.
    """
    most = int(cells.offsets[-1] - cells.offsets[0]) + len(cells) + 1
    out = ListItems(
        np.empty(len(cells) + 1, np.int32), np.empty(most, np.int64), np.empty(most, np.uint8)
    )
    count, table = split_brackets(cells.offsets, cells.data, out), NameTable()
    positions = table.add(Names(out.offsets[: count + 1], out.data[: out.offsets[count]]))
    return from_lists(out.firsts, positions), table.names()


def _without_calls(cells: Names) -> Names:
    """`c("tea")`, `frozenset({'tea'})` and `[np.str_('tea')]` as plain lists."""
    text = cells.to_arrow()
    for pattern, plain in _CALLS.items() if ord("(") in cells.data else ():
        text = pc.replace_substring_regex(text, pattern, plain)
    return Names.from_arrow(text)


def _trimmed(names: Array) -> Names:
    return Names.from_arrow(pc.utf8_trim_whitespace(names))


def _quoted(cell: str, separator: str) -> list[str]:
    rows = csv.reader(cell.splitlines(), delimiter=separator, skipinitialspace=True)
    try:
        return [item for row in rows for item in row]
    except csv.Error:  # the module's limit on a field is the whole process's, and not ours to raise
        raise ListError(cell[:30]) from None


def unescaped(piece: bytes) -> str:
    """A piece's item, which is empty if it is missing. As in other formats, 2.0 is 2."""
    text = piece[1:].decode()
    if piece[0] == WHOLE:
        return "" if is_missing(text) else text
    if piece[0] != BARE:
        return _ESCAPE.sub(_character, text)
    if text.strip() in ("null", "NULL", "None", "nan", "NA"):
        return ""
    return re.sub(r"^(-?\d+)\.0*\s*$", r"\1", text)


def _character(escape: re.Match[str]) -> str:
    try:
        return str(orjson.loads('"' + escape[0].replace("\\x", "\\u00") + '"'))
    except orjson.JSONDecodeError:
        return escape[0][1:]
