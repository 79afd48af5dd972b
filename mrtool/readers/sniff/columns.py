"""Matching the columns of several sources by name, and choosing their roles."""

from dataclasses import replace
from typing import NamedTuple

from mrtool.dataset.plan import ReadPlan
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource, distinct_names
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.choose import choose_roles
from mrtool.readers.sniff.roles import Guess, join_names
from mrtool.readers.sniff.sample import ColumnSample

_NAMES_IN_MESSAGE = 3


class SniffedColumns(NamedTuple):
    """Sources whose columns are spelt alike, a sample of them, and the plan that it suggests."""

    sources: list[RowSource]
    sample: ColumnSample
    guess: Guess


def plan_columns(
    sources: list[RowSource], request: ReadRequest, files: FileSystem
) -> SniffedColumns:
    """Spell all columns as the first source or an earlier input does, and choose their roles."""
    has_unnamed_index = not sources[0].columns[0]
    earlier = request.earlier or ReadPlan()
    known = [*earlier.id_columns, *earlier.item_columns, *earlier.other_columns]
    first = _respell(sources[0], known)
    sources = [first, *(_respell(source, list(first.columns)) for source in sources[1:])]
    index = first.columns[0] if has_unnamed_index else None
    sample = ColumnSample(sources, _sample_rows(sources, files), request, index)
    guess = choose_roles(sample)
    for source in sources[1:]:
        _require_columns(source, first, guess.plan)
    return SniffedColumns(sources, sample, guess)


def _respell(source: RowSource, known: list[str]) -> RowSource:
    """Make a source's names distinct, and respell those such as `Order ID` as `order_id`."""
    names = distinct_names(source.columns)
    unmatched = set(known).difference(names)
    spellings = {words.simplify(name): name for name in known if name in unmatched}
    exact = set(known)
    respelt = (
        name if name in exact else spellings.pop(words.simplify(name), name) for name in names
    )
    return replace(source, columns=tuple(respelt))


def _sample_rows(sources: list[RowSource], files: FileSystem) -> list[list[str]]:
    """Return the first rows of the sources that have the first one's columns, without a total."""
    rows: list[list[str]] = []
    width = len(sources[0].columns)
    for source in sources:
        if source.columns == sources[0].columns and len(rows) < grid.MAX_SAMPLE_ROWS:
            own = source.sample(files)[: grid.MAX_SAMPLE_ROWS - len(rows)]
            if constants := [source.constants.get(name, "") for name in sources[0].constants]:
                own = [[*row, *[""] * width][:width] + constants for row in own]
            rows += own
    if len(rows) > 1 and grid.is_total_row(rows[-1], above=rows[:-1]):
        rows.pop()
    return rows


def _require_columns(source: RowSource, first: RowSource, plan: ReadPlan) -> None:
    """Raise an error if a source lacks a column that is needed, or is a table with an extra one."""
    needed = [*plan.id_columns, *filter(None, [plan.weight_column])]
    if not plan.is_ragged:
        needed += plan.item_columns
    own_names = {*source.columns, *source.constants}
    unmatched = [name for name in needed if name not in own_names]
    if plan.layout in ("table", "onehot"):
        unmatched += sorted(own_names.difference(first.columns, first.constants))
    if unmatched:
        raise InputError(
            f"{source.name} and {first.name} do not both have the column "
            f"{join_names(unmatched, _NAMES_IN_MESSAGE)}; "
            "give them the same columns, or read them in separate runs"
        )
