"""The options that say how to read the input. What is not given is worked out from the input."""

import codecs
from dataclasses import dataclass
from typing import Any

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, ValueType, option
from mrtool.options.values import (
    SWITCH,
    YES_OR_NO,
    as_texts,
    join_choices,
    one_of,
    parse_choice,
    path,
    text,
    texts,
    whole_number,
)

DELIMITER_NAMES = {"\t": "tab", " ": "space", ",": "comma", ";": "semicolon", "|": "pipe"}
LAYOUTS = ("baskets", "long", "table", "onehot")
DEFAULT_BINS = 4
DEFAULT_MISSING_VALUES = ("NA", "N/A", "#N/A", "NULL", "NaN", "?")
ONLY_FOR_BASKETS = (
    "bins",
    "item_separator",
    "missing_id",
    "ids_per_file",
    "returns",
    "drop_item",
    "name_column",
    "names",
    "quantity_column",
    "price_column",
    "value_column",
    "time_column",
    "customer_column",
)
"""The options that a classifier has no use for, since it reads its input as a table."""
_MAX_BINS = 10_000
_DECIMAL_MARKS = {".": "point", ",": "comma"}
_DELIMITERS_BY_NAME = {name: mark for mark, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}


def _parse_layout(value: str, flag: str) -> str:
    return parse_choice(value.replace("-", ""), LAYOUTS, flag)


def _parse_decimal_mark(value: str, flag: str) -> str:
    return parse_choice(_DECIMAL_MARKS.get(value, value), tuple(_DECIMAL_MARKS.values()), flag)


def _parse_delimiter(value: str, flag: str) -> str:
    mark = _DELIMITERS_BY_NAME.get(value.lower(), value)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise UsageError(
            f"{flag} {mark!r} cannot separate items; "
            f"give one ASCII character, or one of {', '.join(DELIMITER_NAMES.values())}"
        )
    return mark


def _parse_item_separator(value: str, flag: str) -> str:
    return "" if value.lower() == "none" else _parse_delimiter(value, flag)


def _parse_encoding(value: str, flag: str) -> str:
    try:
        "".encode(value)  # this refuses codecs such as base64, which are not for text
        return codecs.lookup(value).name
    except (LookupError, UnicodeError):
        raise UsageError(
            f"{flag} {value} is not known; try utf-8, utf-16 or windows-1252"
        ) from None


def _parse_missing_values(values: Any, flag: str) -> tuple[str, ...]:
    words = (word.strip() for value in as_texts(values) for word in value.split(","))
    return tuple(filter(None, words))


def _column(help: str) -> Any:
    """Declare an option that takes one column, by its name or by its position from 1."""
    return option(text("COLUMN"), help)


def _columns(help: str) -> Any:
    """Declare an option that takes columns, each by its name or by its position from 1."""
    return option(texts("COLUMN"), f"{help} Repeatable.", default=())


@dataclass(frozen=True)
class ReadOptions(OptionGroup):
    """How to read the input. None means that the readers work it out."""

    SECTION = "Reading the input"

    layout: str | None = option(
        ValueType("NAME", _parse_layout, choices=LAYOUTS),
        f"{join_choices(LAYOUTS)}. Default: worked out from the file.",
    )
    basket_column: tuple[str, ...] = _columns(
        "The column of order numbers or other basket ids. COLUMN:day is a timestamp's date."
    )
    item_column: tuple[str, ...] = _columns("The column of products or other items.")
    exclude_column: tuple[str, ...] = _columns("A column to leave out.")
    keep_column: tuple[str, ...] = _columns(
        "A table's column to keep, although it seems only to number or name the rows."
    )
    text_column: tuple[str, ...] = _columns("A column whose numbers are names, such as postcodes.")
    rows: str | None = option(
        text("CONDITION"),
        "Keep only the rows that meet a condition in SQL, such as \"Country = 'France'\".",
    )
    returns: str | None = option(
        one_of(("drop", "keep"), "drop|keep"),
        "What to do with order lines whose quantity is zero or less. Default: drop.",
    )
    drop_item: tuple[str, ...] = option(
        texts("ITEM"),
        "An item to remove before counting, such as postage. * matches any text. Repeatable.",
        default=(),
    )
    name_column: str | None = _column("The column with the name to show for each item's code.")
    names: str | None = option(
        path("FILE"), "A table of products, with the name to show for each item's code."
    )
    weight_column: str | None = _column("The column that says how many times a row counts.")
    quantity_column: str | None = _column("The column with an order line's quantity.")
    price_column: str | None = _column("The column with the price of one unit.")
    value_column: str | None = _column("The column with the value of a whole order line.")
    time_column: str | None = _column("The column with a basket's date or time.")
    customer_column: str | None = _column("The column that says who bought a basket.")
    missing_values: tuple[str, ...] | None = option(
        ValueType("WORDS", _parse_missing_values),
        "The words that mean nothing in a cell, with commas between them. "
        f"Default: {','.join(DEFAULT_MISSING_VALUES)}.",
    )
    bins: int | None = option(
        whole_number(2, _MAX_BINS),
        f"How many intervals to divide a table's numeric columns into. Default: {DEFAULT_BINS}.",
    )
    header: bool | None = option(
        YES_OR_NO, "Whether a row names the columns. Default: worked out from the file."
    )
    sheet: str | None = option(text("NAME"), "A workbook's sheet, by name or by number.")
    table: str | None = option(text("NAME"), "The table to read from a database.")
    query: str | None = option(text("SQL"), "A query that gives the rows to read from a database.")
    delimiter: str | None = option(
        ValueType("CHAR", _parse_delimiter),
        "What separates the cells: a character, tab or space. Default: worked out from the file.",
    )
    item_separator: str | None = option(
        ValueType("CHAR", _parse_item_separator),
        "What separates the items within a cell, or none.",
    )
    """It is empty if cells are not to be split."""
    decimal: str | None = option(
        ValueType("point|comma", _parse_decimal_mark, choices=tuple(_DECIMAL_MARKS.values())),
        "The decimal mark, which decides how a number such as 1,234 is read.",
    )
    date_order: str | None = option(
        one_of(("dmy", "mdy"), "dmy|mdy"),
        "Whether the day or the month comes first in a date such as 01/04/2019.",
    )
    missing_id: str | None = option(
        one_of(("skip", "above", "keep"), "WHAT"),
        "What to do with order lines that have no basket id: skip, above or keep.",
    )
    ids_per_file: bool | None = option(YES_OR_NO, "Whether each file numbers its own baskets.")
    encoding: str | None = option(
        ValueType("NAME", _parse_encoding),
        "Default: UTF-8, UTF-16 or Windows-1252, worked out from the file.",
    )
    ignore_case: bool = option(
        SWITCH, "Merge names that differ only in letter case.", default=False
    )

    @property
    def has_columns(self) -> bool:
        """Whether the options imply that the input's columns have meanings."""
        return bool(self.layout not in (None, "baskets") or self.named_columns or self.header)

    @property
    def named_columns(self) -> tuple[str, ...]:
        """All the columns that the user has named."""
        singles = [self.weight_column, self.quantity_column, self.time_column, self.customer_column]
        named = self.basket_column + self.item_column + self.exclude_column + self.text_column
        return (*named, *self.keep_column, *filter(None, singles))

    def check(self) -> None:
        if self.table is not None and self.query is not None:
            raise UsageError("--table and --query both say what to read; give one of them")
