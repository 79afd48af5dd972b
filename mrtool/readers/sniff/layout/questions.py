"""The choices to offer the user when the columns could mean several things."""

from mrtool.readers.ambiguity import AS_TABLE, AmbiguousInputError, Choices, repeat_option
from mrtool.readers.sniff import words
from mrtool.readers.sniff.sample import ColumnSample

MAX_CHOICES = 3


def likeliest_item_columns(sample: ColumnSample, names: list[str]) -> list[str]:
    """Return the few columns that are likeliest to hold the items, the best first.

    Those with a name such as `product` come first, then columns of words, then columns of numbers.
    Among the last two kinds, more distinct values are better.
    """

    def rank(name: str) -> tuple[int, int]:
        if words.is_item_name(name):
            return 0, 0
        values = set(sample.cells[name])
        kind = 2 if all(map(words.is_quantity, values)) else 1
        return kind, -len(values)

    return sorted(names, key=rank)[:MAX_CHOICES]


def item_column_choices(sample: ColumnSample, ids: list[str], candidates: list[str]) -> Choices:
    """Return a choice for each likely column of items, with the options not yet given."""
    id_options = [] if sample.given_ids else repeat_option("--basket-column", ids)
    choices = {}
    for name in likeliest_item_columns(sample, candidates):
        item_options = [] if sample.given_items else ["--item-column", name]
        choices[f"for items from {name}"] = id_options + item_options
    return choices


def table_choice(sample: ColumnSample) -> Choices:
    """Return the choice of reading a table, or none if the user's options rule that out."""
    return {} if sample.options.layout or sample.given_items else AS_TABLE


def item_column_question(
    sample: ColumnSample, ids: list[str], candidates: list[str]
) -> AmbiguousInputError:
    """Return the error that asks which column has the items, or whether these are order lines."""
    if len(candidates) == 1 or sample.given_items:
        cause = f"{sample.source} may be order lines with a basket per {' and '.join(ids)}"
    else:
        cause = f"{sample.source} has several columns that could hold the items"
    choices = item_column_choices(sample, ids, candidates)
    if ids:
        choices |= table_choice(sample)
    return AmbiguousInputError(cause, choices)
