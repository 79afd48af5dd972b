"""The names by which items are shown, and leaving out the items that the user does not want.

Items are counted by their codes. Each is shown by its commonest description, or by its name in a
table of products. If several codes have one name, the commonest keeps it, and the others are shown
as `name (code)`.
"""

import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names, NameTable, concatenate_names
from mrtool.dataset.patterns import NothingMatched, match_items
from mrtool.dataset.transactions import Dataset, Descriptions
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.jit import Longs
from mrtool.readers.cells.names import text_scalar
from mrtool.readers.request import ReadRequest
from mrtool.readers.sources import ID_MARK

LISTED_LINES = 1 << 40
"""A name from a table of products counts as this many order lines more, and so beats any other."""


def find_names(wanted: Names, among: Names) -> Longs:
    """Return where each wanted name first is among some others, or -1."""
    table = NameTable()
    ids = table.add(among)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))
    return np.append(firsts, -1)[np.minimum(table.add(wanted), len(firsts))]


def find_codes(wanted: Names, among: Names) -> Longs:
    """Do as `find_names`, but for a code that is not there accept another spelling of it."""
    found = find_names(wanted, among)
    if len(lacking := np.flatnonzero(found < 0)) and len(among):
        found[lacking] = find_names(fold_names(wanted.take(lacking)), fold_names(among))
    return found


def fold_names(names: Names) -> Names:
    """Return names without the differences that other programs make to them.

    >>> list(fold_names(Names.from_iterable([b"Tea", b"17850.0", b"v1.0"])))
    [b'tea', b'17850', b'v1.0']
    """
    import pyarrow.compute as pc

    if not names.is_ascii():
        folded = (unicodedata.normalize("NFKC", name.decode()).casefold() for name in names)
        names = Names.from_iterable(map(str.encode, folded))
    text = pc.ascii_lower(names.to_arrow())
    if b".0" in names.data.tobytes():
        text = pc.replace_substring_regex(text, r"^(\d+)\.0+$", r"\1")
    return Names.from_arrow(text)


def merge_descriptions(all_descriptions: Iterable[Descriptions | None]) -> Descriptions | None:
    """Return the descriptions of several datasets together, if any has some."""
    present = [one for one in all_descriptions if one is not None]
    if len(present) < 2:
        return present[0] if present else None
    codes, names, lines = zip(*present, strict=True)
    return sum_descriptions(
        concatenate_names([*codes]), concatenate_names([*names]), np.concatenate(lines)
    )


def sum_descriptions(codes: Names, names: Names, lines: Longs) -> Descriptions:
    """Return each distinct pair of a code and a name, in order, with the total of its lines."""
    pairs = NameTable().add(codes) * np.int64(len(names)) + NameTable().add(names)
    _, firsts, groups = np.unique(pairs, return_index=True, return_inverse=True)
    totals = np.zeros(len(pairs), np.int64)
    np.add.at(totals, firsts[groups], lines)
    firsts.sort()
    return Descriptions(codes.take(firsts), names.take(firsts), totals[firsts])


def item_codes(dataset: Dataset) -> Names | None:
    """Return the code of each item, if the items are shown by other names than those."""
    codes = dataset.identities
    if codes is None or ord(ID_MARK) not in codes.data:
        return codes
    return Names.from_iterable(code.rpartition(ID_MARK.encode())[2] for code in codes)


