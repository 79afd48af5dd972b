"""The readers' entry points, which turn any input into one dataset or one table.

This is the thesis's initialization step. A dataset has the horizontal layout, which the thesis
calls line space: a list of item ids for each basket.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.transactions import MAX_BASKETS, Dataset
from mrtool.engine import Event, Runner
from mrtool.errors import InputError, LimitError
from mrtool.options.read import DEFAULT_BINS, ReadOptions
from mrtool.readers.ambiguity import AS_ORDER_LINES, AmbiguousInputError
from mrtool.readers.append import read_appended
from mrtool.readers.inputs import (
    Data,
    InputPieces,
    PathLike,
    empty_input_error,
    input_paths,
    read_input,
    source_name,
)
from mrtool.readers.item_names import commonest_spellings, group_by_case, list_case_variants
from mrtool.readers.sources import ID_MARK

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
_MAX_ORDERS_ALL_OF_ONE_ITEM = 5  # more orders than this, none with two items, suggest a table


@dataclass(frozen=True)
class InputRead(Event):
    """The input has been read. `forms` says how, in phrases such as `comma-separated`."""

    source: str
    layout: str
    forms: list[str]
    baskets: int
    items: int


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
    known_items: list[str] | None = None,
    after: str | None = None,
) -> Dataset:
    """Read any input as baskets. The dataset's parts last as long as the runner's scratch.

    With `keep_ids`, and if the dataset has ids, its parts also give the column `basket`.
    With `known_items`, a table's numbers fall into the intervals that those items name.
    With `after`, the input is added to the dataset at that path.
    """
    if after:
        input_pieces = read_appended(after, data, options, runner)
    else:
        input_pieces = read_input(data, options, runner)
    dataset = _combine_pieces(input_pieces, options, runner, known_items)
    dataset = _join_rows_by_id(dataset, input_pieces, options, runner)
    _require_rows(input_pieces.source, dataset.baskets)

    case_groups = group_by_case(dataset.names)
    if case_groups is not None and options.ignore_case:
        spellings = commonest_spellings(case_groups, dataset.counts)
        respelt = replace(dataset, names=dataset.names.take(spellings[case_groups]))
        dataset = _concatenate([respelt], runner)  # which merges the items that now share a name
    dataset = _hide_spmf_ids(dataset)

    runner.emit(
        InputRead(
            source=input_pieces.source,
            layout=dataset.plan.layout,
            forms=input_pieces.notes + _describe_bins(dataset, known_items),
            baskets=dataset.baskets,
            items=len(dataset.names),
        )
    )
    if case_groups is not None and not options.ignore_case:
        examples, count = list_case_variants(dataset.names, case_groups, _MAX_CASE_VARIANT_EXAMPLES)
        runner.emit(CaseVariantsFound(examples, count))
    return replace(dataset, parts=_show_ids(dataset.parts, keep_ids and dataset.has_ids))


def prepare_table(
    data: Data, options: ReadOptions, runner: Runner, *, keep_ids: bool = False
) -> "Table":
    """Read any input as a table. Its numbers are not discretized, and 0 and false are values."""
    from mrtool.dataset.table import join_tables

    input_pieces = read_input(data, replace(options, layout="table"), runner)
    tables = _find_tables(input_pieces)
    _require_rows(input_pieces.source, sum(table.rows for table in tables))
    table = join_tables(tables, runner)
    runner.emit(
        TableRead(
            source=input_pieces.source,
            layout="table",
            forms=input_pieces.notes,
            baskets=table.rows,
            items=sum(len(column.values or ()) for column in table.attributes.nominal),
            columns=len(table.attributes.columns),
        )
    )
    has_ids = bool(table.plan.id_columns)
    return replace(table, parts=_show_ids(table.parts, keep_ids and has_ids))


def _require_rows(source: str, rows: int) -> None:
    if not rows:
        raise empty_input_error(source)
    if rows > MAX_BASKETS:
        raise LimitError(f"{source} has over {MAX_BASKETS:,} baskets; mine a sample of it")


def _show_ids(parts: list[BasketPart], are_shown: bool) -> list[BasketPart]:
    return [replace(part, hides_basket_ids=not are_shown) for part in parts]


def _hide_spmf_ids(dataset: Dataset) -> Dataset:
    """Take the ids off the names that are shown, and keep the full names as the identities."""
    if ord(ID_MARK) not in dataset.names.data:
        return dataset
    shown = Names.from_iterable(name.partition(ID_MARK.encode())[0] for name in dataset.names)
    return replace(dataset, names=shown, identities=dataset.names)


def _describe_bins(dataset: Dataset, known_items: list[str] | None) -> list[str]:
    """Return a note on how a table's numeric columns were discretized, if it has any."""
    count = len(dataset.table.attributes.numeric) if dataset.table else 0
    if not count:
        return []
    columns = "column" if count == 1 else "columns"
    bins = f"{dataset.plan.bins} bins" if known_items is None else "the rules' intervals"
    return [f"{count} numeric {columns} in {bins}"]


