"""Noticing a column that says how many baskets each row stands for, as in `items,count`."""

import math
import re

from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.values import BRACKETS, is_absent
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.sniff import words
from mrtool.readers.sniff.sample import ColumnSample

_MIN_SHARE_OF_COMBINATIONS = 0.1  # a contingency table may leave out those that never occur


def reject_likely_weight(plan: ReadPlan, sample: ColumnSample) -> None:
    """Ask about whole numbers under a name such as `count`, beside baskets or combinations."""
    options = sample.options
    if plan.layout == "long" or options.weight_column or options.earlier or options.label == "":
        return
    columns = sample.data_columns(without=[*plan.id_columns, *sample.given_texts])
    for name in sample.named(words.WEIGHTS, columns):
        is_whole = all(re.fullmatch(r"\d+(?:\.0+)?", cell) for cell in sample.cells[name])
        if not is_whole or words.simplify(options.label or "") == words.simplify(name):
            continue
        if plan.layout == "baskets":
            is_weight = name in plan.other_columns and not counts_items(sample, name, plan)
        else:
            attributes = [one for one in plan.item_columns if one != name]
            is_weight = not sample.has_flags(name) and _are_combinations(sample, attributes)
        if is_weight:
            choices = {
                "if a row stands for that many": ["--weight-column", name],
                "to leave that out": ["--exclude-column", name],
            }
            if plan.layout == "table":
                choices["if it is an attribute like the others"] = ["--text-column", name]
            raise AmbiguousInputError(f"{sample.source} has counts in the column {name}", choices)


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
