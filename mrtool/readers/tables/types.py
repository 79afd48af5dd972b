"""Inferring the types of columns from the counts of their cells' traits.

These rules see every row of a table, where sniffing sees only a sample. Like sniffing, they stop
and ask rather than guess. In the examples, `/` ends a line.
"""

from collections.abc import Sequence

import numpy as np

from mrtool.dataset.plan import ColumnType, Kind
from mrtool.jit import Longs
from mrtool.readers.ambiguity import AS_TABLE, AmbiguousInputError, repeat_option
from mrtool.readers.cells.kinds import Trait, is_na_a_code
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.tables import MAX_QUANTITY_DENSITY, MIN_QUANTITY_COLUMNS
from mrtool.readers.sniff.roles import find_column, join_names
from mrtool.readers.sniff.sample import ColumnSample
from mrtool.readers.tables.spellings import (
    MARK_TRAITS,
    ORDER_TRAITS,
    choose_spellings,
)
from mrtool.readers.tables.survey import Survey

_CELLS_PER_STRAY_CELL = 10  # up to one cell in ten may be of another kind than the rest
_MIN_CELLS_FOR_A_STRAY_FLAG = 4
_MAX_NOMINAL_LEVELS = 6  # a column of 2, 3, 4 and 5more is nominal, however rare the last is
_MAX_COMMON_WORDS = 3  # so few different words may be up to half of a column of numbers

# What a one-hot table with a few other columns looks like.
_MIN_FLAGS_PER_TRUE_FLAG = 5
_MIN_FLAG_COLUMNS_PER_OTHER = 8


def is_onehot(survey: Survey, sample: ColumnSample) -> bool:
    """Tell whether a table is one-hot: the user said so, or all cells are true, false or missing.

    A table that is nearly one-hot raises a question.
    """
    options = sample.options
    present, flags, amounts = survey.counts.T[[Trait.PRESENT, Trait.FLAG, Trait.AMOUNT]]
    if options.layout == "onehot":
        if (amounts < present).any():
            column = survey.columns[(amounts < present).argmax()]
            remedy = f"correct it, or add --exclude-column {column}"
            survey.reject_first(column, f"is neither true nor false; {remedy}", [Trait.AMOUNT])
        return True
    if options.layout or options.text_column:
        return False
    declared = (sample.nominal_values.get(name, ()) for name in survey.columns)
    if not all(len(values) <= 2 and grid.are_flags(values) for values in declared):
        return False
    if (flags == present).all():
        return True
    _reject_stray_cells_among_flags(survey)
    _reject_stray_columns_among_flags(survey)
    return False


