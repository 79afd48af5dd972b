"""The initialization step: any input to one dataset in line space."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.transactions import MOST_BASKETS, Dataset, LinePart
from mrtool.engine import Event, Runner
from mrtool.errors import InputError, LimitError
from mrtool.options.reading import DEFAULT_BINS, ReadOptions
from mrtool.readers import item_names
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.append import read_after
from mrtool.readers.inputs import Data, Input, PathLike, input_paths, read_input, source_name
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
_LISTED_VARIANTS = 5
_FEW_ROWS = 5


@dataclass(frozen=True)
class InputRead(Event):
    """The input is in line space. `forms` says how its files were read."""

    source: str
    layout: str
    forms: list[str]
    baskets: int
    items: int


@dataclass(frozen=True)
class TableRead(InputRead):
    """The input was read as a table with uncut numbers. `baskets` are its rows."""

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

    With `keep_ids`, and if the dataset `has_ids`, its parts also give the column `basket`.
    With `known_items`, a table's numbers fall into the intervals that those name.
    With `after`, the input is added to the dataset at that path.
    """
    read = read_after(after, data, options, runner) if after else read_input(data, options, runner)
    dataset = _joined_by_id(_combined(read, options, runner, known_items), read, options, runner)
    _require_rows(read.source, dataset.baskets)
    classes = item_names.case_classes(dataset.names)
    if classes is not None and options.ignore_case:
        chosen = item_names.commonest_spellings(classes, dataset.counts)
        dataset = _end_to_end([replace(dataset, names=dataset.names.take(chosen[classes]))], runner)
    if ord(ID_MARK) in dataset.names.data:
        shown = Names.of(name.partition(ID_MARK.encode())[0] for name in dataset.names)
        dataset = replace(dataset, names=shown, identities=dataset.names)
    origin, forms = dataset.origin, read.forms
    if dataset.table and (numeric := len(dataset.table.attributes.numeric)):
        bins = f"{origin.bins} bins" if known_items is None else "the rules' intervals"
        forms = [*forms, f"{numeric} numeric column{'s' * (numeric > 1)} in {bins}"]
    runner.emit(InputRead(read.source, origin.layout, forms, dataset.baskets, len(dataset.names)))
    if classes is not None and not options.ignore_case:
        variants = item_names.case_variants(dataset.names, classes, _LISTED_VARIANTS)
        runner.emit(CaseVariantsFound(*variants))
    return replace(dataset, parts=_showing(dataset.parts, keep_ids and dataset.has_ids))


def prepare_table(
    data: Data, options: ReadOptions, runner: Runner, *, keep_ids: bool = False
) -> "Table":
    """Read any input as a table, in which numbers are uncut, and 0 and false are values."""
    from mrtool.dataset.table import join_tables

    read = read_input(data, replace(options, layout="table"), runner)
    tables = _tables(read)
    _require_rows(read.source, sum(table.rows for table in tables))
    table = join_tables(tables, runner)
    values = sum(len(column.values or ()) for column in table.attributes.nominal)
    runner.emit(
        TableRead(
            read.source, "table", read.forms, table.rows, values, len(table.attributes.columns)
        )
    )
    return replace(table, parts=_showing(table.parts, keep_ids and bool(table.origin.id_columns)))


def _require_rows(source: str, rows: int) -> None:
    if not rows:
        raise InputError(f"{source} is empty; give input with at least one row of data")
    if rows > MOST_BASKETS:
        raise LimitError(f"{source} has over {MOST_BASKETS:,} baskets; mine a sample of it")


def _showing(parts: list[LinePart], ids: bool) -> list[LinePart]:
    return [replace(part, hides_ids=not ids) for part in parts]


def _tables(read: Input) -> list["Table"]:
    tables = (piece.table if isinstance(piece, Dataset) else piece for piece in read.pieces)
    return [table for table in tables if table]


def _combined(
    read: Input, options: ReadOptions, runner: Runner, known: list[str] | None
) -> Dataset:
    """The pieces as one dataset. Tables are joined first, so that they are cut alike."""
    pieces, tables = read.pieces, _tables(read)
    if read.is_one_dataset and isinstance(pieces[0], Dataset) and not (tables and known):
        return pieces[0]
    if tables and len(tables) == len(pieces):
        from mrtool.dataset.table import join_tables
        from mrtool.dataset.table_items import to_items

        bins = options.bins or tables[0].origin.bins or DEFAULT_BINS
        return to_items(join_tables(tables, runner), bins, runner, known)
    datasets = [piece for piece in pieces if isinstance(piece, Dataset)]
    kinds = {dataset.origin.layout == "long" for dataset in datasets if dataset.baskets}
    if tables or len(kinds) > 1:
        layouts = " and ".join(sorted({piece.origin.layout for piece in pieces}))
        raise InputError(f"{read.source}: the layouts {layouts} cannot be mixed; read them apart")
    return _end_to_end(datasets, runner)


def _end_to_end(datasets: list[Dataset], runner: Runner) -> Dataset:
    builder = DatasetBuilder(runner)
    for dataset in datasets:
        builder.add(dataset)
    if not datasets:
        return builder.build()
    origin = datasets[0].origin
    if not all(dataset.has_ids for dataset in datasets):
        origin = origin._replace(id_columns=())
    return replace(builder.build(), origin=origin, table=datasets[0].table)


def _joined_by_id(dataset: Dataset, read: Input, options: ReadOptions, runner: Runner) -> Dataset:
    """Join the rows that share an id, if they are meant to be joined, or ask if they may be."""
    layout = dataset.origin.layout
    joins = layout == "long" or (layout == "onehot" and bool(options.basket_column))
    if read.is_one_dataset or not (
        dataset.baskets and dataset.has_ids and (joins or read.if_ids_repeat)
    ):
        return dataset
    from mrtool.readers.group_orders import group_by_id

    joined = group_by_id(dataset, runner)
    ids = " and ".join(dataset.origin.id_columns)
    if joins:
        if not read.stored:  # else some of the files are a stored dataset's
            runner.discard(part.lines for part in dataset.parts)
        is_guess = not options.has_columns and dataset.origin.other_columns
        if is_guess and max(joined.lengths) == 1 and joined.baskets > _FEW_ROWS:
            choices = {
                "for a table": ["--layout", "table"],
                "for order lines": ["--layout", "long"],
            }
            raise AmbiguousInputError(f"{read.source} has only one item for each {ids}", choices)
        return joined
    if joined.baskets < dataset.baskets:
        cause = f"{read.source} has several rows with the same {ids}"
        raise AmbiguousInputError(cause, read.if_ids_repeat or {})
    runner.discard(part.lines for part in joined.parts)
    return dataset
