"""Reading sources with columns: choosing their plan from a sample, and following it."""

from dataclasses import replace

from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.readers.applicability import check_layout
from mrtool.readers.cells.missing import NA, MissingWords
from mrtool.readers.decompress import unpack_files
from mrtool.readers.details import detail_columns, value_columns
from mrtool.readers.notes import describe_columns
from mrtool.readers.orders.read import read_item_rows
from mrtool.readers.reading import Reading
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.selection import Selection
from mrtool.readers.sniff.columns import plan_columns
from mrtool.readers.sniff.sample import ColumnSample
from mrtool.readers.text.delimited import DelimitedFile, describe_sources


def read_sources(sources: list[RowSource], request: ReadRequest, runner: Runner) -> Reading:
    """Return the one piece that some sources hold together."""
    sources, sample, guess = plan_columns(sources, request, runner.files)
    plan = _without_opaque_details(guess.plan, sources, sample)
    if plan.layout != "table" or request.layout:  # or else it may yet turn out to be one-hot
        check_layout(request, plan, sample.source)
    selection = _select_rows(sources, plan, sample)
    sources = _unpack(sources, runner)
    selection = _with_types(selection, sources, sample, runner)
    if plan.layout in ("table", "onehot"):
        from mrtool.readers.tables.read import read_table_or_onehot

        reading = read_table_or_onehot(sources, selection, sample, runner)
    else:
        reading = read_item_rows(sources, selection, sample, runner)
    has_accents = any(
        isinstance(one, Dataset) and not one.names.is_ascii() for one in reading.pieces
    )
    notes = describe_sources(sources, has_accents, runner.files)
    notes += describe_columns(reading.pieces[0].plan) + reading.notes
    return replace(reading, notes=notes, choices_if_ids_repeat=guess.choices_if_ids_repeat)


def _without_opaque_details(
    plan: ReadPlan, sources: list[RowSource], sample: ColumnSample
) -> ReadPlan:
    """Keep no column that may have no names, such as a map, unless the user has asked for it."""
    opaque = {source.columns[position] for source in sources for position in source.opaque}
    opaque.difference_update(sample.given_roles.values())
    return replace(
        plan,
        customer_column=None if plan.customer_column in opaque else plan.customer_column,
        scope_columns=tuple(name for name in plan.scope_columns if name not in opaque),
        kept_columns=tuple(name for name in plan.kept_columns if name not in opaque),
    )


def _unpack(sources: list[RowSource], runner: Runner) -> list[RowSource]:
    """Get text ready to be cut into spans. This waits until the sample has raised no question."""
    texts = [source.file for source in sources if isinstance(source, DelimitedFile)]
    files = iter(unpack_files(texts, runner))
    return [
        source.ready(next(files), runner.files) if isinstance(source, DelimitedFile) else source
        for source in sources
    ]


def _select_rows(sources: list[RowSource], plan: ReadPlan, sample: ColumnSample) -> Selection:
    request = sample.options
    first = sources[0]
    are_bare_baskets = (
        plan.layout == "baskets" and isinstance(first, DelimitedFile) and not first.has_header
    )
    has_default_words = first.has_missing_words and not are_bare_baskets
    missing = MissingWords()
    if has_default_words or request.missing_values is not None:
        missing = MissingWords.from_option(request.missing_values)
    row_filter = None
    if request.rows is not None:
        from mrtool.readers.row_filter import RowFilter
        from mrtool.readers.tables.sampled_types import sampled_kinds

        row_filter = RowFilter.parse(request.rows, sample.source, sampled_kinds(sample, missing))
    may_be_onehot = plan.layout != "baskets" and request.layout in (None, "onehot")
    joins_rows = plan.layout == "long" or (may_be_onehot and bool(request.basket_column))
    return Selection(plan, missing, row_filter, joins_rows, request.keeps_details)


def _with_types(
    selection: Selection, sources: list[RowSource], sample: ColumnSample, runner: Runner
) -> Selection:
    """Settle how to read the columns that the filter and the details need as more than names."""
    plan = selection.plan
    if not selection.keeps_details:
        plan = replace(plan, kept_columns=())
    needed: dict[str, Kind | None] = dict.fromkeys(detail_columns(selection))
    needed |= dict.fromkeys(value_columns(selection), Kind.NUMBER)
    if selection.row_filter:
        for name, kinds in selection.row_filter.columns.items():
            needed[name] = max(kinds - {Kind.TEXT}, default=Kind.TEXT)
    types = {name: ColumnType(Kind.TIME) for name in plan.scope_columns if sample.has_dates(name)}
    selection = replace(selection, plan=replace(plan, types=types))
    if not needed:
        return selection
    from mrtool.readers.tables.sampled_types import plan_types

    plan = plan_types(needed, selection, sources, sample, runner)
    if selection.row_filter and NA in selection.row_filter.strings:  # the user takes it for a value
        asked = {
            name: replace(plan.type_of(name), keeps_na=True)
            for name in selection.row_filter.columns
        }
        plan = replace(plan, types={**plan.types, **asked})
    return replace(selection, plan=plan)
