"""Noticing a column that says how many baskets each row stands for, as in `items,count`."""

import math
import re

from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.values import BRACKETS, LIST_MARK, is_absent
from mrtool.readers.ambiguity import AmbiguousInputError, Choices
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.list_cells import find_answer_separator, find_item_separator
from mrtool.readers.sniff.sample import ColumnSample

_MIN_SHARE_OF_COMBINATIONS = 0.1  # a contingency table may leave out those that never occur


def reject_likely_weight(plan: ReadPlan, sample: ColumnSample) -> None:
    """Ask about whole numbers under a name such as `count`, beside baskets or combinations."""
    options = sample.options
    if plan.layout == "long" or options.weight_column or options.earlier or options.label == "":
        return
    columns = sample.data_columns(without=[*plan.id_columns, *sample.given_texts])
    for name in sample.named(words.WEIGHTS, columns):
        if not _is_whole(sample, name) or words.simplify(options.label or "") == words.simplify(
            name
        ):
            continue
        if plan.layout == "baskets":
            is_weight = name in plan.other_columns and not counts_items(sample, name, plan)
        else:
            attributes = [one for one in plan.item_columns if one != name]
            is_weight = not sample.has_flags(name) and _are_combinations(sample, attributes)
        if is_weight:
            as_attribute = {"if it is an attribute like the others": ["--text-column", name]}
            raise _weight_question(sample, name, as_attribute if plan.layout == "table" else {})


def reject_counted_lists(sample: ColumnSample) -> None:
    """Ask about distinct lists beside one column of counts, whatever the two are called."""
    options = sample.options
    columns = sample.given_items + sample.data_columns()
    is_told = sample.given_ids or options.weight_column or options.earlier
    is_table = options.label is not None or sample.given_texts
    if len(columns) != 2 or is_told or is_table or options.layout not in (None, "baskets"):
        return
    for lists, name in (columns, columns[::-1]):
        if name in sample.given_items or not _may_be_counts(sample, name):
            continue
        plan = ReadPlan("baskets", (), (lists,), item_separator=_separator_of(sample, lists))
        are_lists = plan.item_separator and grid.are_distinct(sample.cells[lists])
        if are_lists and not counts_items(sample, name, plan):
            as_id = {"if it identifies a basket": ["--basket-column", name]}
            raise _weight_question(sample, name, as_id)


def _weight_question(sample: ColumnSample, name: str, others: Choices) -> AmbiguousInputError:
    choices = {
        "if a row stands for that many": ["--weight-column", name],
        "to leave that out": ["--exclude-column", name],
    }
    return AmbiguousInputError(f"{sample.source} has counts in the column {name}", choices | others)


def _is_whole(sample: ColumnSample, name: str) -> bool:
    return all(re.fullmatch(r"\d+(?:\.0+)?", cell) for cell in sample.cells[name])


def _may_be_counts(sample: ColumnSample, name: str) -> bool:
    """Tell whether whole numbers are plainly no ids. `order` names an id, but `orders` may not."""
    if not (sample.cells[name] and sample.is_filled(name) and _is_whole(sample, name)):
        return False
    if words.rank(name, words.WEIGHTS + words.COUNTS):
        return True
    is_id = words.is_id_name(name) or words.has_id_suffix(name)
    has_role = words.rank(name, words.TIMES + words.SHOPS + words.PRICES + words.RATINGS)
    if has_role or sample.has_flags(name) or (is_id and not words.simplify(name).endswith("s")):
        return False
    return not grid.are_rising(sample.cells[name])


def _separator_of(sample: ColumnSample, name: str) -> str:
    """Return what separates a column's lists. Under a name such as `town` that takes more signs."""
    if name in sample.list_columns:
        return LIST_MARK
    if sample.options.item_separator is not None:
        return sample.options.item_separator
    expects_lists = words.is_item_list_name(name)
    if expects_lists or words.is_item_name(name) or name in sample.given_items:
        return find_item_separator(sample.cells[name], expects_lists)
    return find_answer_separator(sample.cells[name])


def counts_items(sample: ColumnSample, name: str, plan: ReadPlan) -> bool:
    """Tell whether a column has the number of items in each row."""
    mark = "," if plan.item_separator == BRACKETS else plan.item_separator
    for count, *cells in sample.select([name, *plan.item_columns]):
        if mark:
            cells = [part for cell in cells for part in cell.strip("[]{}").split(mark)]
        items = [cell for cell in cells if not is_absent(cell.strip())]
        if count.removesuffix(".0") not in (str(len(items)), str(len(set(items)))):
            return False
    return True


def _are_combinations(sample: ColumnSample, attributes: list[str]) -> bool:
    """Tell whether the rows are distinct, and are flags or a good part of all possible rows."""
    rows = list(map(tuple, sample.select(attributes)))
    if len(attributes) < 2 or len(set(rows)) < len(rows):
        return False
    levels = [len(set(column)) for column in zip(*rows, strict=True)]
    is_dense = len(rows) / math.prod(levels) >= _MIN_SHARE_OF_COMBINATIONS
    return (is_dense and max(levels) < len(rows)) or all(map(sample.has_flags, attributes))
