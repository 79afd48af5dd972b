"""The text formats. All that sets CSV, TSV, JSON Lines, JSON and FIMI apart is stated here.

A writer says which columns it has. A format answers with the header, with the literal text that
surrounds the fields of a line, and with the spelling of each kind of value:

>>> columns = [OutputColumn("items", ValueKind.ITEM_LIST), OutputColumn("count", ValueKind.NUMBER)]
>>> TEXT_FORMATS["jsonl"].literals(columns)
['{"items":[', '],"count":', '}\\n']
>>> TEXT_FORMATS["csv"].literals(columns)
['"[', ']",', '\\n']
>>> TEXT_FORMATS["csv"].spell_item("tea")
'""tea""'

To add a format, give it an entry in `TEXT_FORMATS`, and add its name to `TEXT_FORMAT_NAMES` in
`mrtool.options.output`. Another syntax needs a subclass of `TextFormat`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import orjson
import pyarrow as pa

from mrtool.escape import visible

PLAIN_ID = r"\w[\w .:/#+-]*"
"""An id of this shape is written as it is, between the format's `id_quote`s."""

_STARTS_LIKE_FORMULA = re.compile(r'\s*(?:[="@]|[-+](?!\d*\.?\d*$))|\[')
_FIMI_SYNTAX = re.compile(r'[\s()\[\]{}"]|^==>$')


class ValueKind(Enum):
    """What a column holds, which decides the brackets around its field."""

    NUMBER = auto()
    TEXT = auto()
    """An id, a label or a sentence."""
    ITEM = auto()
    ITEM_LIST = auto()
    NUMBER_LIST = auto()
    NUMBER_GROUP = auto()
    """A number for each of the column's `members`. Each number is a field of its own."""


class OutputColumn(NamedTuple):
    """A column of a text file."""

    name: str
    kind: ValueKind
    members: tuple[str, ...] = ()
    member_prefix: str = ""
    """In a format that cannot nest, each member is a column whose name starts with this."""


def value_kind(kind: pa.DataType) -> ValueKind:
    """Return what a column of an Arrow type holds. A list is one of items."""
    if pa.types.is_list(kind):
        return ValueKind.ITEM_LIST
    return ValueKind.TEXT if pa.types.is_string(kind) else ValueKind.NUMBER


def json_string(text: str) -> str:
    """Return text as a JSON string that holds no control code."""
    return visible(orjson.dumps(text).decode())


def frame_texts(
    texts: Iterator[bytes | memoryview], header: str = "", row_separator: str = "", footer: str = ""
) -> Iterator[bytes | memoryview]:
    """Yield texts between a header and a footer, without the separator that starts the first."""
    first = next(texts, b"")  # before the header, so that a run that fails early writes nothing
    yield header.encode()
    yield first[len(row_separator.encode()) :]
    yield from texts
    if footer:
        yield footer.encode()


class TextFormat(ABC):
    """The syntax of a file that has a line for each row."""

    null = ""
    infinity = "inf"
    id_quote = ""
    item_separator = ","
    number_separator = ","
    row_separator = ""
    """The first literal starts with this, and `frame` takes it off the first row of the file."""
    footer = ""

    def header(self, columns: Sequence[OutputColumn]) -> str:
        """Return the text that comes before the first row."""
        return ""

    @abstractmethod
    def literals(self, columns: Sequence[OutputColumn]) -> list[str]:
        """Return the text before each field of a line, and the text after the last."""

    @abstractmethod
    def spell_text(self, text: str) -> str:
        """Return the field for a user's text, such as a label or a row's id."""

    def spell_item(self, name: str) -> str:
        """Return an item's name as it stands in an ITEM or ITEM_LIST field."""
        return self.spell_text(name)

    def spell_basket_id(self, text: str) -> str:
        """Return the field for a basket's id."""
        return self.spell_text(text)

    def spell_rows(self, columns: Sequence[OutputColumn], rows: Iterable[Iterable[object]]) -> str:
        """Return lines for a small table of strings, numbers, lists of items and None."""
        template = "%s".join(literal.replace("%", "%%") for literal in self.literals(columns))
        return "".join(template % tuple(map(self._spell_value, row)) for row in rows)

    def frame(
        self, columns: Sequence[OutputColumn], texts: Iterator[bytes | memoryview]
    ) -> Iterator[bytes | memoryview]:
        """Yield a whole file: the header, the texts of batches of lines, and any footer."""
        return frame_texts(texts, self.header(columns), self.row_separator, self.footer)

    def _spell_value(self, value: object) -> str:
        if isinstance(value, str):
            return self.spell_text(value)
        if isinstance(value, list):
            return self.item_separator.join(map(self.spell_item, value))
        return self.null if value is None else str(value)


