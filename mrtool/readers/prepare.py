"""The readers' entry points, which turn any input into one dataset or one table.

This is the thesis's initialization step. A dataset has the horizontal layout, which the thesis
calls line space: a list of item ids for each basket.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import MAX_BASKETS, Dataset
from mrtool.engine import Event, Runner
from mrtool.engine.storage.locations import is_postgres
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.options.read import ReadOptions
from mrtool.readers.combine import combine_pieces, concatenate, find_tables, join_rows_by_id
from mrtool.readers.inputs import Data, PathLike, input_paths, read_input, source_name
from mrtool.readers.naming.case_variants import (
    commonest_spellings,
    group_by_case,
    list_case_variants,
)
from mrtool.readers.naming.shown import drop_items, show_names
from mrtool.readers.omissions import Omission, describe_omissions
from mrtool.readers.reading import Reading
from mrtool.readers.request import ReadRequest

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

__all__ = [
    "CaseVariantsFound",
    "Data",
    "InputRead",
    "PathLike",
    "TableRead",
    "input_paths",
    "prepare",
    "prepare_table",
    "source_name",
]
_MAX_CASE_VARIANT_EXAMPLES = 5


@dataclass(frozen=True)
class InputRead(Event):
    """The input has been read. `forms` says how, in phrases such as `comma-separated`."""

    source: str
    layout: str
    forms: list[str]
    baskets: int
    items: int
    left_out: dict[str, int] = field(default_factory=dict, kw_only=True)
    """How many rows were left out, for each `Omission`."""
    dropped_items: list[str] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class TableRead(InputRead):
    """The input has been read as a table, with its numbers as they are. `baskets` are its rows."""

    columns: int


@dataclass(frozen=True)
class CaseVariantsFound(Event):
    """Some names differ only in letter case or in no-break spaces, and were kept apart."""

    examples: list[list[str]]
    groups: int


def prepare(
    data: Data,
    options: ReadOptions,
    runner: Runner,
    *,
    keep_ids: bool = False,
    keep_details: bool = False,
    keep_values: bool = False,
    known_items: list[str] | None = None,
    after: str | None = None,
) -> Dataset:
    """Read any input as baskets. The dataset's parts last as long as the runner's scratch.

    With `keep_ids`, and if the dataset has ids, its parts also give the column `basket`.
    With `keep_details`, it keeps each basket's time, customer, values and other columns.
    With `keep_values`, it keeps the values, and is not slowed or stopped by the other details.
    With `known_items`, a table's numbers fall into the intervals that those items name.
    With `after`, the input is added to the dataset at that path, and is read as that was.
    """
    request = ReadRequest.of(options, keeps_details=keep_details)
    if keep_values and not keep_details:
        request = replace(request, keeps_details=True, seeks_only_values=True)
    source = source_name(data)
    if after:
        request, reading = _read_appended(after, data, request, runner)
        source = f"{after} and {source}"
    else:
        reading = read_input(data, request, runner)
    _require_rows(source, reading)
    dataset = combine_pieces(source, reading, request, runner, known_items)
    dataset = join_rows_by_id(source, dataset, reading, request, runner)

    case_groups = group_by_case(dataset.names)
    if case_groups is not None and request.ignore_case:
        spellings = commonest_spellings(case_groups, dataset.counts)
        respelt = replace(dataset, names=dataset.names.take(spellings[case_groups]))
        dataset = concatenate([respelt], runner)  # which merges the items that now share a name
    case_variants = None
    if case_groups is not None and not request.ignore_case:
        case_variants = list_case_variants(dataset.names, case_groups, _MAX_CASE_VARIANT_EXAMPLES)
    if request.names is not None:
        from mrtool.readers.naming.products import describe_by_table

        dataset, note = describe_by_table(dataset, request, runner)
        reading.notes.append(note)
    dropped_items: list[str] = []
    # A stored table's items may have been made afresh, with those that it had dropped.
    if request.drop_item or (dataset.table and "drop_item" in dataset.plan.options):
        baskets = dataset.baskets
        dataset, dropped_items = drop_items(dataset, request, runner)
        reading.left_out[Omission.EMPTIED] += baskets - dataset.baskets
        _require_rows(source, replace(reading, pieces=[dataset]))
    dataset = show_names(dataset, known_items or ())

    runner.emit(
        InputRead(
            source=source,
            layout=dataset.plan.layout,
            forms=list(dict.fromkeys(reading.notes)) + _describe_bins(dataset, known_items),
            baskets=dataset.baskets,
            items=len(dataset.names),
            left_out=dict(+reading.left_out),
            dropped_items=dropped_items,
        )
    )
    if case_variants:
        runner.emit(CaseVariantsFound(*case_variants))
    return replace(dataset, parts=_show_ids(dataset.parts, keep_ids and dataset.has_ids))


def prepare_table(
    data: Data,
    options: ReadOptions,
    runner: Runner,
    *,
    label: str | None = None,
    earlier: ReadPlan | None = None,
    keep_ids: bool = False,
) -> "Table":
    """Read any input as a table. Its numbers are not discretized, and 0 and false are values.

    `label` is any column of classes, and empty for the last. With `earlier`, the input is read as
    that plan's was, and must have its columns.
    """
    from mrtool.dataset.table import join_tables

    request = ReadRequest.of(replace(options, layout="table"), label=label)
    if earlier:  # whose column of weights is used if it is there, but is not required
        request = replace(request.following(earlier), weight_column=options.weight_column)
    reading = read_input(data, request, runner)
    source = source_name(data)
    _require_rows(source, reading)
    table = join_tables(find_tables(reading.pieces), runner)
    runner.emit(
        TableRead(
            source=source,
            layout="table",
            forms=list(dict.fromkeys(reading.notes)),
            baskets=table.rows,
            items=sum(len(column.values or ()) for column in table.attributes.nominal),
            columns=len(table.attributes.columns),
            left_out=dict(+reading.left_out),
        )
    )
    return replace(table, parts=_show_ids(table.parts, keep_ids and bool(table.plan.id_columns)))


def _read_appended(
    path: str, data: Data, request: ReadRequest, runner: Runner
) -> tuple[ReadRequest, Reading]:
    """Read the dataset at a path, and then `data` in the same way. Return that way too."""
    if any(
        not is_postgres(new) and is_dataset(new, runner.files) for new in input_paths(data) or ()
    ):
        raise UsageError(
            "--append adds files; to join datasets, give them all to init with a new -o"
        )
    with runner.secondary_input("the dataset"):
        (old,) = read_input(path, ReadRequest(bins=request.bins), runner).pieces
    request = request.following(old.plan)
    reading = read_input(data, request, runner)
    _require_rows(source_name(data), reading)
    return request, replace(reading, pieces=[old, *reading.pieces], stored_datasets=1)


def _require_rows(source: str, reading: Reading) -> None:
    rows = sum(one.baskets if isinstance(one, Dataset) else one.rows for one in reading.pieces)
    if rows > MAX_BASKETS:
        raise LimitError(f"{source} has over {MAX_BASKETS:,} baskets; mine a sample of it")
    if rows:
        return
    if omitted := describe_omissions(reading.left_out):
        raise InputError(
            f"{source} has nothing left without its {' and '.join(omitted)}; "
            "check the data and the options"
        )
    raise InputError(f"{source} is empty; give input with at least one row of data")


def _show_ids(parts: list[BasketPart], are_shown: bool) -> list[BasketPart]:
    return [replace(part, hides_basket_ids=not are_shown) for part in parts]


def _describe_bins(dataset: Dataset, known_items: list[str] | None) -> list[str]:
    """Return a note on how a table's numeric columns were discretized, if it has any."""
    count = len(dataset.table.attributes.numeric) if dataset.table else 0
    if not count:
        return []
    columns = "column" if count == 1 else "columns"
    bins = f"{dataset.plan.bins} bins" if known_items is None else "the rules' intervals"
    return [f"{count} numeric {columns} in {bins}"]
