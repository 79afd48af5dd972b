"""Making a dataset from rows of items, and checking on all rows what the sample suggested.

Some things may show only after the sample. Cells may turn out to be lists, or codes to be optional,
and the input is then read again. Or ids may start again on another day or in another shop, which
stops the run.
"""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from mrtool.dataset.baskets import WEIGHT_COLUMN
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.transactions import Dataset, Descriptions
from mrtool.dataset.values import BRACKETS, LIST_MARK
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AS_ORDER_LINES, AmbiguousInputError
from mrtool.readers.cells.missing import NA, MissingWords
from mrtool.readers.ids import ROUNDED_REMEDY, do_ascend, find_rounded
from mrtool.readers.omissions import Omission
from mrtool.readers.orders.group import join_order_lines
from mrtool.readers.orders.item_cells import split_pairs
from mrtool.readers.orders.item_rows import FILE_SCOPE, ItemRows, ItemRowsJob
from mrtool.readers.orders.join import SCOPE_PREFIX
from mrtool.readers.reading import Reading
from mrtool.readers.rows import RowSource
from mrtool.readers.selection import Selection
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.basket_ids import scoped
from mrtool.readers.sniff.layout.baskets import separator_question
from mrtool.readers.sniff.layout.items import MAX_SHARE_WITHOUT_CODE
from mrtool.readers.sniff.layout.order_lines import id_choices
from mrtool.readers.sniff.list_cells import (
    find_answer_separator,
    find_item_separator,
    find_late_separator,
)
from mrtool.readers.sniff.sample import ColumnSample

_BASKETS_PER_REUSED_ID = 200  # so few orders may span midnight, or be slips
_MAX_ORDERS_ALL_OF_ONE_ITEM = 5  # more orders than this, none with two items, suggest a table
_NAMES_CHECKED_FOR_LISTS = 5000
# In a file's name: 2024-05, 20240501, 1.5.2024, monday, week12 or till-3.
_DAY_OR_SHOP = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d\W?[01]\d(?:\W?[0-3]\d)?|\d\d?[-._]\d\d?[-._](?:19|20)\d\d)(?!\d)"
    r"|(?<![a-z])(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:day|week|store|till)\W?\d{1,3}\b)",
    re.I,
)


def read_item_rows(
    sources: list[RowSource], selection: Selection, sample: ColumnSample, runner: Runner
) -> Reading:
    """Return the baskets of order lines, or of rows that hold several items."""
    plan = selection.plan
    separators = [_separator_of(source, plan, runner) for source in sources]
    job = ItemRowsJob(selection, separators, _are_codes(plan, sample))
    # Ids that ascend cannot start again, so most exports never have their dates read for this.
    checking_job = replace(
        job, scope_columns=plan.scope_columns, file_scopes=_number_days_and_shops(sources, plan)
    )
    sampled_ids = ("|".join(row).encode() for row in sample.select(plan.id_columns))
    sampled_ids_ascend = do_ascend(Names.from_iterable(sampled_ids))
    if not sampled_ids_ascend:
        job = checking_job
    rows = job.read(sources, runner)
    if not rows.ids_ascend and job != checking_job:
        runner.discard(part.data for part in rows.parts)
        rows = checking_job.read(sources, runner)

    parts, names, descriptions = _assign_items(rows, selection, sample.source, runner)
    notes = []
    if plan.layout == "long":
        joined = join_order_lines(parts, names, runner, ids_ascend=rows.ids_ascend)
        dataset = joined.dataset
        _reject_varying(joined.varying, dataset, plan, sample)
        plan = plan.without_varying(joined.varying)
        if sampled_ids_ascend and joined.rows_joined:
            notes.append(f"joining lines that are far apart in {joined.rows_joined:,} orders")
    else:
        builder = DatasetBuilder(runner)
        builder.add_uncounted(parts, names)
        dataset = replace(builder.build(), has_distinct_ids=rows.ids_ascend)
    runner.discard(part.data for part in parts)

    if separator := _check_for_late_lists(dataset, plan, sample):
        plan = replace(selection.plan, item_separator=separator)
        plan = replace(plan, name_column=None, price_column=None, value_column=None)
        return read_item_rows(sources, replace(selection, plan=plan), sample, runner)
    if plan.name_column and descriptions and _are_codes_optional(descriptions, sample):
        others = [name for name in sample.names if name not in (*plan.id_columns, plan.name_column)]
        plan = replace(selection.plan, item_columns=(plan.name_column,), name_column=None)
        plan = replace(plan, other_columns=tuple(others))
        return read_item_rows(sources, replace(selection, plan=plan), sample, runner)
    _reject_single_items(dataset, plan, sample)
    return Reading([replace(dataset, plan=plan, descriptions=descriptions)], notes, rows.left_out)