class DelimitedFormat(TextFormat):
    """CSV and its relatives have a header, and hold lists of items as JSON within a cell.

    `delimiter` must not be a character that a number or a `PLAIN_ID` may hold. Without
    `quotes_cells` it must be a control code, such as a tab, since those are always escaped.
    """

    number_separator = " "

    def __init__(self, delimiter: str, *, quotes_cells: bool) -> None:
        self._delimiter = delimiter
        self._quotes_cells = quotes_cells
        self._list_brackets = ['"[', ']"'] if quotes_cells else ["[", "]"]

    def header(self, columns: Sequence[OutputColumn]) -> str:
        names = []
        for column in columns:
            if column.kind is ValueKind.NUMBER_GROUP:
                names += [column.member_prefix + member for member in column.members]
            else:
                names.append(column.name)
        return self._delimiter.join(map(self.spell_text, names)) + "\n"

    def literals(self, columns: Sequence[OutputColumn]) -> list[str]:
        cells = map(self._cell_literals, columns)
        return _line_literals(cells, start="", delimiter=self._delimiter, end="\n")

    def spell_text(self, text: str) -> str:
        """Text that could start a formula, or that holds a control code, is a JSON list of one."""
        if _STARTS_LIKE_FORMULA.match(text) or visible(text) != text:
            text = f"[{json_string(text)}]"
        if self._quotes_cells and (self._delimiter in text or '"' in text):
            escaped = text.replace('"', '""')
            return f'"{escaped}"'
        return text

    def spell_item(self, name: str) -> str:
        text = json_string(name)
        return text.replace('"', '""') if self._quotes_cells else text

    def spell_basket_id(self, text: str) -> str:
        """An id that is not plain could start a formula, so it is a list of one, as an item is."""
        if re.fullmatch(PLAIN_ID, text):  # to Python, unlike Arrow, a letter need not be ASCII
            return text
        opening, closing = self._list_brackets
        return opening + self.spell_item(text) + closing

    def _cell_literals(self, column: OutputColumn) -> list[str]:
        if column.kind in (ValueKind.ITEM, ValueKind.ITEM_LIST):
            return self._list_brackets
        if column.kind is ValueKind.NUMBER_GROUP:
            return ["", *(self._delimiter for _ in column.members[1:]), ""]
        return ["", ""]


class JsonText(TextFormat):
    """Each row is an object on a line of its own. With `is_array`, the rows make one JSON array."""

    null = "null"
    infinity = '"inf"'
    id_quote = '"'

    def __init__(self, *, is_array: bool) -> None:
        self._is_array = is_array
        if is_array:
            self.row_separator = ","
            self.footer = "\n]\n"

    def header(self, columns: Sequence[OutputColumn]) -> str:
        return "[" if self._is_array else ""

    def literals(self, columns: Sequence[OutputColumn]) -> list[str]:
        cells = map(self._cell_literals, columns)
        if self._is_array:
            return _line_literals(cells, start=self.row_separator + "\n{", delimiter=",", end="}")
        return _line_literals(cells, start="{", delimiter=",", end="}\n")

    def spell_text(self, text: str) -> str:
        return json_string(text)

    def _cell_literals(self, column: OutputColumn) -> list[str]:
        key = json_string(column.name) + ":"
        if column.kind in (ValueKind.ITEM_LIST, ValueKind.NUMBER_LIST):
            return [key + "[", "]"]
        if column.kind is ValueKind.NUMBER_GROUP:
            members = ([json_string(member) + ":", ""] for member in column.members)
            return _line_literals(members, start=key + "{", delimiter=",", end="}")
        return [key, ""]


class FimiText(TextFormat):
    """A line is `a b (count)` or `a b ==> c (count, confidence)`. It suits only mining results."""

    item_separator = " "

    def literals(self, columns: Sequence[OutputColumn]) -> list[str]:
        sides = [column for column in columns if column.kind is ValueKind.ITEM_LIST]
        numbers = columns[len(sides) :]
        return ["", *(" ==> " for _ in sides[1:]), " (", *(", " for _ in numbers[1:]), ")\n"]

    def spell_text(self, text: str) -> str:
        """Text is in quotes only if it could be taken for the format's own syntax."""
        if _FIMI_SYNTAX.search(text) or not text.isprintable():
            return json_string(text)
        return text


TEXT_FORMATS: dict[str, TextFormat] = {
    "csv": DelimitedFormat(",", quotes_cells=True),
    "tsv": DelimitedFormat("\t", quotes_cells=False),
    "jsonl": JsonText(is_array=False),
    "json": JsonText(is_array=True),
}
"""The formats in which any rows can be written, by the names that --format takes."""

FIMI = FimiText()


def _line_literals(cells: Iterable[list[str]], start: str, delimiter: str, end: str) -> list[str]:
    """Join the literals of each cell into those of a line.

    >>> _line_literals([["[", "]"], ["", ""]], start="<", delimiter=";", end=">")
    ['<[', '];', '>']
    """
    literals = [start]
    for position, (opening, *others) in enumerate(cells):
        if position > 0:
            literals[-1] += delimiter
        literals[-1] += opening
        literals += others
    literals[-1] += end
    return literals
