"""Reading a table in two passes, of which the first may show that it is one-hot."""

from dataclasses import replace

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.table import Table
from mrtool.dataset.values import LIST_MARK
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.readers.applicability import check_layout
from mrtool.readers.reading import Piece, Reading
from mrtool.readers.rows import RowSource
from mrtool.readers.selection import Selection
from mrtool.readers.sniff.list_cells import find_answer_separator
from mrtool.readers.sniff.sample import ColumnSample
from mrtool.readers.tables.columns import read_onehot, read_table
from mrtool.readers.tables.survey import Survey
from mrtool.readers.tables.types import infer_types, is_onehot


def read_table_or_onehot(
    sources: list[RowSource], selection: Selection, sample: ColumnSample, runner: Runner
) -> Reading:
    """Return a table, or the baskets of a one-hot table."""
    plan = selection.plan
    survey = Survey(sources, selection, plan.item_columns + _witnesses(sample), runner)
    piece: Piece
    if not survey.rows:
        piece = replace(DatasetBuilder(runner).build(), plan=plan)
        return Reading([piece], left_out=survey.left_out)
    if is_onehot(survey, sample):
        plan = replace(plan, layout="onehot")
        check_layout(sample.options, plan, sample.source)
        dataset, left_out = read_onehot(sources, replace(selection, plan=plan), runner)
        return Reading([replace(dataset, plan=plan)], left_out=left_out)

    check_layout(sample.options, plan, sample.source)
    types = infer_types(survey, sample, plan.item_columns)
    for name in types.keys() & plan.types.keys():  # the filter must select the same rows again
        if types[name].kind == Kind.TEXT:
            types[name] = replace(plan.types[name], kind=Kind.TEXT)
    plan = replace(plan, types={**plan.types, **types}, time_columns=(), kept_columns=())
    selection = replace(selection, plan=plan, joins_rows=False)
    table = read_table(sources, selection, sample, runner)
    if sample.options.label is None:
        table = replace(table, plan=_with_separators(table, sample))
    return Reading([table], left_out=survey.left_out)


def _witnesses(sample: ColumnSample) -> tuple[str, ...]:
    """Return the columns that a model does not need, but that may show how others are spelt."""
    earlier = sample.options.earlier
    if earlier is None or not earlier.item_columns:
        return ()
    kinds = {earlier.type_of(name).kind for name in earlier.item_columns}
    kinds &= {Kind.NUMBER, Kind.TIME}
    present = (name for name in earlier.unread_columns if name in sample.unassigned)
    return tuple(name for name in present if earlier.type_of(name).kind in kinds)


def _with_separators(table: Table, sample: ColumnSample) -> ReadPlan:
    """Return the table's plan with the separator of each column of multi-select cells."""
    options = sample.options
    given = options.item_separator
    earlier = options.earlier.types if options.earlier else {}
    types = dict(table.plan.types)
    for column in table.attributes.nominal:
        name, values = column.name, column.values or ()
        if name not in types or types[name].kind != Kind.TEXT:
            continue
        if name in sample.list_columns:
            separator = LIST_MARK
        elif name in earlier:
            separator = earlier[name].separator
        elif name in sample.given_texts or name in sample.nominal_values:
            separator = ""
        elif given is None:
            separator = find_answer_separator(values)
        else:
            separator = given if any(given in value for value in values) else ""
        types[name] = replace(types[name], separator=separator)
    is_used = any(column_type.separator == given for column_type in types.values())
    if given and options.is_given("item_separator") and not is_used:
        raise UsageError(f"no cell of {sample.source} has {given!r}; leave out --item-separator")
    return replace(table.plan, types=types)