def _reject_stray_cells_among_flags(survey: Survey) -> None:
    """Ask about sparse quantities, as in `tea,jam,egg / 1,0,0 / 0,2,0`, or a few slips in flags."""
    present, flags, amounts = survey.counts.T[[Trait.PRESENT, Trait.FLAG, Trait.AMOUNT]]
    columns = len(survey.columns)
    are_amounts = (amounts == present).all()
    positives, negatives = survey.counts.sum(axis=0)[[Trait.TRUE, Trait.NEGATIVE]]
    is_sparse = positives < MAX_QUANTITY_DENSITY * survey.rows * columns
    are_quantities = are_amounts and is_sparse and negatives <= positives // _CELLS_PER_STRAY_CELL
    allowed_in_short_column = np.where(present >= _MIN_CELLS_FOR_A_STRAY_FLAG, 1, 0)
    allowed_strays = np.maximum(present // _CELLS_PER_STRAY_CELL, allowed_in_short_column)
    are_slips = (present - flags <= allowed_strays).all()
    if are_slips or (are_quantities and columns >= MIN_QUANTITY_COLUMNS):
        choices = {"if any amount above 0 means an item": ["--layout", "onehot"]}
        survey.reject_first(
            survey.columns[(flags < present).argmax()],
            "is neither true nor false, in what looks like a one-hot table",
            lacking=[Trait.FLAG],
            choices=(choices if are_amounts else {}) | AS_TABLE,
        )


def _reject_stray_columns_among_flags(survey: Survey) -> None:
    """Ask about a column such as `day` beside many columns of flags that are seldom true."""
    present, flags, trues = survey.counts.T[[Trait.PRESENT, Trait.FLAG, Trait.TRUE]]
    is_flag_column = flags == present
    is_sparse = trues[is_flag_column].sum() < flags[is_flag_column].sum() / _MIN_FLAGS_PER_TRUE_FLAG
    others = [survey.columns[column] for column in np.flatnonzero(~is_flag_column)]
    if is_sparse and is_flag_column.sum() >= _MIN_FLAG_COLUMNS_PER_OTHER * len(others):
        raise AmbiguousInputError(
            f"{survey.source_name} looks like a one-hot table, except for {join_names(others)}",
            {"to leave that out": repeat_option("--exclude-column", others)} | AS_TABLE,
        )


def infer_types(
    survey: Survey, sample: ColumnSample, columns: Sequence[str]
) -> dict[str, ColumnType]:
    """Return the type of each of a table's `columns`. Any others in the survey only show spellings.

    It is text if the options say so, and else the one that an earlier input had. Otherwise the
    column has numbers, dates or times if its cells are those, but for a few words.
    """
    options = sample.options
    labels = [] if options.label is None else [options.label or survey.columns[-1]]
    text_columns = {find_column(sample.source, sample.names, name, "--label") for name in labels}
    text_columns.update(sample.given_texts, sample.nominal_values)
    counts_by_column = dict(zip(survey.columns, survey.counts, strict=True))
    earlier_types = options.earlier.types if options.earlier else {}
    if options.earlier and options.earlier.unread_columns and not options.earlier.item_columns:
        # A model with no conditions needs only the number of rows, so no cell can be wrong.
        earlier_types = dict.fromkeys(survey.columns, ColumnType())
    types = {}
    for column, counts in counts_by_column.items():
        if column in earlier_types:
            types[column] = earlier_types[column]
            continue
        kind = Kind.TEXT if column in text_columns else infer_kind(column, counts, sample)
        types[column] = ColumnType(
            kind,
            has_words=kind != Kind.TEXT and _fitting(kind, counts) < int(counts[Trait.PRESENT]),
            keeps_na=kind == Kind.TEXT and is_na_a_code(*counts[[Trait.PEER_OF_NA, Trait.PRESENT]]),
        )
    types = choose_spellings(types, counts_by_column, sample, columns)
    for column, column_type in types.items():
        _reject_misfits(survey, column, column_type, counts_by_column[column])
    return types


def infer_kind(column: str, counts: Longs, sample: ColumnSample) -> Kind:
    """Return the kind of a column. Digits that a typed format stores as text stay text."""
    declared = sample.kinds.get(column)
    if counts[Trait.TOO_LONG]:
        return Kind.TEXT
    if declared in (Kind.NUMBER, Kind.TIME, Kind.CLOCK):
        return declared
    present = counts[Trait.PRESENT]
    may_be_numbers = declared is None and not counts[Trait.CODE]
    kinds = [Kind.NUMBER, Kind.TIME, Kind.CLOCK] if may_be_numbers else [Kind.TIME, Kind.CLOCK]
    kind = max(kinds, key=lambda kind: _fitting(kind, counts))
    strays = present - _fitting(kind, counts)
    if declared in (Kind.FLAG, Kind.LIST) or not present or 2 * strays > present:
        return Kind.TEXT
    if strays:
        distinct = set(sample.cells[column])
        other_words = [cell for cell in distinct if not words.is_quantity(cell)]
        are_rare = strays <= max(1, present // _CELLS_PER_STRAY_CELL)
        are_few = kind == Kind.NUMBER and len(other_words) <= _MAX_COMMON_WORDS
        if len(distinct) <= _MAX_NOMINAL_LEVELS or not (are_rare or are_few):
            return Kind.TEXT
    return kind


def _fitting(kind: Kind, counts: Longs) -> int:
    """Return how many cells are of a kind, in whichever spelling suits most of them."""
    if kind == Kind.CLOCK:
        return int(counts[Trait.CLOCK])
    traits = MARK_TRAITS if kind == Kind.NUMBER else ORDER_TRAITS
    codes = counts[Trait.CODE] if kind == Kind.NUMBER else 0  # 007 is 7 where a format declares so
    return int(counts[list(traits.values())].max() + codes)


def _reject_misfits(survey: Survey, column: str, column_type: ColumnType, counts: Longs) -> None:
    """Refuse a cell in the other spelling, or a word where an earlier input had none."""
    if column_type.kind == Kind.NUMBER:
        trait, any_spelling = MARK_TRAITS[column_type.decimal], Trait.NUMBER
    elif column_type.kind == Kind.TIME:
        trait, any_spelling = ORDER_TRAITS[column_type.date_order or "dmy"], Trait.DATE
    elif column_type.kind == Kind.CLOCK:
        trait = any_spelling = Trait.CLOCK
    else:
        return
    if counts[trait] < counts[any_spelling]:
        survey.reject_first(
            column,
            "is not spelt like the rest, so it could be misread; spell all of them alike",
            having=any_spelling,
            lacking=[trait],
        )
    # An earlier input with numbers has shown that 007 is 7.
    fitting = [trait, Trait.CODE] if column_type.kind == Kind.NUMBER else [trait]
    if counts[fitting].sum() < counts[Trait.PRESENT] and not column_type.has_words:
        noun = "a number" if column_type.kind == Kind.NUMBER else "a date or a time"
        message = f"is not {noun}, as it was in the earlier data; correct it, or leave it empty"
        survey.reject_first(column, message, lacking=fitting)
