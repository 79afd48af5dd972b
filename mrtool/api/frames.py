"""Turning scikit-learn's X into a block of rows, with numeric and nominal features."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import (
    BINARY_VALUES,
    KIND_NOUNS,
    Feature,
    FeatureSchema,
    are_binary,
)
from mrtool.classifier.data.vocabulary import Vocabulary
from mrtool.dataset.items import Names
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.dataset.values import cell_text, clean_name
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints
from mrtool.readers.cells.convert import parse_values
from mrtool.readers.cells.kinds import Trait, classify_text, has_trait, is_na_a_code
from mrtool.readers.cells.missing import NA, MissingWords

_MISSING_WORDS = MissingWords.from_option(None)


class FeatureFrame:
    """An array or a data frame as `columns`, which are flat arrays that each keep their type."""

    def __init__(self, data: Any, estimator: Any) -> None:
        from sklearn.utils.validation import check_array

        self._categories: set[int] = set()
        if hasattr(data, "columns") and min(data.shape) > 0:
            series = _series_of(data)
            self.columns = list(map(_to_array, series))
            self._categories = {
                n for n, one in enumerate(series) if str(getattr(one, "dtype", "")) == "category"
            }
        else:
            kind = object if isinstance(data, list) and np.asarray(data).dtype.kind == "U" else None
            matrix = check_array(
                data, dtype=kind, ensure_all_finite="allow-nan", estimator=estimator
            )
            self.columns = list(matrix.T)

    def schema(self, names: Sequence[str], label: str, classes: tuple[str, ...]) -> FeatureSchema:
        """Return the schema of the columns, with the plan that reads a file in the same way."""
        features = []
        types = {label: ColumnType(keeps_na=True)} if NA in classes else {}
        for position, name in enumerate(map(clean_name, names)):
            types[name], values = self._describe(position)
            features.append(Feature(name, values))
        types = {name: one for name, one in types.items() if one != ColumnType()}
        return FeatureSchema(tuple(features), label, classes, ReadPlan("table", types=types))

    def _describe(self, position: int) -> tuple[ColumnType, tuple[str, ...] | None]:
        """Return a column's type, and its values if it is nominal."""
        column = self.columns[position]
        is_category = position in self._categories
        if column.dtype.kind == "M" and not is_category:
            return ColumnType(Kind.TIME), None
        if not is_category and (values := _numbers(column)) is not None:
            is_binary = are_binary(values).all() and not np.isnan(values).all()
            return ColumnType(Kind.NUMBER), BINARY_VALUES if is_binary else None
        texts, positions = _texts(column)
        traits = classify_text(texts, _MISSING_WORDS)[positions]
        counts = {trait: int(has_trait(traits, trait).sum()) for trait in Trait}
        if not is_category and (time_type := _time_type(counts)):
            return time_type, None
        keeps_na = is_na_a_code(counts[Trait.PEER_OF_NA], counts[Trait.PRESENT])
        names = {name.decode() for name in _MISSING_WORDS.blank(texts, keeps_na)}
        return ColumnType(keeps_na=keeps_na), tuple(sorted(names - {""}))

    def block(self, schema: FeatureSchema) -> Block:
        """Encode the rows under a schema. Their labels are all 0."""
        rows = len(self.columns[0])
        numeric, nominal = [], []
        for feature, column in zip(schema.features, self.columns, strict=True):
            column_type = schema.type_of(feature)
            if feature.values is not None:
                names, positions = _texts(column)
                texts = map(bytes.decode, _MISSING_WORDS.blank(names, column_type.keeps_na))
                vocabulary = Vocabulary(feature.values)
                unseen_code = feature.last_code + 1
                codes = [(vocabulary.find(text) or unseen_code) if text else 0 for text in texts]
                nominal.append(np.array(codes, np.int32)[positions])
            elif schema.kind_of(feature) != Kind.NUMBER:
                numeric.append(_seconds(column, feature.name, column_type))
            elif (values := _numbers(column)) is not None and not np.isinf(values).any():
                numeric.append(values)
            else:
                raise InputError(
                    f"{feature.name} must hold finite numbers or missing values; correct it"
                )
        return Block(
            np.array(numeric, np.float64).reshape(-1, rows),
            np.array(nominal, np.int32).reshape(-1, rows),
            np.zeros(rows, np.int32),
        )


