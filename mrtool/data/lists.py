"""Cells that hold a list of items: `tea,jam`, `{tea,jam}`, `["tea", "jam"]` and so on."""

import csv
import re

import orjson
import pyarrow.compute as pc

from mrtool.data.names import Names
from mrtool.data.sources import LIST_MARK
from mrtool.engine.arrays import from_numpy, to_numpy
from mrtool.native import Ints

_BRACKETS = re.compile(r"(?s)\[(.*)\]|\{(.*)\}|\((.*)\)")
_PIECE = re.compile(r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,]+))""")


def split_cells(cells: Names, chosen: Ints, separator: str) -> tuple[Ints, Names]:
    """The items in some cells, as offsets into names. A separator of `[` means brackets."""
    text = b"" if separator == LIST_MARK else cells.data.tobytes()
    if separator == "[" or b'"' in text:
        split = _bracketed if separator == "[" else lambda cell: _quoted(cell, separator)
        cells = Names.of(LIST_MARK.join(split(cell.decode())).encode() for cell in cells)
        separator = LIST_MARK
    lists = pc.split_pattern(cells.to_arrow().take(from_numpy(chosen)), separator)
    return to_numpy(lists.offsets), Names.from_arrow(pc.utf8_trim_whitespace(lists.values))


def _quoted(cell: str, separator: str) -> list[str]:
    rows = csv.reader(cell.splitlines(), delimiter=separator, skipinitialspace=True)
    return [item for row in rows for item in row]


def _bracketed(cell: str) -> list[str]:
    """The items of a list as JSON, Python, NumPy, R or PostgreSQL writes it."""
    if not (inside := _BRACKETS.fullmatch(cell)):
        return [cell]
    text = inside[inside.lastindex or 0]
    if re.fullmatch(r"[\d\s]*", text):
        return text.split()
    return [_unescaped(piece) for piece in _PIECE.finditer(text)]


def _unescaped(piece: re.Match[str]) -> str:
    if piece[3] is not None:
        return "" if piece[3].strip() in ("null", "NULL", "None", "nan") else piece[3]
    escapes = r"(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\."
    return re.sub(escapes, _character, piece[1] or piece[2] or "")


def _character(escape: re.Match[str]) -> str:
    try:
        return str(orjson.loads('"' + escape[0].replace("\\x", "\\u00") + '"'))
    except orjson.JSONDecodeError:
        return escape[0][1:]
