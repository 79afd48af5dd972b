"""The readers' entry points, which turn any input into one dataset or one table.

This is the thesis's initialization step. A dataset has the horizontal layout, which the thesis
calls line space: a list of item ids for each basket.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mrtool.dataset.baskets import KEPT_COLUMN_PREFIX
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import MAX_BASKETS, Dataset
from mrtool.engine import Event, Runner
from mrtool.engine.storage.locations import is_postgres
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.options.read import DEFAULT_BINS, ReadOptions
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.case_variants import commonest_spellings, group_by_case, list_case_variants
from mrtool.readers.inputs import Data, PathLike, input_paths, read_input, source_name
from mrtool.readers.naming import drop_items, merge_descriptions, show_names
from mrtool.readers.omissions import Omission, describe_omissions
from mrtool.readers.reading import Piece, Reading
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
    known_items: list[str] | None = None,
    after: str | None = None,
) -> Dataset:
    """Read any input as baskets. The dataset's parts last as long as the runner's scratch.

    With `keep_ids`, and if the dataset has ids, its parts also give the column `basket`.
    With `keep_details`, it keeps each basket's time, customer, values and other columns.
    With `known_items`, a table's numbers fall into the intervals that those items name.
    With `after`, the input is added to the dataset at that path, and is read as that was.
    """
    request = ReadRequest.of(options, keeps_details=keep_details)
    source = source_name(data)
    if after:
        request, reading = _read_appended(after, data, request, runner)
        source = f"{after} and {source}"
    else:
        reading = read_input(data, request, runner)
    _require_rows(source, reading)
    dataset = _combine_pieces(source, reading, request, runner, known_items)
    dataset = _join_rows_by_id(source, dataset, reading, request, runner)

    case_groups = group_by_case(dataset.names)
    if case_groups is not None and request.ignore_case:
        spellings = commonest_spellings(case_groups, dataset.counts)
        respelt = replace(dataset, names=dataset.names.take(spellings[case_groups]))
        dataset = _concatenate([respelt], runner)  # which merges the items that now share a name
    case_variants = None
    if case_groups is not None and not request.ignore_case:
        case_variants = list_case_variants(dataset.names, case_groups, _MAX_CASE_VARIANT_EXAMPLES)
    if request.names is not None:
        from mrtool.readers.products import describe_by_table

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
    table = join_tables(_find_tables(reading.pieces), runner)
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


def _find_tables(pieces: Iterable[Piece]) -> list["Table"]:
    """Return the pieces that are tables, and the tables that any datasets were made from."""
    tables = (piece.table if isinstance(piece, Dataset) else piece for piece in pieces)
    return [table for table in tables if table]


def _combine_pieces(
    source: str,
    reading: Reading,
    request: ReadRequest,
    runner: Runner,
    known_items: list[str] | None,
) -> Dataset:
    """Return the pieces as one dataset. Tables are joined first, so that they share cut points."""
    pieces = reading.pieces
    tables = _find_tables(pieces)
    first = pieces[0]
    # The names of plain baskets may be equal once they are clean, and only a builder merges those.
    is_ready = len(pieces) == 1 and bool(reading.stored_datasets or first.plan.item_columns)
    if is_ready and isinstance(first, Dataset) and not (tables and known_items):
        return first
    if len(tables) == len(pieces):
        from mrtool.dataset.table import join_tables
        from mrtool.readers.tables.items import table_to_baskets

        bins = request.bins or first.plan.bins or DEFAULT_BINS
        return table_to_baskets(join_tables(tables, runner), bins, runner, known_items)

    datasets = [piece for piece in pieces if isinstance(piece, Dataset)]
    layouts = {dataset.plan.layout for dataset in datasets if dataset.baskets}
    if tables or ("long" in layouts and len(layouts) > 1):
        names = " and ".join(sorted({piece.plan.layout for piece in pieces}))
        raise InputError(
            f"{source}: the layouts {names} cannot be mixed; read them in separate runs"
        )
    return _concatenate(datasets, runner)


def _concatenate(datasets: list[Dataset], runner: Runner) -> Dataset:
    """Return the datasets end to end. The result has ids only if all of them do."""
    builder = DatasetBuilder(runner)
    plan = datasets[0].plan
    for dataset in datasets:
        builder.add(dataset)
        varying = set(dataset.plan.other_columns).difference(dataset.plan.kept_columns)
        plan = plan.without_varying([KEPT_COLUMN_PREFIX + name for name in varying])
        if not dataset.has_ids:
            plan = replace(plan, id_columns=())
    descriptions = merge_descriptions(dataset.descriptions for dataset in datasets)
    return replace(builder.build(), plan=plan, table=datasets[0].table, descriptions=descriptions)


def _join_rows_by_id(
    source: str, dataset: Dataset, reading: Reading, request: ReadRequest, runner: Runner
) -> Dataset:
    """Join the rows of a one-hot table, or the orders of several pieces, that share an id.

    If sniffing took each row for a basket because the sampled ids were distinct, check here that
    all ids are, and ask the user if they are not.
    """
    layout = dataset.plan.layout
    is_stored = reading.stored_datasets == len(reading.pieces) == 1
    should_join = (layout == "long" and len(reading.pieces) > 1) or (
        layout == "onehot" and bool(request.basket_column)
    )
    should_check = reading.choices_if_ids_repeat and not dataset.has_distinct_ids
    if is_stored or not dataset.has_ids or not (should_join or should_check):
        return dataset
    from mrtool.readers.group_orders import join_order_lines

    details = dataset.detail_names if should_join and request.keeps_details else ()
    parts = dataset.with_details(*details).parts
    joined = join_order_lines(parts, dataset.names, runner, ids_ascend=False)
    if should_join:
        plan = dataset.plan.without_varying(joined.varying)
        return replace(joined.dataset, plan=plan, descriptions=dataset.descriptions)
    if joined.dataset.baskets < dataset.baskets:
        cause = f"{source} has several rows with the same {' and '.join(dataset.plan.id_columns)}"
        raise AmbiguousInputError(cause, reading.choices_if_ids_repeat or {})
    runner.discard(part.data for part in joined.dataset.parts)
    return dataset
