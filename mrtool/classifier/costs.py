"""Cost matrices: a row for each true class, and a column for each predicted one."""

import math
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from mrtool.classifier.data.values import Vocabulary, number_in
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.jit import Floats
from mrtool.options.reading import ReadOptions
from mrtool.readers.item_names import clean
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.roles import listed
from mrtool.readers.sources import TEXT, examine

Costs: TypeAlias = str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]]
_SHAPE = "put the classes across the top, and down the first column"


def read_costs(costs: Costs, classes: tuple[str, ...], runner: Runner) -> Floats:
    if isinstance(costs, Mapping):
        return cost_matrix(costs, classes)
    path = os.fspath(costs)
    sample = examine(path, ReadOptions(), runner)
    if not sample.is_whole or sample.source.format != TEXT:
        raise InputError(f"{path} is not a small text file; save the costs as CSV, or give fewer")
    readings = (grid.read_rows(sample.text, mark) for mark in "\t;,| ")
    rows = next((one for one in readings if one[1:] and len(one[-1].cells) > 1), [])
    rows = [row for row in rows if grid.width(row.cells) > 1]  # which leaves out a title
    if len(rows) < 2:
        raise InputError(f"{path} is not a matrix of costs; {_SHAPE}")
    predicted = rows[0].cells[: grid.width(rows[0].cells)]
    predicted = predicted[len(predicted) >= grid.width(rows[1].cells) :]
    table: dict[str, dict[str, float]] = {}
    for (actual, *cells), line, _ in rows[1:]:
        numbers = list(map(number_in, cells[: grid.width(cells)]))
        if len(numbers) != len(predicted) or any(map(math.isnan, numbers)) or actual in table:
            raise InputError(
                f"{path}, line {line}: expected a new class and {len(predicted)} numbers; {_SHAPE}"
            )
        table[actual] = dict(zip(predicted, numbers, strict=True))
    matrix = cost_matrix(table, classes, path)
    if min(len(table), len(set(predicted))) < len(classes):
        raise InputError(f"{path} lacks some of the classes {listed(classes)}; {_SHAPE}")
    return matrix


def cost_matrix(
    costs: Mapping[Any, Mapping[Any, float]], classes: tuple[str, ...], source: str = "costs"
) -> Floats:
    """A pair that is not given costs 1, or 0 if the prediction is right."""
    known, matrix = Vocabulary(classes), 1 - np.eye(len(classes))

    def position(name: Any) -> int:
        if not (code := known.find(clean(str(name)))):
            raise InputError(
                f"{source}: {name} is not one of the classes {listed(classes)}; {_SHAPE}"
            )
        return code - 1

    for actual, row in costs.items():
        for predicted, cost in row.items():
            matrix[position(actual), position(predicted)] = cost
    if not np.isfinite(matrix).all():
        raise InputError(f"{source}: every cost must be a finite number; correct them")
    return matrix
