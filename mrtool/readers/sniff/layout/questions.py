"""The readings to offer when the columns could mean several things."""

from mrtool.readers.ambiguity import AmbiguousInputError, repeated
from mrtool.readers.sniff import words
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.roles import AS_TABLE

MOST_CHOICES = 3


def likeliest(sample: ColumnSample, names: list[str]) -> list[str]:
    """Columns of many names before those of few, and those before numbers."""

    def rank(name: str) -> tuple[bool, bool, int]:
        cells = set(sample.cells[name])
        if words.names_item(name):
            return False, False, 0
        return True, all(map(words.is_quantity, cells)), -len(cells)

    return sorted(names, key=rank)[:MOST_CHOICES]


def item_choices(sample: ColumnSample, ids: list[str], items: list[str]) -> dict[str, list[str]]:
    basket = [] if sample.ids else repeated("--basket-column", ids)
    return {
        f"for items from {name}": basket + ([] if sample.items else ["--item-column", name])
        for name in likeliest(sample, items)
    }


def other_layouts(sample: ColumnSample) -> dict[str, list[str]]:
    return {} if sample.options.layout or sample.items else AS_TABLE


def ask_for_items(sample: ColumnSample, ids: list[str], items: list[str]) -> AmbiguousInputError:
    if len(items) == 1 or sample.items:
        cause = f"{sample.source} may be order lines with a basket per {' and '.join(ids)}"
    else:
        cause = f"{sample.source} has several columns that could hold the items"
    others = other_layouts(sample) if ids else {}
    return AmbiguousInputError(cause, item_choices(sample, ids, items) | others)
