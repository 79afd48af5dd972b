"""Results in memory, to search, sort and export. No step takes Python's time for each row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.model import Model
from mrtool.engine import Settings
from mrtool.engine.arrays import from_numpy, to_lists
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.measures import (
    DEFAULT_SORT_MEASURE,
    HOLDOUT_PREFIX,
    MEASURES,
    SIDES,
    compute_measure,
)
from mrtool.mining.results.order import measure_scores
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format, make_writer
from mrtool.output.writers.display import format_item

ALL_MEASURES = (*MEASURES["rules"], *(HOLDOUT_PREFIX + name for name in MEASURES["rules"]))
POSITION = "position"
"""Sorting by this, in place of a measure, keeps the order of the file or the model."""
_EXPORT_BATCH_ROWS = 1 << 14


@dataclass(frozen=True)
class ViewSettings:
    """Which results are in view, and in what order.

    In `search`, each term between commas must be part of some item's name, in any case, or with
    `!` before it, of none. With `=>`, a term applies only to its own side of the rule.
    `thresholds` has the worst value that each of some measures may have.
    """

    sort: str
    search: str = ""
    thresholds: Mapping[str, float] = field(default_factory=dict)


class ResultTable:
    """Rules or itemsets from a file, or a model's rules. A row is a position in that order.

    `results` is a batch as the miners make them, and may have measures as columns too.
    """

    def __init__(
        self,
        source: str,
        result_schema: ResultSchema,
        results: pa.RecordBatch,
        model: Model | None = None,
    ) -> None:
        self.source = source
        self.result_schema = result_schema
        self.model = model
        self.kind = result_schema.kind
        self.unit = "rows" if model else "baskets"
        self.item_separator = " AND " if model else ", "
        self.has_side_counts = "antecedent_count" in results.schema.names
        stored = [name for name in results.schema.names if name in ALL_MEASURES]
        computable = MEASURES[self.kind] if self.has_side_counts else ()
        self.measures = list(dict.fromkeys([*stored, *computable]))
        self._results = results
        self._names = [name.decode() for name in result_schema.names]
        self._folded_names = [name.casefold() for name in self._names]
        self._sides = [to_lists(results[side]) for side in SIDES[self.kind]]
        self._values: dict[str, Floats] = {}
        self._orders: dict[str, Longs] = {POSITION: np.arange(len(self))}

    def __len__(self) -> int:
        return int(self._results.num_rows)

    def initial_view(self, sort: str | None) -> ViewSettings:
        """Return a view of all rows, sorted as was asked if the table has that measure.

        Otherwise a model is in its own order, and results are best first.
        """
        candidates = [(sort or "").lower().replace("-", "_")]
        if not self.model:
            candidates += [DEFAULT_SORT_MEASURE[self.kind], *self.measures]
        return ViewSettings(next((name for name in candidates if name in self.measures), POSITION))

    @cached_property
    def is_rounded(self) -> bool:
        """Whether the file's measures are not quite those of the counts that they imply."""
        if self.model or not self.has_side_counts:
            return False
        count_columns = [name for name in self._results.schema.names if "count" in name]
        exact = compute_measure(
            "lift", self._results.select(count_columns), self.result_schema.totals
        )
        return not np.allclose(exact, self.values("lift"), rtol=1e-7, atol=0)

    def values(self, name: str) -> Floats:
        """Return one of the `measures` for every row."""
        if name not in self._values:
            self._values[name] = compute_measure(name, self._results, self.result_schema.totals)
        return self._values[name]

    def side_names(self, row: int) -> list[list[str]]:
        """Return the names of the items on each side of a row, ready to be shown."""
        sides = []
        for offsets, items in self._sides:
            names = [self._names[item] for item in items[offsets[row] : offsets[row + 1]]]
            sides.append(names if self.model else list(map(format_item, names)))
        return sides

    def side_texts(self, row: int) -> list[str]:
        """Return each side of a row as one text."""
        return [self.item_separator.join(names) for names in self.side_names(row)]

    def text(self, row: int) -> str:
        """Return a whole rule or itemset as one text."""
        return " ⇒ ".join(self.side_texts(row))

    def take(self, rows: Longs) -> pa.RecordBatch:
        """Return some rows as a batch of results."""
        return self._results.take(from_numpy(rows))

    def matching_rows(self, view: ViewSettings) -> Longs:
        """Return the rows in a view, best first. Ties go by count, and then keep their order."""
        is_match = self._matches_search(view.search)
        for name, threshold in view.thresholds.items():
            min_merit = measure_scores(name, np.array([float(threshold)]))
            is_match &= measure_scores(name, self.values(name)) >= min_merit
        order = self._best_first(view.sort)
        return order[is_match[order]]

    def export(self, rows: Longs, path: str) -> None:
        """Write some rows to a file, in the format that its suffix names."""
        writer = make_writer(choose_format(path, None), self.result_schema, Settings().memory_bytes)
        starts = range(0, len(rows), _EXPORT_BATCH_ROWS)
        batches = (self.take(rows[start : start + _EXPORT_BATCH_ROWS]) for start in starts)
        with Destination(path) as destination:
            destination.write(writer.chunks(map(writer.encode, batches)))

    def _best_first(self, sort: str) -> Longs:
        if sort not in self._orders:
            # `lexsort` is stable, and its last key comes first. Inverting a merit reverses it.
            names = [name for name in ("count", sort) if name in self.measures]
            self._orders[sort] = np.lexsort(
                [~measure_scores(name, self.values(name)) for name in names]
            )
        return self._orders[sort]

    def _matches_search(self, search: str) -> NDArray[np.bool_]:
        left, arrow, right = search.casefold().partition("=>")
        if not arrow:
            return self._matches_terms(left, self._sides)
        antecedent, consequent = self._sides[:1], self._sides[1:]
        return self._matches_terms(left, antecedent) & self._matches_terms(right, consequent)

    def _matches_terms(self, terms: str, sides: list[tuple[Ints, Ints]]) -> NDArray[np.bool_]:
        is_match = np.ones(len(self), np.bool_)
        for term in map(str.strip, terms.split(",")):
            if text := term.removeprefix("!").strip():
                has_item = self._has_item_with(text, sides)
                is_match &= ~has_item if term.startswith("!") else has_item
        return is_match

    def _has_item_with(self, text: str, sides: list[tuple[Ints, Ints]]) -> NDArray[np.bool_]:
        """Return for each row whether these sides have an item with `text` in its name."""
        has_item = np.zeros(len(self), np.bool_)
        if not len(self):
            return has_item
        names = self._folded_names
        is_wanted = np.fromiter((text in name for name in names), np.bool_, len(names))
        for offsets, items in sides:
            has_item |= np.logical_or.reduceat(is_wanted.take(items), offsets[:-1])
        return has_item
