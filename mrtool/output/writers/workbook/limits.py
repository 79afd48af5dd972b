"""How much a sheet holds. More is refused, and never cut short."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from mrtool.errors import LimitError
from mrtool.mining.query.result_limit import ResultLimit, TooManyResultsError
from mrtool.options.query import QueryOptions

MAX_ROWS = 1_048_575
"""Excel's limit, less the header."""
MAX_COLUMNS = 16_384
FEWER_RESULTS = "keep the best with --top 100000"


def check_rows(rows: int, noun: str, remedy: str | None = None) -> None:
    """Refuse more rows than a sheet holds. The `remedy` says how to get fewer."""
    if rows > MAX_ROWS:
        raise _too_many(MAX_ROWS, noun, remedy)


def check_columns(columns: int) -> None:
    """Refuse more columns than a sheet holds."""
    if columns > MAX_COLUMNS:
        raise _too_many(MAX_COLUMNS, "columns", None)


def limit_to_sheet(query: QueryOptions) -> QueryOptions:
    """Return a query that stops once it has too many results, before it has sorted them."""
    return replace(query, max_results=MAX_ROWS) if _may_overflow(query) else query


@contextmanager
def explain_sheet_limit(query: QueryOptions) -> Iterator[None]:
    """Blame the sheet, and not --max-results, if a run stops at the limit of `limit_to_sheet`."""
    try:
        yield
    except TooManyResultsError:
        if not _may_overflow(query):
            raise
        raise _too_many(MAX_ROWS, ResultLimit.from_query(query).noun, FEWER_RESULTS) from None


def _may_overflow(query: QueryOptions) -> bool:
    return query.max_results > MAX_ROWS and (not query.top or query.top > MAX_ROWS)


def _too_many(maximum: int, noun: str, remedy: str | None) -> LimitError:
    remedies = ", or ".join(filter(None, [remedy, "write a .csv file"]))
    return LimitError(
        f"there are more than {maximum:,} {noun}, which is all that a sheet holds; {remedies}"
    )
