"""Cost matrices, for cost-sensitive prediction.

A matrix has a row for each true class, and a column for each predicted one. In a file, the classes
go across the top and down the first column. Here missing a fraud costs 20:

    ,     fraud, fine
    fraud,    0,   20
    fine,     1,    0
"""

import math
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from mrtool.classifier.data.vocabulary import Vocabulary, number_or_nan
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.jit import Floats
from mrtool.options.read import ReadOptions
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.roles import join_names
from mrtool.readers.sources import TEXT, examine

Costs: TypeAlias = str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]]
"""A file's path, or `{actual: {predicted: cost}}`."""
_REMEDY = "put the classes across the top, and down the first column"


def read_costs(costs: Costs, classes: tuple[str, ...], runner: Runner) -> Floats:
    """Return the matrix for some classes. A file must name them all, but a mapping need not."""
    if isinstance(costs, Mapping):
        return cost_matrix(costs, classes)
    path = os.fspath(costs)
    sample = examine(path, ReadOptions(), runner)
    path = sample.source.name
    if not sample.is_whole or sample.source.format != TEXT:
        raise InputError(f"{path} is not a small text file; save the costs as CSV, or give fewer")
    table = _parse_table(_table_rows(sample.text), path)
    matrix = cost_matrix(table, classes, path)
    predicted = next(iter(table.values()))
    if min(len(table), len(predicted)) < len(classes):
        raise InputError(f"{path} lacks some of the classes {join_names(classes)}; {_REMEDY}")
    return matrix


def cost_matrix(
    costs: Mapping[Any, Mapping[Any, float]], classes: tuple[str, ...], source: str = "costs"
) -> Floats:
    """Return `{actual: {predicted: cost}}` as a matrix. `source` names the costs in errors.

    A pair that is not given costs 1, or 0 if the prediction is right.

    >>> cost_matrix({"fraud": {"fine": 20}}, ("fraud", "fine")).tolist()
    [[0.0, 20.0], [1.0, 0.0]]
    """
    vocabulary = Vocabulary(classes)

    def label_of(name: Any) -> int:
        code = vocabulary.find(clean_name(str(name)))
        if not code:
            raise InputError(
                f"{source}: {name} is not one of the classes {join_names(classes)}; {_REMEDY}"
            )
        return code - 1

    matrix = 1 - np.eye(len(classes))
    for actual, row in costs.items():
        for predicted, cost in row.items():
            matrix[label_of(actual), label_of(predicted)] = cost
    if not np.isfinite(matrix).all():
        raise InputError(f"{source}: every cost must be a finite number; correct them")
    return matrix


def _table_rows(text: str) -> list[grid.SampleRow]:
    """Return the rows under the first delimiter that splits the last line, without any title."""
    for delimiter in "\t;,| ":
        rows = grid.read_rows(text, delimiter)
        if len(rows) > 1 and len(rows[-1].cells) > 1:
            return [row for row in rows if grid.width(row.cells) > 1]
    return []


def _parse_table(rows: list[grid.SampleRow], path: str) -> dict[str, dict[str, float]]:
    """Return a header and at least one row of numbers as `{actual: {predicted: cost}}`."""
    if len(rows) < 2:
        raise InputError(f"{path} is not a matrix of costs; {_REMEDY}")
    predicted = rows[0].cells[: grid.width(rows[0].cells)]
    has_corner_cell = len(predicted) >= grid.width(rows[1].cells)
    if has_corner_cell:
        predicted = predicted[1:]
    table: dict[str, dict[str, float]] = {}
    for row in rows[1:]:
        actual, *cells = row.cells
        numbers = [number_or_nan(cell) for cell in cells[: grid.width(cells)]]
        if len(numbers) != len(predicted) or any(map(math.isnan, numbers)) or actual in table:
            raise InputError(
                f"{path}, line {row.line}: expected a new class and {len(predicted)} numbers; "
                f"{_REMEDY}"
            )
        table[actual] = dict(zip(predicted, numbers, strict=True))
    return table
