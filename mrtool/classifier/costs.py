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
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from mrtool.classifier.data.vocabulary import Vocabulary, number_or_nan
from mrtool.dataset.values import cell_text, clean_name
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.jit import Floats
from mrtool.options.classify import MAX_COST
from mrtool.readers.side_files import SideTable, read_side_table
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.roles import join_names

Costs: TypeAlias = str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]]
"""A file's path, or `{actual: {predicted: cost}}`."""
_REMEDY = "put the classes across the top, and down the first column"


def read_costs(costs: Costs, classes: tuple[str, ...], runner: Runner) -> Floats:
    """Return the matrix for some classes. A file must name them all, but a mapping need not."""
    if isinstance(costs, Mapping):
        return cost_matrix(costs, classes)
    path = os.fspath(costs)
    table = _parse_table(read_side_table(path, "the costs", runner), runner)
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
    if not isinstance(costs, Mapping) or not all(isinstance(r, Mapping) for r in costs.values()):
        raise InputError(f"{source} is not a matrix; write it as {{actual: {{predicted: cost}}}}")

    @cache
    def label_of(name: Any) -> int:
        label = find_class(name, classes)
        if label is None:
            raise InputError(
                f"{source}: {name} is not one of the classes {join_names(classes)}; {_REMEDY}"
            )
        return label

    matrix = 1 - np.eye(len(classes))
    for actual, row in costs.items():
        for predicted, cost in row.items():
            matrix[label_of(actual), label_of(predicted)] = cost
    if not (np.abs(matrix) <= MAX_COST).all():
        raise InputError(
            f"{source}: every cost must be a finite number, up to {MAX_COST:g}; correct them"
        )
    return matrix


def find_class(name: Any, classes: tuple[str, ...]) -> int | None:
    """Return the position of the class that a user means, who may write `Yes` for `yes`."""
    if name in classes:
        return classes.index(name)
    code = Vocabulary(classes).find(clean_name(cell_text(name)))
    return code - 1 if code else None


def _parse_table(file: SideTable, runner: Runner) -> dict[str, dict[str, float]]:
    """Return a header and at least one row of numbers as `{actual: {predicted: cost}}`."""
    cells = ([file.names[cell] for cell in row] for row in file.cells)
    rows = [(at, row[: grid.width(row)]) for at, row in zip(file.positions, cells, strict=True)]
    rows = [(position, row) for position, row in rows if len(row) > 1]  # which a title is not
    if len(rows) < 2:
        raise InputError(f"{file.source.name} is not a matrix of costs; {_REMEDY}")
    (_, predicted), *body = rows
    has_corner_cell = len(predicted) >= len(body[0][1])
    if has_corner_cell:
        predicted = predicted[1:]
    table: dict[str, dict[str, float]] = {}
    for position, (actual, *costs) in body:
        numbers = list(map(number_or_nan, costs))
        if len(numbers) != len(predicted) or any(map(math.isnan, numbers)) or actual in table:
            raise InputError(
                f"{file.source.locate(int(position), runner.files)}: "
                f"expected a new class and {len(predicted)} numbers; {_REMEDY}"
            )
        table[actual] = dict(zip(predicted, numbers, strict=True))
    return table
