"""How to read the input, where the user has said."""

import codecs
from dataclasses import dataclass
from typing import TypedDict

from mrtool.errors import UsageError

DELIMITER_NAMES = {"\t": "tab", " ": "space", ",": "comma", ";": "semicolon", "|": "pipe"}
_SPELLINGS = {name: character for character, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}


class Reading(TypedDict, total=False):
    """The keywords of `ReadOptions.from_options`, for the functions that pass them on."""

    layout: str | None
    delimiter: str | None
    encoding: str | None
    ignore_case: bool


@dataclass(frozen=True)
class ReadOptions:
    """None means that it is worked out from the input."""

    layout: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    ignore_case: bool = False

    @classmethod
    def from_options(
        cls,
        *,
        layout: str | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        ignore_case: bool = False,
    ) -> "ReadOptions":
        """Check the options, and bring each to one spelling."""
        if layout is not None and layout.lower() != "baskets":
            raise UsageError(f"--layout {layout} cannot be read; this version reads only baskets")
        if delimiter is not None:
            delimiter = _SPELLINGS.get(delimiter.lower(), delimiter)
            if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
                raise UsageError(
                    f"--delimiter {delimiter!r} cannot separate items; "
                    f"give one ASCII character, or one of {', '.join(DELIMITER_NAMES.values())}"
                )
        if encoding is not None:
            try:
                "".encode(encoding)
                encoding = codecs.lookup(encoding).name
            except (LookupError, UnicodeError):
                raise UsageError(
                    f"--encoding {encoding} is not known; try utf-8, utf-16 or windows-1252"
                ) from None
        return cls(layout and layout.lower(), delimiter, encoding, ignore_case)
