"""Setting aside an inherited encoding, delimiter or header where a later file contradicts it.

A dataset or a model remembers such options from its first input, but the next file may come from
another program. An option that the user gives now is never set aside.
"""

import codecs
import re
from collections.abc import Iterable
from dataclasses import replace

from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.values import is_absent
from mrtool.engine import Runner
from mrtool.readers.encoding import is_utf16_or_binary
from mrtool.readers.request import ReadRequest
from mrtool.readers.sniff import grid, words
from mrtool.readers.sources import TextSample, examine

_TOP_ROWS = 20  # a title may stand above the header
_MIN_ROWS_PER_VALUE = 4  # in such a column, a value that never comes again is remarkable
_MIN_REPETITIVE_COLUMNS = 2


def examine_file(name: str, request: ReadRequest, runner: Runner) -> TextSample:
    """Return a sample of a file, whose format and encoding need not be those of an earlier one."""
    if "delimiter" in request.inherited:  # which does not say that this file is delimited text
        request = replace(request, delimiter=None)
    sample = examine(name, request, runner)
    source = sample.source
    if not (sample.text and request.encoding and "encoding" in request.inherited):
        return sample
    with runner.files.open(source.path) as file:
        if _suits_encoding(request.encoding, source.chunks(file)):
            return sample
    sample = examine(source.path, replace(request, encoding=None), runner)
    return sample._replace(source=replace(sample.source, name=source.name))


def _suits_encoding(encoding: str, chunks: Iterable[bytes]) -> bool:
    """Tell whether a file may be in an earlier one's encoding, and is not plainly in another.

    >>> [_suits_encoding("cp1251", ["чай".encode(actual)]) for actual in ("cp1251", "utf-8")]
    [True, False]
    """
    if encoding.startswith("utf-8"):  # which is tried first anyway
        return False
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    for chunk in chunks:
        if is_utf16_or_binary(chunk):
            return is_wide
        if is_wide:
            return False
        if not chunk.isascii():
            try:
                codecs.getincrementaldecoder("utf-8")().decode(chunk)
            except UnicodeDecodeError:
                return True
            return False
    return True


def suited_to_text(request: ReadRequest, text: str) -> ReadRequest:
    """Return the request without an inherited delimiter under which a text lacks its columns.

    If the earlier input had no header, this one is taken to have none, until `starts_with_header`
    is asked.
    """
    if has_numbered_columns(request) and not request.is_given("header"):
        request = replace(request, header=False, inherited=request.inherited | {"header"})
    if "delimiter" not in request.inherited or not request.delimiter:
        return request
    rows = [row.cells for row in grid.read_rows(text, request.delimiter)[:_TOP_ROWS]]
    wanted = set(map(words.simplify, request.item_column))
    if request.header is False:
        has_columns = any(len(row) >= len(wanted) for row in rows)
    else:
        has_columns = any(wanted.issubset(map(words.simplify, row)) for row in rows)
    return request if has_columns else replace(request, delimiter=None)


def has_numbered_columns(request: ReadRequest) -> bool:
    """Tell whether an earlier input had no header, so that columns go by their positions."""
    columns = request.earlier.item_columns if request.earlier else ()
    return bool(columns) and all(re.fullmatch(r"column\d+", name) for name in columns)


def numbered_names(header: list[str], request: ReadRequest) -> list[str]:
    """Return the names for a header's columns, where an earlier input had only numbered ones."""
    if _names_columns(header, request):
        return header
    return [f"column{number}" for number in range(1, len(header) + 1)]


def starts_with_header(first: list[str], body: grid.Rows, request: ReadRequest) -> bool:
    """Tell whether a first row is plainly a header, although an earlier input had none.

    It is if it has the numbered names. Otherwise none of its cells may come again, and it must have
    words wherever numbers or dates belong, or else stand above columns that repeat a few values.
    """
    if _names_columns(first, request):
        return True
    columns = [grid.column(body, position) for position in range(len(first))]
    if not body or any(cell in cells for cell, cells in zip(first, columns, strict=True)):
        return False
    plan = request.earlier or ReadPlan()
    types = (plan.type_of(f"column{number}") for number in range(1, len(first) + 1))
    ordered = [
        cell
        for cell, one in zip(first, types, strict=True)
        if one.kind != Kind.TEXT and not one.has_words
    ]
    if ordered:
        return all(cell[:1].isalpha() and not _may_be_value(cell, request) for cell in ordered)
    repetitive = sum(0 < _MIN_ROWS_PER_VALUE * len(set(cells)) <= len(cells) for cells in columns)
    return repetitive >= _MIN_REPETITIVE_COLUMNS


def _names_columns(row: list[str], request: ReadRequest) -> bool:
    return set(map(words.simplify, row)).issuperset(request.item_column)


def _may_be_value(cell: str, request: ReadRequest) -> bool:
    """Tell whether a word means a missing cell, or has a day or a year as `May 3, 2024` does."""
    is_missing = is_absent(cell) or cell in (request.missing_values or ())
    return is_missing or len(re.findall(r"\d+", cell)) > 1
