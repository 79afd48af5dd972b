"""Reading more input as a dataset's own was read, and joining the two."""

from dataclasses import replace
from typing import TYPE_CHECKING

from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError, UsageError
from mrtool.options.reading import ReadOptions
from mrtool.readers.inputs import Data, Input, input_paths, read_input
from mrtool.readers.reader import Piece

if TYPE_CHECKING:
    from mrtool.dataset.table import Table


def read_after(path: str, data: Data, options: ReadOptions, runner: Runner) -> Input:
    """The pieces of the dataset at a path, and then those of `data`."""
    with runner.secondary_input("the dataset"):
        old = read_input(path, ReadOptions(bins=options.bins), runner)
    piece = old.pieces[0]
    origin, table = piece.origin, piece.table if isinstance(piece, Dataset) else piece
    if origin.layout == "long" and not options.has_columns:
        options = replace(options, basket_column=origin.id_columns, item_column=origin.item_columns)
    if table:
        columns = table.attributes.stored
        options = replace(
            options,
            layout="table",
            item_column=tuple(one.name for one in columns),
            text_column=tuple(one.name for one in columns if one.values is not None),
            number_column=tuple(one.name for one in columns if one.values is None),
        )
    if any(is_dataset(one, runner.files) for one in input_paths(data) or ()):
        raise UsageError(
            "--append adds files; to join datasets, give them all to init with a new -o"
        )
    new = read_input(data, options, runner)
    if not any(one.baskets if isinstance(one, Dataset) else one.rows for one in new.pieces):
        raise InputError(f"{new.source} is empty; give input with at least one row of data")
    pieces = [_named_like(table, one) if table else one for one in new.pieces]
    source = f"{path} and {new.source}"
    return new._replace(source=source, pieces=old.pieces + pieces, stored=1)


def _named_like(table: "Table", piece: Piece) -> Piece:
    """A new file may spell the names of the columns in its own way."""
    if isinstance(piece, Dataset):  # as an empty file gives
        return piece
    pairs = zip(piece.attributes.stored, table.attributes.stored, strict=True)
    stored = tuple(own._replace(name=old.name) for own, old in pairs)
    return replace(piece, attributes=replace(piece.attributes, stored=stored))
