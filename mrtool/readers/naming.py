"""The names by which items are shown, and leaving out the items that the user does not want.

Items are counted by their codes. Each is shown by its commonest description, or by its name in a
table of products. If several codes have one name, the commonest keeps it, and the others are shown
as `name (code)`.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.patterns import match_names, suggest_pattern
from mrtool.dataset.transactions import Dataset, Descriptions
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.readers.request import ReadRequest
from mrtool.readers.sources import ID_MARK


def merge_descriptions(all_descriptions: Iterable[Descriptions | None]) -> Descriptions | None:
    """Return the descriptions of several datasets together, if any has some."""
    present = [one for one in all_descriptions if one is not None]
    if len(present) < 2:
        return present[0] if present else None
    lines: Counter[tuple[bytes, bytes]] = Counter()
    for codes, names, counts in present:
        lines.update(dict(zip(zip(codes, names, strict=True), counts.tolist(), strict=True)))
    codes, names = map(Names.from_iterable, zip(*lines, strict=True))
    return Descriptions(codes, names, np.array(list(lines.values())))


def show_names(dataset: Dataset, known_items: Collection[str] = ()) -> Dataset:
    """Return the dataset with the names to show, and its codes as the items' identities.

    A description that is among `known_items`, the items of some saved rules, is preferred.
    """
    codes = dataset.names
    if ord(ID_MARK) in codes.data:  # SPMF's ids follow their names
        shown = Names.from_iterable(code.partition(ID_MARK.encode())[0] for code in codes)
        return replace(dataset, names=shown, identities=codes)
    if dataset.descriptions is None:
        return dataset
    known = {item.encode() for item in known_items}
    described, names, lines = dataset.descriptions
    best: dict[bytes, tuple[bool, int, bytes]] = {}
    for code, name, count in zip(described, names, lines.tolist(), strict=True):
        name = name if (own := b"%b (%b)" % (name, code)) not in known else own
        rank = (name in known, count, name)
        if name and rank[:2] > best.get(code, (False, -1))[:2]:  # a tie goes to the first seen
            best[code] = rank

    listed = list(codes)
    shown_names = [best[code][-1] if code in best else code for code in listed]
    taken = set()
    for item in np.argsort(-dataset.counts, kind="stable").tolist():
        if shown_names[item] in taken:
            shown_names[item] = b"%b (%b)" % (shown_names[item], listed[item])
        taken.add(shown_names[item])
    return replace(dataset, names=Names.from_iterable(shown_names), identities=codes)


def drop_items(dataset: Dataset, request: ReadRequest, runner: Runner) -> tuple[Dataset, list[str]]:
    """Return the dataset without the items of --drop-item, and the names of those.

    A pattern may match an item's name or its code. A basket that loses all of its items is dropped.
    """
    names = [name.decode() for name in show_names(dataset).names]
    codes = [code.decode() for code in dataset.names]
    is_dropped = np.zeros(len(codes), bool)
    for pattern in map(clean_name, request.drop_item):
        is_match = match_names(names, pattern, "--drop-item")
        is_match |= match_names(codes, pattern, "--drop-item")
        if not is_match.any() and request.is_given("drop_item"):
            hint = suggest_pattern(names, pattern)
            raise UsageError(f"--drop-item {pattern} matches no item; {hint}")
        is_dropped |= is_match
    builder = DatasetBuilder(runner)
    rest_names = dataset.names.blanked(is_dropped)
    if dataset.table:  # a table's row stays, as one with missing cells does
        builder.add_uncounted(dataset.parts, rest_names)
    else:
        builder.add(replace(dataset, names=rest_names), drop_emptied=True)
    rest = replace(builder.build(), plan=dataset.plan, descriptions=dataset.descriptions)
    return replace(rest, table=dataset.table), [names[item] for item in np.flatnonzero(is_dropped)]
