"""Reading new files in the way that a dataset's own were read, for `mrtool init --append`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.options.read import ReadOptions
from mrtool.readers.inputs import Data, InputPieces, empty_input_error, input_paths, read_input
from mrtool.readers.reader import Piece

if TYPE_CHECKING:
    from mrtool.dataset.table import Table


def read_appended(path: str, data: Data, options: ReadOptions, runner: Runner) -> InputPieces:
    """Return the pieces of the dataset at a path, followed by those of `data`."""
    with runner.secondary_input("the dataset"):
        old = read_input(path, ReadOptions(bins=options.bins), runner)
    old_piece = old.pieces[0]
    table = old_piece.table if isinstance(old_piece, Dataset) else old_piece
    if any(is_dataset(new_path, runner.files) for new_path in input_paths(data) or ()):
        raise UsageError(
            "--append adds files; to join datasets, give them all to init with a new -o"
        )
    new = read_input(data, _inherit_columns(options, old_piece.plan, table), runner)
    if not any(map(_count_rows, new.pieces)):
        raise empty_input_error(new.source)
    new_pieces = new.pieces
    if table:
        new_pieces = [_rename_columns_like(table, piece) for piece in new_pieces]
    return new._replace(
        source=f"{path} and {new.source}", pieces=old.pieces + new_pieces, stored_datasets=1
    )


def _inherit_columns(options: ReadOptions, layout: ReadPlan, table: "Table | None") -> ReadOptions:
    """Return options that give new files the columns, and the types, that the dataset has."""
    if layout.layout == "long" and not options.has_columns:
        options = replace(options, basket_column=layout.id_columns, item_column=layout.item_columns)
    if not table:
        return options
    columns = table.attributes.stored
    return replace(
        options,
        layout="table",
        item_column=tuple(column.name for column in columns),
        text_column=tuple(column.name for column in columns if column.values is not None),
        number_column=tuple(column.name for column in columns if column.values is None),
    )


def _count_rows(piece: Piece) -> int:
    return piece.baskets if isinstance(piece, Dataset) else piece.rows


def _rename_columns_like(table: "Table", piece: Piece) -> Piece:
    """Give a new table the old one's names, since a new file may spell them in its own way."""
    if isinstance(piece, Dataset):  # as an empty file gives
        return piece
    pairs = zip(piece.attributes.stored, table.attributes.stored, strict=True)
    columns = tuple(new._replace(name=old.name) for new, old in pairs)
    return replace(piece, attributes=replace(piece.attributes, stored=columns))
