"""Turning scikit-learn's X into a block of rows, with numeric and nominal features."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import BINARY_VALUES, Feature, FeatureSchema, are_binary
from mrtool.classifier.data.vocabulary import Vocabulary
from mrtool.dataset.values import cell_text, clean_name
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints


class FeatureFrame:
    """An array or a data frame as `columns`, which are flat arrays that each keep their type."""

    def __init__(self, data: Any, estimator: Any) -> None:
        from sklearn.utils.validation import check_array

        self._categories: set[int] = set()
        if hasattr(data, "columns") and min(data.shape) > 0:
            series = _series_of(data)
            self.columns = list(map(np.asarray, series))
            self._categories = {
                n for n, one in enumerate(series) if str(getattr(one, "dtype", "")) == "category"
            }
        else:
            kind = object if isinstance(data, list) and np.asarray(data).dtype.kind == "U" else None
            matrix = check_array(
                data, dtype=kind, ensure_all_finite="allow-nan", estimator=estimator
            )
            self.columns = list(matrix.T)

    def features(self, names: Sequence[str]) -> tuple[Feature, ...]:
        """Decide for each column whether it is numeric or nominal."""
        return tuple(Feature(clean_name(name), self._values(n)) for n, name in enumerate(names))

    def _values(self, position: int) -> tuple[str, ...] | None:
        """Return a nominal column's values, or None for a numeric column."""
        column = self.columns[position]
        if position in self._categories or (values := _numbers(column)) is None:
            return tuple(sorted(set(_texts(column)[0]) - {""}))
        return BINARY_VALUES if are_binary(values).all() and not np.isnan(values).all() else None

    def block(self, schema: FeatureSchema) -> Block:
        """Encode the rows under a schema. Their labels are all 0."""
        rows = len(self.columns[0])
        numeric, nominal = [], []
        for feature, column in zip(schema.features, self.columns, strict=True):
            if feature.values is not None:
                texts, positions = _texts(column)
                vocabulary = Vocabulary(feature.values)
                unseen_code = feature.last_code + 1
                codes = [(vocabulary.find(text) or unseen_code) if text else 0 for text in texts]
                nominal.append(np.array(codes, np.int32)[positions])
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


def _texts(column: NDArray[Any]) -> tuple[list[str], Ints]:
    """Return the text of each distinct value, and each row's position among those texts.

    A missing value has an empty text.
    """
    if column.dtype.kind in "biuf":
        distinct, which = np.unique(column, return_inverse=True)
        return list(map(cell_text, distinct.tolist())), which.astype(np.int32)
    positions: dict[Any, int] = {}
    try:
        rows = np.fromiter(
            (positions.setdefault(x, len(positions)) for x in column.tolist()), np.int32
        )
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a number ({error})") from error
    texts = ("" if _is_missing(value) else clean_name(cell_text(value)) for value in positions)
    return ["" if text == "?" else text for text in texts], rows