def _series_of(frame: Any) -> list[Any]:
    """Return the columns of a frame of pandas, Polars or Arrow."""
    if hasattr(frame, "items"):
        return [series for _, series in frame.items()]
    return list(frame.get_columns() if hasattr(frame, "get_columns") else frame.columns)


def _to_array(series: Any) -> NDArray[Any]:
    """Return a column as an array. Times with a zone stay objects, which keep their local time."""
    kind = getattr(series, "dtype", None) or getattr(series, "type", None)
    if getattr(kind, "time_zone", None):
        return np.array(series.to_list(), object)
    if getattr(kind, "tz", None) and hasattr(series, "to_pylist"):
        return np.array(series.to_pylist(), object)
    return np.asarray(series)


def _time_type(counts: dict[Trait, int]) -> ColumnType | None:
    """Return the type of a column whose cells are all times of day, or all dates in one order."""
    present = counts[Trait.PRESENT]
    if not present:
        return None
    if counts[Trait.CLOCK] == present:
        return ColumnType(Kind.CLOCK)
    fitting = {"dmy": counts[Trait.DAY_FIRST], "mdy": counts[Trait.MONTH_FIRST]}
    orders = [order for order, cells in fitting.items() if cells == present]
    if len(orders) == 1:
        return ColumnType(Kind.TIME, date_order=orders[0])
    return ColumnType(Kind.TIME) if orders and not counts[Trait.UNCLEAR_DATE] else None


def _seconds(column: NDArray[Any], name: str, column_type: ColumnType) -> Floats:
    """Return a column of dates or of times of day in seconds, with NaN for missing values."""
    if column.dtype.kind == "M" and column_type.kind == Kind.TIME:
        return np.asarray((column - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    texts, positions = _texts(column)
    values = parse_values(texts, column_type.kind, column_type)
    traits = classify_text(texts, _MISSING_WORDS)
    is_misfit = np.isnan(values) & has_trait(traits, Trait.PRESENT)
    if not column_type.date_order:  # nothing in training showed whether the day comes first
        is_misfit |= has_trait(traits, Trait.UNCLEAR_DATE)
    if is_misfit.any():
        raise InputError(
            f"{texts[int(is_misfit.argmax())]!r} in {name} is not {KIND_NOUNS[column_type.kind]} "
            "as training had them; correct it"
        )
    return np.asarray(values[positions])


def _is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN, NaT or pandas's NA, which cannot be compared."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _numbers(column: NDArray[Any]) -> Floats | None:
    """Return a column as floats, with NaN for missing values, or None if it holds anything else."""
    if column.dtype.kind in "iuf":
        return column.astype(np.float64)
    if column.dtype.kind != "O":
        return None
    values = []
    for value in column:
        is_number = isinstance(value, numbers.Number) and not isinstance(value, bool)
        if not is_number and not _is_missing(value):
            return None
        values.append(value if is_number else np.nan)
    return np.array(values, np.float64)


def _texts(column: NDArray[Any]) -> tuple[Names, Ints]:
    """Return the text of each distinct value, and each row's position among those texts.

    A missing value has an empty text.
    """
    if column.dtype.kind in "biuf":
        distinct, which = np.unique(column, return_inverse=True)
        spelt = map(cell_text, distinct.tolist())
        return Names.from_iterable(map(str.encode, spelt)), which.astype(np.int32)
    if column.dtype.kind == "M":  # finer units would be listed as integers
        column = column.astype("M8[us]")
    positions: dict[Any, int] = {}
    try:
        rows = np.fromiter(
            (positions.setdefault(x, len(positions)) for x in column.tolist()), np.int32
        )
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a number ({error})") from error
    texts = ("" if _is_missing(value) else clean_name(cell_text(value)) for value in positions)
    return Names.from_iterable(text.encode(errors="replace") for text in texts), rows
