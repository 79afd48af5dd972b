"""Reading a dataset that `mrtool init` has prepared, under the options of a later run.

The layout and the roles of the columns were fixed when it was prepared, so an option may only
repeat them. It can still lose rows and items, and take other names. A table is stored with its
numbers, so it can also lose columns or take other bins.
"""

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from mrtool.dataset.plan import ColumnType, Kind, ReadPlan, words_column
from mrtool.dataset.store import MANIFEST, open_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.storage.files import file_sha256
from mrtool.errors import InputError, UsageError
from mrtool.readers.reading import Piece
from mrtool.readers.request import ROLE_OPTIONS, ReadRequest, basket_columns
from mrtool.readers.sniff.words import simplify

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

_OPEN_OPTIONS = {"rows", "drop_item", "names", "ignore_case", "bins", "layout"}
_COLUMN_OPTIONS = {"basket_column", "item_column", "text_column", "keep_column", "exclude_column"}
_MEANING_OPTIONS = {"returns", "missing_values", *ROLE_OPTIONS}
"""Beside other files these would still have to hold for the dataset. The rest are for the files."""


def read_stored(path: str, request: ReadRequest, runner: Runner, is_alone: bool) -> Piece:
    """Return the dataset at a path, or its table if that has to be turned into items afresh."""
    reachable_path = path if runner.tasks_can_reach(path) else _copy_to_scratch(path, runner)
    dataset = open_dataset(reachable_path, runner.files)
    # Its manifest has the checksum of every other file.
    runner.pin(
        f"the input {path}", partial(file_sha256, os.path.join(path, MANIFEST), runner.files)
    )
    if dataset.table and not dataset.plan.types:
        dataset = _with_types(dataset, dataset.table)
    options = request.without_inherited()
    _check_options(path, dataset.plan, options, is_alone)
    excluded = _check_column_options(path, dataset, options)
    dataset = replace(dataset, names=dataset.identities or dataset.names)
    if options.item_column and not options.name_column:  # which asks for the column's own values
        dataset = replace(dataset, descriptions=None)
    condition = request.rows if request.rows != dataset.plan.options.get("rows") else None
    table = dataset.table
    if condition:
        from mrtool.readers.stored_filter import filter_baskets, filter_table

        if table is None:
            dataset = filter_baskets(path, dataset, condition, runner)
        else:
            table = filter_table(path, table, condition, runner)
        if is_alone and not (table.rows if table else dataset.baskets):
            raise InputError(f"--rows selects nothing from {path}; check the condition")
    if table is None:
        return dataset
    excluded |= set(map(words_column, excluded))
    excluded &= {column.name for column in table.attributes.columns}
    if len(excluded) == len(table.attributes.columns):
        raise UsageError(f"{path} has no column left for the items; exclude fewer")
    if not excluded and not condition and options.bins in (None, dataset.plan.bins):
        return dataset
    attributes = replace(table.attributes, excluded=table.attributes.excluded | excluded)
    return replace(table, attributes=attributes)


def _with_types(dataset: Dataset, table: "Table") -> Dataset:
    """Give the plan of a table of version 2 the types that its columns show."""
    types = {
        column.name: ColumnType(Kind.NUMBER if column.is_numeric else Kind.TEXT)
        for column in table.attributes.stored
    }
    plan = replace(dataset.plan, types=types)
    return replace(dataset, plan=plan, table=replace(table, plan=plan))


def _check_options(path: str, plan: ReadPlan, options: ReadRequest, is_alone: bool) -> None:
    """Refuse an option that would have read the original files in another way."""
    if options.layout not in (None, "baskets", plan.layout):
        raise UsageError(
            f"{path} was prepared with the layout {plan.layout}; "
            f"give --layout {options.layout} to mrtool init, with the original files"
        )
    if options.bins and plan.layout != "table":
        raise UsageError(f"--bins is for a table, and {path} was not made from one; leave it out")
    settled = ReadRequest().following(plan)
    if settled.returns is None:
        settled = replace(settled, returns="drop" if plan.quantity_column else "keep")
    for option in options.options(without=_OPEN_OPTIONS | _COLUMN_OPTIONS):
        given, stored = getattr(options, option.name), getattr(settled, option.name)
        if option.name in ROLE_OPTIONS and given and stored:
            given, stored = simplify(given), simplify(stored)
        if option.name == "name_column" and options.names:
            continue
        if given not in (None, stored) and (is_alone or option.name in _MEANING_OPTIONS):
            raise UsageError(
                f"{path} was prepared without this {option.flag}; leave it out, or give it to "
                "mrtool init, with the original files"
            )


def _check_column_options(path: str, dataset: Dataset, options: ReadRequest) -> set[str]:
    """Refuse options that give a column another role than it had. Return the columns to exclude."""
    layout = dataset.plan
    numeric = set()
    excludable = layout.other_columns + layout.id_columns
    if dataset.table:
        numeric = {column.name for column in dataset.table.attributes.numeric}
        excludable += layout.item_columns
    nominal = tuple(name for name in layout.item_columns if name not in numeric)
    _find_columns(path, options.basket_column, "--basket-column", basket_columns(layout))
    _find_columns(path, options.item_column, "--item-column", layout.item_columns)
    _find_columns(path, options.keep_column, "--keep-column", layout.item_columns)
    _find_columns(path, options.text_column, "--text-column", nominal)
    return _find_columns(path, options.exclude_column, "--exclude-column", excludable)


def _find_columns(
    path: str, wanted: tuple[str, ...], option: str, allowed: tuple[str, ...]
) -> set[str]:
    """Return the columns that an option names. Positions are ignored, as no dataset keeps them."""
    from mrtool.readers.sniff.roles import find_column

    try:
        return {find_column(path, allowed, name, option) for name in wanted if not name.isdigit()}
    except UsageError:
        raise UsageError(
            f"{path} was prepared with other columns; "
            f"give {option} to mrtool init, with the original files"
        ) from None


def _copy_to_scratch(path: str, runner: Runner) -> str:
    """Copy a dataset that only the driver has to where workers can read it."""
    files = runner.files
    folder = runner.new_path("dataset")
    files.make_folder(folder)
    for name in files.names(path):
        if files.kind(f"{path}/{name}") == "file":
            files.copy(f"{path}/{name}", f"{folder}/{name}")
    return folder
