"""The Arrow columns of results, suggestions or predictions as the cells that a person reads.

A workbook and a notebook show the same: a list is one text, each probability has a column of its
own, and the rules that are nested in a finding are left out.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa

from mrtool.engine.arrays import Array
from mrtool.mining.saved.workbook_layout import ITEM_SEPARATOR, spell_item
from mrtool.output.writers.display import number_format

_PROBABILITY_PREFIX = "p_"
CONTRIBUTION_PREFIX = "from_"
_MEMBER_PREFIXES = {"probabilities": _PROBABILITY_PREFIX, "contributions": CONTRIBUTION_PREFIX}
_PROBABILITY_COLUMNS = ("probability", "base_rate")
_PROBABILITY_FORMAT = ".1%"
_WHOLE_NUMBER_FORMAT = ",.0f"
_REMEMBERED_SPELLINGS = 1 << 14
_spell_item = lru_cache(_REMEMBERED_SPELLINGS)(spell_item)


def is_nested(kind: pa.DataType) -> bool:
    """Tell whether a column holds a table in each cell, as the `rules` of findings does."""
    return bool(pa.types.is_list(kind) and pa.types.is_struct(kind.value_type))


def flat_fields(schema: pa.Schema) -> list[pa.Field]:
    """Return the columns of `plain_rows`."""
    fields = []
    for field in schema:
        if pa.types.is_struct(field.type):
            prefix = _MEMBER_PREFIXES[field.name]
            fields += [one.with_name(prefix + one.name) for one in field.type]
        elif not is_nested(field.type):
            fields.append(field)
    return fields


def number_formats(schema: pa.Schema, baskets: int) -> dict[str, str]:
    """Return the format of each column of numbers in `plain_rows`, in Python's notation."""
    formats = {}
    for field in flat_fields(schema):
        is_member = field.name.startswith(tuple(_MEMBER_PREFIXES.values()))
        if is_member or field.name in _PROBABILITY_COLUMNS:
            formats[field.name] = _PROBABILITY_FORMAT
        elif pa.types.is_integer(field.type):
            formats[field.name] = _WHOLE_NUMBER_FORMAT
        elif pa.types.is_floating(field.type):
            formats[field.name] = number_format(field.name, baskets)
    return formats


def plain_rows(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    """Return the rows of a batch, in which each cell is a text, a number or None."""
    columns = []
    for column in batch.columns:
        if pa.types.is_struct(column.type):
            columns += column.flatten()
        elif not is_nested(column.type):
            columns.append(column)
    return zip(*map(_cells, columns), strict=True)


def _cells(column: Array) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if not pa.types.is_list(column.type):
        return values
    spell = str if pa.types.is_integer(column.type.value_type) else _spell_item
    return [ITEM_SEPARATOR.join(map(spell, members)) for members in values]