def _find_tables(input_pieces: InputPieces) -> list["Table"]:
    """Return the pieces that are tables, and the tables that any datasets were made from."""
    tables = (piece.table if isinstance(piece, Dataset) else piece for piece in input_pieces.pieces)
    return [table for table in tables if table]


def _combine_pieces(
    input_pieces: InputPieces, options: ReadOptions, runner: Runner, known_items: list[str] | None
) -> Dataset:
    """Return the pieces as one dataset. Tables are joined first, so that they share cut points."""
    pieces = input_pieces.pieces
    tables = _find_tables(input_pieces)
    needs_other_intervals = bool(tables and known_items)
    is_ready = input_pieces.is_one_stored_dataset and not needs_other_intervals
    if is_ready and isinstance(pieces[0], Dataset):
        return pieces[0]
    if tables and len(tables) == len(pieces):
        from mrtool.dataset.table import join_tables
        from mrtool.dataset.table_items import table_to_baskets

        bins = options.bins or tables[0].plan.bins or DEFAULT_BINS
        return table_to_baskets(join_tables(tables, runner), bins, runner, known_items)

    datasets = [piece for piece in pieces if isinstance(piece, Dataset)]
    layouts = {dataset.plan.layout for dataset in datasets if dataset.baskets}
    mixes_order_lines = "long" in layouts and len(layouts) > 1
    if tables or mixes_order_lines:
        names = " and ".join(sorted({piece.plan.layout for piece in pieces}))
        raise InputError(
            f"{input_pieces.source}: the layouts {names} cannot be mixed; "
            "read them in separate runs"
        )
    return _concatenate(datasets, runner)


def _concatenate(datasets: list[Dataset], runner: Runner) -> Dataset:
    """Return the datasets end to end. The result has ids only if all of them do."""
    builder = DatasetBuilder(runner)
    for dataset in datasets:
        builder.add(dataset)
    if not datasets:
        return builder.build()
    layout = datasets[0].plan
    if not all(dataset.has_ids for dataset in datasets):
        layout = replace(layout, id_columns=())
    return replace(builder.build(), plan=layout, table=datasets[0].table)


def _join_rows_by_id(
    dataset: Dataset, input_pieces: InputPieces, options: ReadOptions, runner: Runner
) -> Dataset:
    """Join the rows that share an id, if they are meant to be joined.

    If sniffing took each row for a basket because the sampled ids were distinct, check here that
    all ids are, and ask the user if they are not.
    """
    if input_pieces.is_one_stored_dataset or not dataset.baskets or not dataset.has_ids:
        return dataset
    layout = dataset.plan.layout
    should_join = layout == "long" or (layout == "onehot" and bool(options.basket_column))
    if not should_join and not input_pieces.choices_if_ids_repeat:
        return dataset
    from mrtool.readers.group_orders import join_order_lines

    joined = join_order_lines(dataset.parts, dataset.names, runner, ids_ascend=False)
    grouped = replace(joined.dataset, plan=dataset.plan)
    ids = " and ".join(dataset.plan.id_columns)
    if not should_join:
        if grouped.baskets < dataset.baskets:
            cause = f"{input_pieces.source} has several rows with the same {ids}"
            raise AmbiguousInputError(cause, input_pieces.choices_if_ids_repeat or {})
        runner.discard(part.data for part in grouped.parts)
        return dataset

    if not input_pieces.stored_datasets:  # or else some of the files are a stored dataset's
        runner.discard(part.data for part in dataset.parts)
    may_be_table = not options.has_columns and bool(dataset.plan.other_columns)
    if may_be_table and max(grouped.lengths) == 1 and grouped.baskets > _MAX_ORDERS_ALL_OF_ONE_ITEM:
        choices = {"for a table": ["--layout", "table"]} | AS_ORDER_LINES
        raise AmbiguousInputError(
            f"{input_pieces.source} has only one item for each {ids}", choices
        )
    return grouped
