"""Writing Python values as the cells of CSV, so that every format gives the names that CSV does."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from mrtool.dataset.values import cell_texts


def write_columns(columns: Iterable[Sequence[Any]], rows: int, out: pa.NativeFile) -> None:
    """Write some rows as CSV. With no columns, that is `rows` empty lines.

    It takes columns so that built-in functions can do the work, without a call for each cell.
    """
    texts = [_quote_if_needed(cell_texts(column)) for column in columns]
    lines = map(",".join, zip(*texts, strict=True)) if texts else [""] * rows
    out.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


def _quote_if_needed(texts: Sequence[str]) -> Sequence[str]:
    """Put all cells of a column in quotes, if any of them needs that."""
    whole_column = "".join(texts)
    if not any(special in whole_column for special in ',"\r\n'):
        return texts
    return ['"' + text.replace('"', '""') + '"' for text in texts]
