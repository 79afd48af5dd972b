"""Deciding from the counts of a `TableScan` whether a table is one-hot, and what is numeric.

These rules see every row, where sniffing sees only a sample. Like sniffing, they stop and ask
rather than guess. In the examples, `/` ends a line.
"""

import numpy as np

from mrtool.errors import InputError
from mrtool.jit import Longs
from mrtool.options.read import ReadOptions
from mrtool.readers.ambiguity import AmbiguousInputError, Choices, repeat_option
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.roles import AS_TABLE, find_column, join_names
from mrtool.readers.text.cell_types import CellKind
from mrtool.readers.text.table_scan import TableScan

_CELLS_PER_STRAY_CELL = 10  # up to one cell in ten of another kind is taken for a slip
_MIN_CELLS_FOR_A_STRAY_FLAG = 4
_MAX_NOMINAL_LEVELS = 6  # a column of 2, 3, 4 and 5more is nominal, however rare the last is

# What a matrix of quantities bought looks like.
_MAX_QUANTITY_DENSITY = 0.4
_MIN_QUANTITY_COLUMNS = 3

# What a one-hot table with a few other columns looks like.
_MIN_FLAGS_PER_TRUE_FLAG = 5
_MIN_FLAG_COLUMNS_PER_OTHER = 8


def is_onehot(scan: TableScan, options: ReadOptions) -> bool:
    """Tell whether a table is one-hot: the user said so, or all cells are true, false or missing.

    A table that is nearly one-hot raises a question.
    """
    if options.layout == "onehot":
        _require_amounts(scan)
        return True
    if options.layout or options.text_column:
        return False
    declared = (scan.declared_values.get(name, []) for name in scan.names)
    if not all(len(values) <= 2 and grid.are_flags(values) for values in declared):
        return False
    if (scan.counts[CellKind.FLAG] == scan.counts[CellKind.PRESENT]).all():
        return True
    _reject_stray_cells_among_flags(scan)
    _reject_stray_columns_among_flags(scan)
    return False


def _require_amounts(scan: TableScan) -> None:
    has_other_cells = scan.counts[CellKind.AMOUNT] < scan.counts[CellKind.PRESENT]
    if has_other_cells.any():
        column = int(has_other_cells.argmax())
        name = scan.names[column]
        location, cell = scan.first_mismatch(CellKind.AMOUNT, column)
        raise InputError(
            f"{location}: {cell!r} in the column {name} is neither true nor false; "
            f"correct it, or add --exclude-column {name}"
        )


