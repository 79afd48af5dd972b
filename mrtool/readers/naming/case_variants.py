"""Finding the names of items that differ only in letter case."""

from collections import defaultdict

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.values import clean_name
from mrtool.jit import Ints, Longs


def group_by_case(names: Names) -> Ints | None:
    """Return a group number for each name, or None if every name would be alone in its group.

    Names share a group if they differ only in letter case or in no-break spaces.

    >>> group_by_case(Names.from_iterable([b"Tea", b"jam", b"tea"])).tolist()
    [0, 1, 0]
    """
    if names.is_ascii() and not ((names.data >= ord("A")) & (names.data <= ord("Z"))).any():
        return None
    table = NameTable()
    groups = np.concatenate([table.add(_fold_names(chunk)) for chunk in names.chunks()])
    return groups if len(table) < len(names) else None


def commonest_spellings(groups: Ints, counts: Longs) -> Longs:
    """Return the item of each group that is in most baskets. A tie goes to the first seen."""
    order = np.lexsort((-counts, groups))
    group_starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return order[group_starts]


def list_case_variants(names: Names, groups: Ints, limit: int) -> tuple[list[list[str]], int]:
    """Return the first `limit` groups that have several names, and how many there are in all."""
    shared = np.flatnonzero(np.bincount(groups) > 1)
    examples = defaultdict(list)
    for item in np.flatnonzero(np.isin(groups, shared[:limit])).tolist():
        examples[groups[item]].append(names[item])
    return list(examples.values()), len(shared)


def _fold_names(names: Names) -> Names:
    if names.is_ascii():
        return Names(names.offsets, np.frombuffer(names.data.tobytes().lower(), np.uint8))
    spaced = (name.decode().replace("\xa0", " ").replace("\u202f", " ") for name in names)
    return Names.from_iterable(clean_name(name.casefold()).encode() for name in spaced)