def _separator_of(source: RowSource, plan: ReadPlan, runner: Runner) -> str:
    """Return what separates the items in a cell of text, beside a format that has real lists."""
    if plan.item_separator != LIST_MARK or plan.item_columns[0] not in source.columns:
        return plan.item_separator
    position = source.columns.index(plan.item_columns[0])
    if source.kinds.get(position) == Kind.LIST:
        return LIST_MARK
    cells = grid.column(source.sample(runner.files), position)
    return find_item_separator(cells, expects_lists=True)


def _are_codes(plan: ReadPlan, sample: ColumnSample) -> bool:
    """Tell whether there is one id column, with codes such as 1042 or A-17 beside all items."""
    lines = sample.select((*plan.id_columns, plan.item_columns[0]))
    ids = [line[0] for line in lines if line[0] and line[-1]]
    return len(plan.id_columns) == 1 and bool(ids) and all(map(words.is_code, ids))


def _number_days_and_shops(sources: list[RowSource], plan: ReadPlan) -> list[int] | None:
    """Number the days or shops that the files' names show, if there are several to tell apart."""
    if plan.layout != "long" or "ids_per_file" in plan.options:
        return None
    numbers: dict[tuple[str, ...], int] = {}
    shown = (tuple(_DAY_OR_SHOP.findall(source.name)) for source in sources)
    numbered = [numbers.setdefault(day_and_shop, len(numbers)) for day_and_shop in shown]
    return numbered if len(numbers) > 1 else None


def _assign_items(
    rows: ItemRows, selection: Selection, source: str, runner: Runner
) -> tuple[list[BasketPart], Names, Descriptions | None]:
    """Return the parts with the ids of their items, those items, and any descriptions of them."""
    plan = selection.plan
    codes, descriptions = rows.names, None
    if plan.name_column:
        codes, names = split_pairs(rows.names)
        descriptions = Descriptions(codes, names, rows.lines)
    if (rounded := find_rounded(codes)) is not None:
        raise InputError(f"{source} has the item {codes[rounded]}, and {ROUNDED_REMEDY}")

    is_empty = np.diff(codes.offsets) == 0
    is_missing = is_empty.copy()
    if not plan.item_separator:  # in a list every word is an item
        is_missing = selection.missing.find(codes, keeps_na=_is_na_a_code(codes, rows))
        if not plan.padding:
            rows.left_out[Omission.NO_ITEM] += int(rows.lines[is_missing & ~is_empty].sum())
    if plan.padding:
        is_missing |= np.fromiter((code.decode() == plan.padding for code in codes), bool)
    items = NameTable()
    item_ids = np.full(len(codes), -1, np.int32)
    item_ids[~is_missing] = items.add(codes.take(np.flatnonzero(~is_missing)))
    pairs = zip(rows.parts, rows.id_maps, strict=True)
    parts = [part.renumber(runner, item_ids[id_map]) for part, id_map in pairs]
    return parts, items.names(), descriptions


def _is_na_a_code(codes: Names, rows: ItemRows) -> bool:
    if NA.encode() not in codes.data.tobytes() or NA.encode() not in codes:
        return False
    from mrtool.readers.cells.kinds import Trait, classify_text, has_trait, is_na_a_code

    bits = classify_text(codes, MissingWords())
    peers, present = (
        rows.lines[has_trait(bits, one)].sum() for one in (Trait.PEER_OF_NA, Trait.PRESENT)
    )
    return is_na_a_code(peers, present)