def _reject_stray_cells_among_flags(scan: TableScan) -> None:
    """Ask about sparse quantities, as in `tea,jam,egg / 1,0,0 / 0,2,0`, or a few slips in flags."""
    present, flags, amounts = scan.counts[[CellKind.PRESENT, CellKind.FLAG, CellKind.AMOUNT]]
    columns = len(scan.names)
    are_amounts = (amounts == present).all()
    is_sparse = scan.counts[CellKind.TRUE].sum() < _MAX_QUANTITY_DENSITY * scan.rows * columns
    are_quantities = are_amounts and is_sparse and columns >= _MIN_QUANTITY_COLUMNS
    allowed_in_short_column = np.where(present >= _MIN_CELLS_FOR_A_STRAY_FLAG, 1, 0)
    allowed_strays = np.maximum(present // _CELLS_PER_STRAY_CELL, allowed_in_short_column)
    if not (are_quantities or (present - flags <= allowed_strays).all()):
        return
    column = int((flags < present).argmax())
    location, cell = scan.first_mismatch(CellKind.FLAG, column)
    choices: Choices = {}
    if are_amounts:
        choices["if any amount above 0 means an item"] = ["--layout", "onehot"]
    raise AmbiguousInputError(
        f"{location}: {scan.names[column]} is {cell!r}, in what looks like a one-hot table",
        choices | AS_TABLE,
    )


def _reject_stray_columns_among_flags(scan: TableScan) -> None:
    """Ask about a column such as `day` beside many columns of flags that are seldom true."""
    flags = scan.counts[CellKind.FLAG]
    is_flag_column = flags == scan.counts[CellKind.PRESENT]
    true_flags = scan.counts[CellKind.TRUE][is_flag_column].sum()
    is_sparse = true_flags < flags[is_flag_column].sum() / _MIN_FLAGS_PER_TRUE_FLAG
    others = [scan.names[column] for column in np.flatnonzero(~is_flag_column)]
    if is_sparse and is_flag_column.sum() >= _MIN_FLAG_COLUMNS_PER_OTHER * len(others):
        raise AmbiguousInputError(
            f"{scan.source_name} looks like a one-hot table, except for {join_names(others)}",
            {"to leave that out": repeat_option("--exclude-column", others)} | AS_TABLE,
        )


def infer_decimal_marks(scan: TableScan, options: ReadOptions) -> list[CellKind | None]:
    """Return POINT or COMMA for each numeric column, and None for each nominal one.

    A column is numeric if ARFF or the options say so, or if all the cells that are present are
    numbers under one mark. It is never inferred to be if the options or ARFF make it nominal.
    """
    text_columns = _find_columns(scan, options.text_column, "--text-column")
    if options.label is not None:
        text_columns |= _find_columns(scan, (options.label or scan.names[-1],), "--label")
    required_numeric = _find_columns(scan, options.number_column, "the model")
    may_be_numeric = np.array(
        [name not in text_columns and name not in scan.declared_values for name in scan.names]
    )
    present = scan.counts[CellKind.PRESENT]
    fits_point = may_be_numeric & (present > 0) & (scan.counts[CellKind.POINT] == present)
    fits_comma = may_be_numeric & (present > 0) & (scan.counts[CellKind.COMMA] == present)
    marks_in_use = set()
    if (fits_point & ~fits_comma).any():
        marks_in_use.add(CellKind.POINT)
    if (fits_comma & ~fits_point).any():
        marks_in_use.add(CellKind.COMMA)

    marks: list[CellKind | None] = []
    for column, name in enumerate(scan.names):
        if name in scan.declared_numeric and may_be_numeric[column]:
            marks.append(CellKind.POINT)
        elif fits_point[column] and fits_comma[column]:
            marks.append(_choose_mark(scan, column, marks_in_use, options))
        elif fits_point[column]:
            marks.append(CellKind.POINT)
        elif fits_comma[column]:
            marks.append(CellKind.COMMA)
        elif name in required_numeric:
            marks.append(_require_numbers(scan, column))
        else:
            if may_be_numeric[column]:
                _reject_stray_words(scan, column)
            marks.append(None)
    return marks


def _find_columns(scan: TableScan, wanted: tuple[str, ...], option: str) -> set[str]:
    names = scan.files[0].names or []
    return {find_column(scan.source_name, names, name, option) for name in wanted}


def _choose_mark(
    scan: TableScan, column: int, marks_in_use: set[CellKind], options: ReadOptions
) -> CellKind:
    """Return the mark of a column such as 12 and 1,234, which can be read under either.

    It is the one that the user gave, or else the one that the other columns use. Failing that,
    commas between cells mean a point. Semicolons mean a comma, and other delimiters a point, unless
    the first cell with a mark has the other one.
    """
    if options.decimal:
        return CellKind[options.decimal.upper()]
    if len(marks_in_use) == 1:
        return next(iter(marks_in_use))
    delimiter = scan.formats[0].source.delimiter
    example = next((cell for cell in scan.sample_cells(column) if "." in cell or "," in cell), "")
    if delimiter == "," or (delimiter != ";" and "," not in example):
        return CellKind.POINT
    if delimiter == ";" and "." not in example:
        return CellKind.COMMA
    raise AmbiguousInputError(
        f"{scan.source_name}: {example} in the column {scan.names[column]} can be read in two ways",
        {f"for a decimal {mark}": ["--decimal", mark] for mark in ("point", "comma")},
    )


def _commoner_mark(counts: Longs) -> CellKind:
    """Return the mark under which more of a column's cells are numbers. A tie is a point."""
    return CellKind.POINT if counts[CellKind.POINT] >= counts[CellKind.COMMA] else CellKind.COMMA


def _require_numbers(scan: TableScan, column: int) -> CellKind:
    """Return the mark of a column that a model or a dataset has as numeric. 007 is 7 here."""
    counts = scan.counts[:, column]
    mark = _commoner_mark(counts)
    if counts[mark] + counts[CellKind.CODE] < counts[CellKind.PRESENT]:
        location, cell = scan.first_mismatch(mark, column)
        raise InputError(
            f"{location}: {cell!r} is not a number, but the column {scan.names[column]} was "
            "numeric in the earlier data; correct it, or leave the cell empty"
        )
    return mark


def _reject_stray_words(scan: TableScan, column: int) -> None:
    """Ask about a few words such as `ca. 3` among many numbers, as they are likely to be slips."""
    counts = scan.counts[:, column]
    mark = _commoner_mark(counts)
    strays = counts[CellKind.PRESENT] - counts[mark]
    allowed_strays = max(1, counts[CellKind.PRESENT] // _CELLS_PER_STRAY_CELL)
    if not 0 < strays <= allowed_strays or counts[CellKind.CODE]:
        return
    if len(set(scan.sample_cells(column))) > _MAX_NOMINAL_LEVELS:
        name = scan.names[column]
        location, cell = scan.first_mismatch(mark, column)
        raise AmbiguousInputError(
            f"{location}: {cell!r} is not a number like the rest of the column {name}, so it "
            "needs correcting",
            {"if the column holds names": ["--text-column", name]},
        )
