"""What the writer of a workbook and its reader agree on: the sheets, and a cell of items."""

import json
import re

from mrtool.escape import visible

ABOUT_SHEET = "How it was made"
RULES_BEHIND_SHEET = "Rules behind"
FINDING_COLUMN = "finding"
"""This numbers the findings from 1, and ties each rule behind one to it."""
CUT_MARK = "… (cut short)"
"""This ends a text that was too long for a cell."""
ITEM_SEPARATOR = ", "

_ITEM = re.compile(r'\s*(?:("(?:[^"\\]|\\.)*+")\s*|([^",\s][^,]*+))(?:,|\Z)')


def spell_item(name: str) -> str:
    """Return a name for a list of items: as it is, or as a JSON string if it could be misread.

    >>> print(spell_item("tea"), spell_item('7" single'), spell_item("salt, fine"))
    tea 7" single "salt, fine"
    """
    is_plain = "," not in name and not name.startswith('"') and name == visible(name).strip()
    return name if is_plain else visible(json.dumps(name, ensure_ascii=False))


def parse_items(cell: str) -> list[str]:
    """Return the names in a cell of items, or raise a ValueError.

    >>> parse_items('tea, 7" single, "salt, fine"')
    ['tea', '7" single', 'salt, fine']
    """
    if cell.endswith(CUT_MARK):
        raise ValueError("its items were too long for a cell, and are cut short")
    names: list[str] = []
    position = 0
    while position < len(cell) or not names:
        match = _ITEM.match(cell, position)
        if match is None:
            raise ValueError(f"{cell!r:.40} is not a list of names")
        quoted, plain = match.groups()
        names.append(json.loads(quoted) if quoted else plain.rstrip())
        position = match.end()
    return names
