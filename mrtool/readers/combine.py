"""Making one dataset of the pieces of several inputs, such as stored datasets and new files."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from mrtool.dataset.baskets import KEPT_COLUMN_PREFIX
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.options.read import DEFAULT_BINS
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.naming.shown import merge_descriptions
from mrtool.readers.reading import Piece, Reading
from mrtool.readers.request import ReadRequest

if TYPE_CHECKING:
    from mrtool.dataset.table import Table


def find_tables(pieces: Iterable[Piece]) -> list["Table"]:
    """Return the pieces that are tables, and the tables that any datasets were made from."""
    tables = (piece.table if isinstance(piece, Dataset) else piece for piece in pieces)
    return [table for table in tables if table]


def combine_pieces(
    source: str,
    reading: Reading,
    request: ReadRequest,
    runner: Runner,
    known_items: list[str] | None,
) -> Dataset:
    """Return the pieces as one dataset. Tables are joined first, so that they share cut points."""
    pieces = reading.pieces
    tables = find_tables(pieces)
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
    return concatenate(datasets, runner)


def concatenate(datasets: list[Dataset], runner: Runner) -> Dataset:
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


def join_rows_by_id(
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
    from mrtool.readers.orders.group import join_order_lines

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
