"""Suggestions in each format. Workers make the text of their own."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, batch_of, from_numpy, to_numpy
from mrtool.escape import visible
from mrtool.mining.measures import SIDES, is_count
from mrtool.output.formats import ResultWriter
from mrtool.output.writers.columns import (
    PLAIN_ID,
    joined,
    named_lists,
    packed_lines,
    spelt_ids,
    texts_of,
    with_nulls,
)
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.table import shown_name, shown_numbers
from mrtool.output.writers.text import csv_name, framed, json_name, number_texts
from mrtool.sizes import MIB


class SuggestionColumns:
    """The Arrow columns that users see."""

    def __init__(self, names: Names, measures: tuple[str, ...]) -> None:
        self._names, self._measures = names.to_arrow().cast(pa.string()), measures
        self.schema = pa.schema(
            [("basket", pa.string()), ("rank", pa.int64()), ("item", pa.string())]
            + [(side, pa.list_(pa.string())) for side in SIDES["rules"]]
            + [(name, pa.int64() if is_count(name) else pa.float64()) for name in measures]
        )

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch_of(
            basket=batch["basket"],
            rank=batch["rank"],
            item=self._names.take(batch["item"]),
            **{side: named_lists(batch[side], self._names) for side in SIDES["rules"]},
            **{name: with_nulls(to_numpy(batch[name])) for name in self._measures},
        ).cast(self.schema, safe=False)


def suggestion_writer(format_name: str, names: Names, measures: tuple[str, ...]) -> ResultWriter:
    if format_name == "parquet":
        return ParquetWriter(SuggestionColumns(names, measures), MIB)
    return _TextWriter(format_name, names, measures)


class _TextWriter:
    def __init__(self, format_name: str, names: Names, measures: tuple[str, ...]) -> None:
        self._format, self._measures = format_name, measures
        self._is_json = format_name in ("json", "jsonl")
        self._spell = {"csv": csv_name, "table": shown_name}.get(format_name, json_name)
        self._names = texts_of(self._spell(name.decode()) for name in names)
        lists, self._header = ("item", *SIDES["rules"]), ""
        if format_name == "table":
            self._shown = [name for name in measures if name not in ("support", "count")]
            numbers = ", ".join(f"{name} @" for name in self._shown)
            self._line = f"@  @. @  because of @  ({numbers})\n"
        elif format_name in ("csv", "tsv"):
            mark, self._cell = (",", '"[@]"') if format_name == "csv" else ("\t", "[@]")
            self._line = mark.join(["@", "@", *[self._cell] * 3, *"@" * len(measures)]) + "\n"
            self._header = mark.join(["basket", "rank", *lists, *measures]) + "\n"
        else:
            fields = [f'"{name}":@' for name in ("basket", "rank", "item")]
            fields += [f'"{side}":[@]' for side in lists[1:]] + [f'"{name}":@' for name in measures]
            self._line = "{" + ",".join(fields) + "}"
            self._line = f"{self._line}\n" if format_name == "jsonl" else f",\n{self._line}"

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        import pyarrow.compute as pc

        is_table = self._format == "table"
        (separator,) = texts_of([", " if is_table else ","])
        # A rule suggests to many baskets, so its text is made once.
        _, firsts, positions = np.unique(
            to_numpy(results["rule"]), return_index=True, return_inverse=True
        )
        rules, marks = results.take(from_numpy(firsts)), self._line.split("@")
        sides = (named_lists(rules[x], self._names) for x in SIDES["rules"][: 1 if is_table else 2])
        texts = [pc.binary_join(side, separator) for side in sides]
        texts += [self._numbers(x, rules) for x in (self._shown if is_table else self._measures)]
        fields = [
            self._baskets(results),
            results["rank"].cast(pa.large_string()),
            self._names.take(results["item"]),
            joined(marks[3:], texts).take(from_numpy(positions)),
        ]
        return packed_lines([*marks[:3], "", ""], fields)

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        return framed(encoded, self._header.encode(), is_array=self._format == "json")

    def _baskets(self, results: pa.RecordBatch) -> Array:
        ids = results["basket"]
        if self._format != "table":
            return spelt_ids(ids, self._basket, '"' * self._is_json)
        is_first = to_numpy(results["rank"]) == 1
        firsts = spelt_ids(ids.take(from_numpy(np.flatnonzero(is_first))), visible, "")
        texts = pa.concat_arrays([texts_of([""]), joined(["Basket ", "\n"], [firsts])])
        return texts.take(from_numpy(np.cumsum(is_first) * is_first))

    def _basket(self, text: str) -> str:
        """In a spreadsheet, an id that could start a formula is a list, as an item is."""
        if self._is_json:
            return json_name(text)
        is_plain = re.fullmatch(PLAIN_ID, text)  # to Python, a letter need not be ASCII
        return text if is_plain else self._cell.replace("@", self._spell(text))

    def _numbers(self, name: str, results: pa.RecordBatch) -> Array:
        values = to_numpy(results[name])
        if self._format == "table":
            return shown_numbers(name, values)
        if is_count(name) and (np.abs(values) < 2**53).all():
            return from_numpy(values.astype(np.int64)).cast(pa.large_string())
        return number_texts(values, in_json=self._is_json)
