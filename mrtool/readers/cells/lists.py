"""Splitting cells that hold a list of items: `tea,jam`, `{tea,jam}`, `["tea", "jam"]` and so on."""

import csv
import re

import numpy as np
import orjson
import pyarrow.compute as pc

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.values import BRACKETS, LIST_CONSTRUCTORS, LIST_MARK, is_absent
from mrtool.engine.arrays import Array, from_lists, from_numpy, to_lists, to_numpy
from mrtool.jit import Ints
from mrtool.readers.cells.names import Coded, to_names
from mrtool.readers.kernels.lists import NOT_A_LIST, UNQUOTED, ListItems, tokenize_lists

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\.")
_NULLS = ("null", "NULL", "None", "nan", "NA")

# Patterns and their replacements, which in this order turn calls into plain lists.
_CONSTRUCTOR_REWRITES = {
    # R's empty vector: character(0)
    r"^(?:character|integer|numeric)\(0\)$": "[]",
    # A call on a list: frozenset({'tea'}) or array(['tea'], dtype=object)
    rf"(?s)^{LIST_CONSTRUCTORS}\([\[{{](.*)[\]}}](?:,\s*dtype=[^,]*)?\)$": r"[\1]",
    # A call on the items: c("tea", "jam")
    rf"(?s)^{LIST_CONSTRUCTORS}\((.*)\)$": r"[\1]",
    # NumPy's scalars within a list: [np.str_('tea')]
    r"""([\[{(,]\s*)np\.\w+\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^()]*)\)""": r"\1\2",
}


class ListItemTooLongError(Exception):
    """A list has an item that is too long for `csv`. The argument is the position of that list."""


def split_cells(distinct_cells: Names, cells: Ints, separator: str) -> tuple[Ints, Coded]:
    """Return the items of some cells, and the offsets that divide them among the cells.

    `cells` are positions in `distinct_cells`, so that the slow work is done once for each.
    """
    if separator == BRACKETS:
        lists, tokens = split_bracketed(strip_constructors(distinct_cells))
        items = Names.from_iterable(unescape_item(token).encode() for token in tokens)
    else:
        if separator != LIST_MARK and ord('"') in distinct_cells.data:
            # Quotes may hide separators, so the cells are rewritten with one that nothing hides.
            distinct_cells = Names.from_iterable(
                LIST_MARK.join(_split_quoted(cell.decode(), separator, position)).encode()
                for position, cell in enumerate(distinct_cells)
            )
            separator = LIST_MARK
        pieces = pc.split_pattern(distinct_cells.to_arrow(), separator)
        table = NameTable()
        lists = from_lists(to_numpy(pieces.offsets), table.add(Names.from_arrow(pieces.values)))
        items = table.names()
    if len(cells) != len(lists) or (cells[1:] <= cells[:-1]).any():
        lists = lists.take(from_numpy(cells))
    offsets, positions = to_lists(lists)
    return offsets, Coded(to_names(items.to_arrow()), positions)


def split_bracketed(cells: Names) -> tuple[Array, Names]:
    """Split lists as JSON, Python, NumPy, R or PostgreSQL writes them.

    Return each cell as a list of positions among the distinct tokens, and those tokens. A token
    is an item as it was written, after a byte that says how it was quoted: see `kernels.lists`.
    """
    capacity = int(cells.offsets[-1] - cells.offsets[0]) + len(cells) + 1
    out = ListItems(
        first_tokens=np.empty(len(cells) + 1, np.int32),
        offsets=np.empty(capacity, np.int64),
        data=np.empty(capacity, np.uint8),
    )
    count = tokenize_lists(cells.offsets, cells.data, out)
    tokens = NameTable()
    positions = tokens.add(Names(out.offsets[: count + 1], out.data[: out.offsets[count]]))
    return from_lists(out.first_tokens, positions), tokens.names()


def unescape_item(token: bytes) -> str:
    r"""Return the item of a token, or an empty string if it is missing.

    As in other formats, the number 2.0 is the item 2.

    >>> [unescape_item(token) for token in (rb"'caf\u00e9", b",2.0", b",None", b"'None")]
    ['café', '2', '', 'None']
    """
    marker = token[0]
    text = token[1:].decode()
    if marker == NOT_A_LIST:
        return "" if is_absent(text) else text
    if marker != UNQUOTED:
        return _ESCAPE.sub(_unescape_character, text)
    if text.strip() in _NULLS:
        return ""
    return re.sub(r"^(-?\d+)\.0*\s*$", r"\1", text)


def _unescape_character(escape: re.Match[str]) -> str:
    try:
        return str(orjson.loads('"' + escape[0].replace("\\x", "\\u00") + '"'))
    except orjson.JSONDecodeError:  # such as \', which JSON does not have
        return escape[0][1:]


def strip_constructors(cells: Names) -> Names:
    """Rewrite `c("tea")`, `frozenset({'tea'})` and `[np.str_('tea')]` as plain lists."""
    text = cells.to_arrow()
    if ord("(") in cells.data:
        for pattern, replacement in _CONSTRUCTOR_REWRITES.items():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return Names.from_arrow(text)


def _split_quoted(cell: str, separator: str, position: int) -> list[str]:
    rows = csv.reader(cell.splitlines(), delimiter=separator, skipinitialspace=True)
    try:
        return [item for row in rows for item in row]
    except csv.Error:  # the module's limit on a field is the whole process's, and not ours to raise
        raise ListItemTooLongError(position) from None
