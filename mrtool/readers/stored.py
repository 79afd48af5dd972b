"""Reading a dataset that `mrtool init` has prepared, under the options of a later run.

The layout and the roles of the columns were fixed when it was prepared, so an option may only
repeat them. A table is stored with its numbers, so it can still lose columns or take other bins.
"""

import os
from dataclasses import replace
from functools import partial

from mrtool.dataset.store import MANIFEST, open_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.storage.files import file_sha256
from mrtool.errors import UsageError
from mrtool.readers.reading import Piece
from mrtool.readers.request import ReadRequest


def read_stored(path: str, options: ReadRequest, runner: Runner) -> Piece:
    """Return the dataset at a path, or its table if that has to be turned into items afresh."""
    reachable_path = path if runner.tasks_can_reach(path) else _copy_to_scratch(path, runner)
    dataset = open_dataset(reachable_path, runner.files)
    # Its manifest has the checksum of every other file.
    runner.pin(
        f"the input {path}", partial(file_sha256, os.path.join(path, MANIFEST), runner.files)
    )
    dataset = replace(dataset, names=dataset.identities or dataset.names)
    if options.layout not in (None, "baskets", dataset.plan.layout):
        raise UsageError(
            f"{path} was prepared with the layout {dataset.plan.layout}; "
            f"give --layout {options.layout} to mrtool init, with the original files"
        )
    excluded = _check_column_options(path, dataset, options.without_inherited())
    table = dataset.table
    if table is None:
        return dataset
    excluded &= {column.name for column in table.attributes.columns}
    if len(excluded) == len(table.attributes.columns):
        raise UsageError(f"{path} has no column left for the items; exclude fewer")
    if not excluded and options.bins in (None, dataset.plan.bins):
        return dataset
    attributes = replace(table.attributes, excluded=table.attributes.excluded | excluded)
    return replace(table, attributes=attributes)


def _check_column_options(path: str, dataset: Dataset, options: ReadRequest) -> set[str]:
    """Refuse options that give a column another role than it had. Return the columns to exclude."""
    layout = dataset.plan
    numeric = set()
    excludable = layout.other_columns + layout.id_columns
    if dataset.table:
        numeric = {column.name for column in dataset.table.attributes.numeric}
        excludable += layout.item_columns
    nominal = tuple(name for name in layout.item_columns if name not in numeric)
    _find_columns(path, options.basket_column, "--basket-column", layout.id_columns)
    _find_columns(path, options.item_column, "--item-column", layout.item_columns)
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
