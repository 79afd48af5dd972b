"""Datasets and tables that are built directly, with weights and details."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mrtool.api.run import start_run
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.save import save_dataset
from mrtool.dataset.table import Attributes, Column, Table
from mrtool.dataset.transactions import Dataset
from mrtool.engine.parts import write_part
from mrtool.options.run import RunOptions
from tests.support.inputs import batches_of

TYPES = {
    "items": pa.list_(pa.int32()),
    "numbers": pa.list_(pa.float64()),
    "values": pa.list_(pa.float64()),
    "basket": pa.large_string(),
    "customer": pa.large_string(),
    "column:shop": pa.large_string(),
}


def new_runner(**options):
    return start_run(RunOptions.from_keywords({"workers": 1} | options))


def part_of(runner, details=None, **columns):
    """Return a part of one batch. A column that is None is left out."""

    def write(columns):
        arrays = {
            name: pa.array(cells, TYPES.get(name)) for name, cells in columns.items() if cells
        }
        return write_part(runner.files, runner.new_path("part"), pa.record_batch(arrays))

    outputs = {"part": write(columns)} | ({"details": write(details)} if details else {})
    return BasketPart.from_outputs(outputs, runner.files)


def dataset_of(runner, baskets, weights=None, *, ids=None, details=None):
    """Return a dataset of one part, from lists of names."""
    counts, lengths = Counter(), Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        counts.update(dict.fromkeys(basket, weight))
        lengths[len(basket)] += weight
    numbers = {name: number for number, name in enumerate(counts)}
    items = [[numbers[name] for name in basket] for basket in baskets]
    part = part_of(runner, details, items=items, basket=ids, weight=weights)
    names = Names.from_iterable(name.encode() for name in counts)
    plan = ReadPlan(id_columns=("id",) if ids else ())
    return Dataset([part], names, np.array(list(counts.values())), lengths, plan)


def table_of(runner, rows, weights=None):
    """Return a table of two parts, from rows of two numbers and then the class 0 or 1."""
    filled = (weights or np.ones(len(rows), int)) @ ~np.isnan(rows)
    columns = [("x", None), ("y", None), ("class", ("no", "yes"))]
    stored = (Column(*column, int(cells)) for column, cells in zip(columns, filled, strict=True))
    parts = [
        part_of(
            runner,
            items=[[1 + row[2]] for row in rows[half]],
            numbers=[row[:2] for row in rows[half]],
            weight=weights and weights[half],
        )
        for half in (slice(len(rows) // 2), slice(len(rows) // 2, None))
    ]
    return Table(Attributes(tuple(stored)), parts, ReadPlan("table"))


def repeated(rows, weights):
    return [row for row, weight in zip(rows, weights, strict=True) for _ in range(weight)]


def save_baskets(path, baskets, weights=None, plan=None, **columns):
    with new_runner() as runner:
        dataset = dataset_of(runner, baskets, weights, **columns)
        save_dataset(replace(dataset, plan=plan or dataset.plan), str(path), runner)
    return path


def columns_of(dataset, runner):
    """Return what a job is given, with items by name, and with None for NaN."""

    def plain(cell):
        if isinstance(cell, list):
            return list(map(plain, cell))
        return cell if cell == cell else None

    columns = pa.Table.from_batches(batches_of(dataset.parts, runner)).to_pydict()
    columns["items"] = [[dataset.names[item] for item in items] for items in columns["items"]]
    return {name: plain(cells) for name, cells in columns.items()}
