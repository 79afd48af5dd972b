"""Order lines: which columns make a basket's id, and which holds the item."""

import re
from collections import defaultdict

from mrtool.errors import InputError
from mrtool.readers.ambiguity import AmbiguousInputError, repeated
from mrtool.readers.sniff import words
from mrtool.readers.sniff.layout.questions import (
    MOST_CHOICES,
    ask_for_items,
    likeliest,
    other_layouts,
)
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.roles import Roles, listed


def line_roles(sample: ColumnSample) -> Roles:
    free = [name for name in sample.others([]) if sample.cells[name] or not sample.rows]
    named = [name for name in free if words.names_item(name)]
    id_choices = [sample.ids] if sample.ids else _id_choices(sample, free, named)
    rest = [name for name in free if not any(name in ids for ids in id_choices)]
    is_said = sample.options.layout or sample.ids or words.names_order(free[0] if free else "")
    items = sample.items or (named if named or len(rest) > 1 or not is_said else rest)
    if not id_choices and len(sample.items + free) == 1 and not sample.options.layout:
        return Roles("baskets", (), tuple(sample.items + free))
    if (
        len(id_choices) == 1
        and (sample.items or len(items) == 1)
        and _is_sure(sample, id_choices[0])
    ):
        return Roles("long", tuple(id_choices[0]), tuple(items))
    if not id_choices or not (items or rest):
        raise InputError(
            f"{sample.source} needs a column of basket ids and a column of items to be order "
            f"lines, and has {listed(sample.names)}; give --basket-column and --item-column, "
            "or --layout baskets"
        )
    if len(id_choices) == 1:
        raise ask_for_items(sample, id_choices[0], items or rest)
    choices = {
        f"for a basket per {' and '.join(ids)}": repeated("--basket-column", ids)
        + ([] if sample.items else ["--item-column", likeliest(sample, items or rest)[0]])
        for ids in id_choices[:MOST_CHOICES]
    }
    cause = f"{sample.source} looks like order lines, but what makes one basket is not plain"
    raise AmbiguousInputError(cause, choices | other_layouts(sample))


def _id_choices(sample: ColumnSample, free: list[str], items: list[str]) -> list[list[str]]:
    """The sets of columns that may tell baskets apart."""
    free = [name for name in free if name not in items]
    owners = [name for name in free if sample.is_order(name)]
    owners = owners or [name for name in free if words.names_party(name)]
    others = [name for name in free if not words.names_order(name)]
    owners = owners or [name for name in others if words.names_id(name)] or free[:1]
    if len(free) + len(items) + len(sample.items) < 2:
        return []
    choices = [[name] for name in owners]
    if len(owners) == 1:
        occasions = [name for name in free if name != owners[0] and words.names_occasion(name)]
        is_order = sample.is_order(owners[0])
        if more := [one for one in occasions if not is_order or _varies(sample, owners[0], one)]:
            choices.insert(0, [owners[0], *more])
    return choices


def _varies(sample: ColumnSample, owner: str, occasion: str) -> bool:
    """Whether one receipt number comes on several days, or in several shops."""
    at, other, seen = sample.names.index(owner), sample.names.index(occasion), defaultdict(set)
    for row in sample.rows:
        if max(at, other) < len(row) and row[at] and row[other]:
            seen[row[at]].add(words.without_time(row[other]))
    return sum(len(values) > 1 for values in seen.values()) > len(seen) / 20


def _is_sure(sample: ColumnSample, ids: list[str]) -> bool:
    if sample.ids or sample.is_order(ids[0]):
        return True
    others = sample.others(ids)
    is_code = all(re.search(r"\d", cell) for cell in sample.cells[ids[0]])
    is_named = any(map(words.names_item, others)) and (is_code or words.names_id(ids[0]))
    is_said = sample.options.layout or sample.items or is_named
    return bool(is_said) and len(others) + len(sample.items) == 1