def _reject_varying(
    varying: Counter[str], dataset: Dataset, plan: ReadPlan, sample: ColumnSample
) -> None:
    """Stop if the lines of one id differ in what all lines of an order have in common."""
    ids = " and ".join(plan.id_columns)
    if varying[WEIGHT_COLUMN]:
        raise InputError(
            f"{sample.source}: the lines of one {ids} differ in {plan.weight_column}, so it is not "
            "the weight of a basket; give all of them the same weight, or another --weight-column"
        )
    allowed = dataset.baskets // _BASKETS_PER_REUSED_ID
    if any(varying[SCOPE_PREFIX + name] > allowed for name in plan.scope_columns):
        scopes = [name for name in plan.scope_columns if varying[SCOPE_PREFIX + name]]
        cause = f"{sample.source} has the same {ids} with more than one {' and '.join(scopes)}"
        if sample.options.earlier:
            cause += ", unlike the earlier input"
        raise AmbiguousInputError(
            f"{cause}, so its numbers may start again",
            id_choices(sample, [[*plan.id_columns, *sample.by_day(scopes)], plan.id_columns]),
        )
    if varying[FILE_SCOPE] > max(1, allowed):  # the end of a file may cut one order in two
        raise AmbiguousInputError(
            f"{sample.source} and the files of other days or shops have the same {ids}",
            {
                "if each file numbers its own baskets": ["--ids-per-file"],
                "to join lines across files": ["--no-ids-per-file"],
            },
        )


def _check_for_late_lists(dataset: Dataset, plan: ReadPlan, sample: ColumnSample) -> str:
    """Return the separator of lists that begin after the sample, or ask if they may be names."""
    column, *other_columns = plan.item_columns
    is_open = not (other_columns or plan.item_separator or "item_separator" in plan.options)
    if not is_open or not dataset.baskets:
        return ""
    last = np.arange(len(dataset.names))[-_NAMES_CHECKED_FOR_LISTS:]
    cells = [name.decode() for name in dataset.names.take(last)]
    lines = dict(zip(cells, dataset.counts[last].tolist(), strict=True))
    has_several_lines = max(dataset.lengths) > 1
    expects_lists = words.is_item_list_name(column)
    if expects_lists and not has_several_lines:
        return find_item_separator(cells, expects_lists=True)
    if plan.name_column or sample.options.earlier:
        return ""
    separator = find_late_separator(lines, sample.cells[column], is_strict=has_several_lines)
    if not has_several_lines:
        separator = separator or find_answer_separator(cells)
    may_be_names = has_several_lines or (plan.id_columns and words.is_item_name(column))
    if separator and separator != BRACKETS and may_be_names and not expects_lists:
        raise separator_question(sample, column, separator, has_several_lines)
    return separator


def _are_codes_optional(descriptions: Descriptions, sample: ColumnSample) -> bool:
    """Tell whether codes that the user did not choose are often missing beside their names."""
    if sample.given_items or "name_column" in sample.given_roles:
        return False
    codes, names, lines = descriptions
    has_name = np.diff(names.offsets) > 0
    lacks_code = has_name & MissingWords.from_option(sample.options.missing_values).find(
        codes, keeps_na=True
    )
    return bool(lines[lacks_code].sum() > MAX_SHARE_WITHOUT_CODE * lines[has_name].sum())


def _reject_single_items(dataset: Dataset, plan: ReadPlan, sample: ColumnSample) -> None:
    """Ask if what looked like order lines has only one item for each id, as a table has."""
    may_be_table = plan.layout == "long" and plan.other_columns and not sample.options.has_columns
    has_many = dataset.baskets > _MAX_ORDERS_ALL_OF_ONE_ITEM and not sample.options.rows
    if may_be_table and has_many and max(dataset.lengths) == 1:
        customers = sample.named(words.CUSTOMERS, sample.data_columns(plan.id_columns))[:1]
        visits = [scoped(sample, name) for name in customers]
        with_several = [ids for ids in visits if sample.varies_within(plan.item_columns[0], ids)]
        raise AmbiguousInputError(
            f"{sample.source} has only one item for each {' and '.join(plan.id_columns)}",
            id_choices(sample, with_several)
            | {"for a table": ["--layout", "table"]}
            | AS_ORDER_LINES,
        )
