"""Setting aside an inherited delimiter, or lack of a header, where a later file contradicts it.

A dataset or a model remembers such options from its first input, but the next file may come from
another program. An option that the user gives now is never set aside.
"""

import re
from dataclasses import replace

from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.values import is_absent
from mrtool.readers.request import ReadRequest
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.headers import HEADER_SEARCH_ROWS, HeaderCandidate

_NAME = re.compile(r"[^\W\d]\D*(?:\d+\D*)?")  # at most one number, unlike `May 3, 2024`
_MIN_ROWS_PER_VALUE = 4  # in such a column, a value that never comes again is remarkable
_MIN_REPETITIVE_COLUMNS = 2


def suited_to_text(request: ReadRequest, text: str) -> ReadRequest:
    """Return the request without an inherited delimiter under which a text lacks its columns."""
    if "delimiter" not in request.inherited or not request.delimiter:
        return request
    rows = [row.cells for row in grid.read_rows(text, request.delimiter)[:HEADER_SEARCH_ROWS]]
    if request.header is False or has_numbered_columns(request):
        has_columns = any(len(row) >= len(_earlier_columns(request)) for row in rows)
    else:
        has_columns = any(_names_columns(row, request) for row in rows)
    return request if has_columns else replace(request, delimiter=None)


def has_numbered_columns(request: ReadRequest) -> bool:
    """Tell whether an earlier input had no header, so that columns go by their positions."""
    columns = _earlier_columns(request)
    return bool(columns) and all(re.fullmatch(r"column\d+", name) for name in columns)


def _earlier_columns(request: ReadRequest) -> list[str]:
    plan = request.earlier or ReadPlan()
    return [*plan.item_columns, *plan.unread_columns]


def numbered_header(header: HeaderCandidate, request: ReadRequest) -> HeaderCandidate | None:
    """Return a row under the names `column1`, `column2` and so on, if it is plainly a header."""
    if request.is_given("header"):
        is_header = request.header
    else:
        is_header = _names_columns(header.names, request) or _is_unlike_data(header, request)
    if is_header and not _names_columns(header.names, request):
        return header._replace(names=words.numbered("column", len(header.names)))
    return header if is_header else None


def _is_unlike_data(header: HeaderCandidate, request: ReadRequest) -> bool:
    """Tell whether a row has words where numbers or dates belong, or is above repeated values."""
    if not header.body or header.recurs():
        return False
    plan = request.earlier or ReadPlan()
    types = map(plan.type_of, words.numbered("column", len(header.names)))
    pairs = zip(header.names, types, strict=True)
    if ordered := [cell for cell, one in pairs if one.kind != Kind.TEXT and not one.has_words]:
        has_missing = any(
            is_absent(one) or one in (request.missing_values or ()) for one in ordered
        )
        return not has_missing and all(map(_NAME.fullmatch, ordered))
    columns = [grid.column(header.body, position) for position in range(len(header.names))]
    repetitive = sum(0 < _MIN_ROWS_PER_VALUE * len(set(cells)) <= len(cells) for cells in columns)
    return repetitive >= _MIN_REPETITIVE_COLUMNS


def _names_columns(row: list[str], request: ReadRequest) -> bool:
    names = set(map(words.simplify, row))
    if not request.item_column and (earlier := _earlier_columns(request)):  # a model needs none
        return not names.isdisjoint(map(words.simplify, earlier))
    return names.issuperset(map(words.simplify, request.item_column))
