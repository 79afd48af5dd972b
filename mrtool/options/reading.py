"""How to read the input, where the user has said."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypedDict

from mrtool.errors import UsageError
from mrtool.options.values import require_at_least

DELIMITER_NAMES = {"\t": "tab", " ": "space", ",": "comma", ";": "semicolon", "|": "pipe"}
LAYOUTS = ("baskets", "long", "table", "onehot")
DEFAULT_BINS = 4
_MOST_BINS = 10_000
_MARKS = ("point", "comma")
_SPELLINGS = {name: character for character, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}

Columns: TypeAlias = str | int | Sequence[str | int] | None
"""Each is a name, or a position from 1."""


class Reading(TypedDict, total=False):
    """The keywords of `ReadOptions.from_options`, for the functions that pass them on."""

    layout: str | None
    basket_column: Columns
    item_column: Columns
    exclude_column: Columns
    text_column: Columns
    bins: int | None
    header: bool | None
    sheet: str | int | None
    delimiter: str | None
    item_separator: str | None
    decimal: str | None
    missing_id: str | None
    ids_per_file: bool | None
    encoding: str | None
    ignore_case: bool


@dataclass(frozen=True)
class ReadOptions:
    """None means that it is worked out from the input."""

    layout: str | None = None
    basket_column: tuple[str, ...] = ()
    item_column: tuple[str, ...] = ()
    exclude_column: tuple[str, ...] = ()
    text_column: tuple[str, ...] = ()
    bins: int | None = None
    header: bool | None = None
    sheet: str | None = None
    delimiter: str | None = None
    item_separator: str | None = None
    """Empty if cells are not to be split."""
    decimal: str | None = None
    missing_id: str | None = None
    ids_per_file: bool | None = None
    encoding: str | None = None
    ignore_case: bool = False
    label: str | None = None
    """A table's column of classes, which is never numeric or an id. Empty for the last one."""
    number_column: tuple[str, ...] = ()
    """A table's columns that have to be numeric."""

    @classmethod
    def from_options(
        cls,
        *,
        layout: str | None = None,
        basket_column: Columns = None,
        item_column: Columns = None,
        exclude_column: Columns = None,
        text_column: Columns = None,
        bins: int | None = None,
        header: bool | None = None,
        sheet: str | int | None = None,
        delimiter: str | None = None,
        item_separator: str | None = None,
        decimal: str | None = None,
        missing_id: str | None = None,
        ids_per_file: bool | None = None,
        encoding: str | None = None,
        ignore_case: bool = False,
    ) -> "ReadOptions":
        """Check the options, and bring each to one spelling."""
        require_at_least(bins, 2, "--bins")
        if bins is not None and bins > _MOST_BINS:
            raise UsageError(f"--bins can be {_MOST_BINS:,} at most, not {bins:,}")
        is_whole = item_separator is not None and item_separator.lower() == "none"
        return cls(
            _one_of(layout and layout.replace("-", ""), LAYOUTS, "--layout"),
            _listed(basket_column),
            _listed(item_column),
            _listed(exclude_column),
            _listed(text_column),
            bins,
            header,
            None if sheet is None else str(sheet),
            _separator(delimiter, "--delimiter"),
            "" if is_whole else _separator(item_separator, "--item-separator"),
            _one_of({".": "point", ",": "comma"}.get(decimal or "", decimal), _MARKS, "--decimal"),
            _one_of(missing_id, ("skip", "above", "keep"), "--missing-id"),
            ids_per_file,
            _codec(encoding),
            ignore_case,
        )

    @property
    def has_columns(self) -> bool:
        """Whether the user has said that columns mean something."""
        return bool(self.layout not in (None, "baskets") or self.named_columns or self.header)

    @property
    def named_columns(self) -> tuple[str, ...]:
        return self.basket_column + self.item_column + self.exclude_column + self.text_column


def _one_of(value: str | None, choices: tuple[str, ...], option: str) -> str | None:
    if value is not None and value.lower() not in choices:
        raise UsageError(f"{option} {value} is not known; choose from {', '.join(choices)}")
    return value and value.lower()


def _listed(columns: Columns) -> tuple[str, ...]:
    if columns is None:
        return ()
    return tuple(map(str, [columns] if isinstance(columns, str | int) else columns))


def _separator(given: str | None, option: str) -> str | None:
    if given is None:
        return None
    mark = _SPELLINGS.get(given.lower(), given)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise UsageError(
            f"{option} {mark!r} cannot separate items; "
            f"give one ASCII character, or one of {', '.join(DELIMITER_NAMES.values())}"
        )
    return mark


def _codec(encoding: str | None) -> str | None:
    if encoding is None:
        return None
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, UnicodeError):
        raise UsageError(
            f"--encoding {encoding} is not known; try utf-8, utf-16 or windows-1252"
        ) from None