def show_names(dataset: Dataset, known_items: Collection[str] = ()) -> Dataset:
    """Return the dataset with the names to show, and its codes as the items' identities.

    `known_items` are those of some saved rules. An item is shown as it is spelt there, which may
    be as `name (code)`, as any of its descriptions, or else as its code.
    """
    codes = dataset.names
    if ord(ID_MARK) in codes.data:  # SPMF's ids follow their names
        shown = Names.from_iterable(code.partition(ID_MARK.encode())[0] for code in codes)
        return replace(dataset, names=shown, identities=codes)
    if (descriptions := dataset.descriptions) is None:
        return dataset
    names = descriptions.names
    usual = _best_rows(codes, descriptions, np.diff(names.offsets) > 0)
    shown = _replace_names(codes, names, usual)
    is_unusual = np.zeros(len(codes), bool)
    if known_items:
        known = Names.from_iterable(map(str.encode, known_items))
        shown = _replace_names(shown, known, find_names(codes, known))
        for spellings in (names, _with_codes(names, descriptions.codes)):
            rows = _best_rows(codes, descriptions, find_names(spellings, known) >= 0)
            shown = _replace_names(shown, spellings, rows)
            is_unusual |= (rows >= 0) & (rows != usual)

    # A name goes to an item that usually has it, and among those to the commonest.
    order = np.lexsort((-dataset.counts, is_unusual))
    items = np.arange(len(codes))
    while len(losers := np.flatnonzero(order[find_names(shown, shown.take(order))] != items)):
        positions = np.full(len(codes), -1)
        positions[losers] = np.arange(len(losers))
        longer = _with_codes(shown.take(losers), codes.take(losers))
        shown = _replace_names(shown, longer, positions)
    return replace(dataset, names=shown, identities=codes)


def _best_rows(codes: Names, descriptions: Descriptions, is_allowed: NDArray[np.bool_]) -> Longs:
    """Return the allowed row that has most lines for each code, or -1. A tie goes to the first."""
    ranked = np.argsort(-descriptions.lines, kind="stable")
    ranked = ranked[is_allowed[ranked]]
    is_listed = descriptions.lines[ranked] >= LISTED_LINES
    best = np.full(len(codes), -1)
    for rows, find in ((ranked[~is_listed], find_names), (ranked[is_listed], find_codes)):
        found = find(codes, descriptions.codes.take(rows))
        best[found >= 0] = rows[found[found >= 0]]
    return best


def _replace_names(names: Names, others: Names, positions: Longs) -> Names:
    """Return `others[positions]`, but keep the old name wherever the position is -1."""
    chosen = np.where(positions < 0, np.arange(len(names)), len(names) + positions)
    return concatenate_names([names, others]).take(chosen)


def _with_codes(names: Names, codes: Names) -> Names:
    """Return each name as `name (code)`."""
    import pyarrow.compute as pc

    opening, closing, between = map(text_scalar, (" (", ")", ""))
    pieces = (names.to_arrow(), opening, codes.to_arrow(), closing)
    return Names.from_arrow(pc.binary_join_element_wise(*pieces, between))


def drop_items(dataset: Dataset, request: ReadRequest, runner: Runner) -> tuple[Dataset, list[str]]:
    """Return the dataset without the items of --drop-item, and the names of those.

    A pattern may match an item's name or its code. A basket that loses all of its items is dropped.
    """
    names = [name.decode() for name in show_names(dataset).names]
    codes = [code.decode() for code in dataset.names]
    is_dropped = np.zeros(len(codes), bool)
    for pattern in dict.fromkeys((*dataset.plan.options.get("drop_item", ()), *request.drop_item)):
        is_match = match_items(names, codes, clean_name(pattern), "--drop-item")
        if not is_match.any() and request.is_given("drop_item") and pattern in request.drop_item:
            runner.emit(NothingMatched("--drop-item", pattern))
        is_dropped |= is_match
    builder = DatasetBuilder(runner)
    rest_names = dataset.names.blanked(is_dropped)
    if dataset.table:  # a table's row stays, as one with missing cells does
        builder.add_uncounted(dataset.parts, rest_names)
    else:
        builder.add(replace(dataset, names=rest_names), drop_emptied=True)
    rest = replace(builder.build(), plan=dataset.plan, descriptions=dataset.descriptions)
    return replace(rest, table=dataset.table), [names[item] for item in np.flatnonzero(is_dropped)]
