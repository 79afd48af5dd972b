"""The choices to offer the user when the columns could mean several things.

Each choice has all the options that it needs, so that it runs without another question.
"""

from collections.abc import Sequence

from mrtool.readers.ambiguity import AS_TABLE, Choices, repeat_option
from mrtool.readers.sniff import words
from mrtool.readers.sniff.layout.items import ItemColumns, find_items
from mrtool.readers.sniff.sample import ColumnSample

_MAX_CHOICES = 3


def id_choices(sample: ColumnSample, candidates: Sequence[Sequence[str]]) -> Choices:
    """Return a choice for each set of columns that may identify a basket."""
    return {
        f"for a basket per {' and '.join(ids)}": arguments
        for ids in candidates[:_MAX_CHOICES]
        for arguments in list(item_choices(sample, ids, find_items(sample, ids)).values())[:1]
    }


def item_choices(sample: ColumnSample, ids: Sequence[str], items: ItemColumns) -> Choices:
    """Return a choice for each likely column of items, with the options not yet given."""
    choices = {}
    for name in items.candidates[: 1 if items.is_clear else _MAX_CHOICES]:
        arguments = [] if sample.given_ids else _id_options(sample, ids, name)
        # --item-column would show codes in place of their names.
        is_found = items.is_clear and (items.name_column or words.is_item_name(name))
        if not sample.given_items and not is_found:
            arguments += ["--item-column", name]
        choices[f"for items from {name}"] = arguments
    return choices


def _id_options(sample: ColumnSample, ids: Sequence[str], item_column: str) -> list[str]:
    """Return the options for an id. Lines with no customer, as a guest's are, make no basket."""
    arguments = repeat_option("--basket-column", ids)
    has_guests = any(item and not id for id, item in sample.keys([ids[0], item_column]))
    if has_guests and sample.is_customer(ids[0]) and not sample.options.missing_id:
        arguments += ["--missing-id", "skip"]
    return arguments


def table_choice(sample: ColumnSample) -> Choices:
    """Return the choice of reading a table, or none if the user's options rule that out."""
    return {} if sample.options.layout or sample.given_items else AS_TABLE
