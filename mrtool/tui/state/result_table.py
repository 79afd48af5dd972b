"""Results in memory, to search, sort and export. No step takes Python's time for each row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.model import Model
from mrtool.engine import Settings
from mrtool.engine.arrays import from_numpy, offsets_of, to_lists
from mrtool.engine.keys import sorted_order
from mrtool.errors import InputError
from mrtool.escape import visible
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.measures import (
    DEFAULT_MEASURES,
    DEFAULT_SORT_MEASURE,
    MEASURES,
    NAMED_MEASURES,
    SIDES,
    STORED_MEASURES,
    WEIGHT,
    compute_measure,
)
from mrtool.mining.results.order import SORT_KEY_COLUMN, ResultOrder, measure_scores
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format, make_writer
from mrtool.output.writers.display import format_item
from mrtool.tui.state.search import Term, fold, parse_search

ALL_MEASURES = (*NAMED_MEASURES, *STORED_MEASURES)
POSITION = "position"
"""Sorting by this, in place of a measure, keeps the order of the file or the model."""
_FINDING_COLUMNS = (*STORED_MEASURES, "group", "evidence", "rules")
_EXPORT_BATCH_ROWS = 1 << 14


@dataclass(frozen=True)
class ViewSettings:
    """Which results are in view, and in what order.

    `search` is in the language of the module `search`.
    `thresholds` has the worst value that each of some measures may have.
    """

    sort: str
    search: str = ""
    thresholds: Mapping[str, float] = field(default_factory=dict)


class ResultTable:
    """Results from a file, or a model's rules. A row is a position in that order.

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
        self.are_findings = result_schema.has_groups
        self.unit = "rows" if model else "baskets"
        self.item_separator = " AND " if model else ", "
        self.has_side_counts = "antecedent_count" in results.schema.names
        stored = [name for name in results.schema.names if name in ALL_MEASURES]
        computable = MEASURES[self.kind] if self.has_side_counts else ()
        self.measures = list(dict.fromkeys([*stored, *computable]))
        self.are_negative = self.kind == "itemsets" and "expected" in self.measures
        self._results = results
        self._names = [name.decode() for name in result_schema.names]
        self._sides = [to_lists(results[side]) for side in SIDES[self.kind]]
        self._groups = [to_lists(results["group"])] if self.are_findings else []
        self._values: dict[str, Floats] = {}
        self._extremes: dict[str, list[float]] = {}
        self._orders: dict[str, Longs] = {POSITION: np.arange(len(self))}

    def __len__(self) -> int:
        return int(self._results.num_rows)

    @property
    def noun(self) -> str:
        """What the rows are called, in the plural."""
        if self.are_findings:
            return "findings"
        return "pairs" if self.are_negative else self.kind

    def initial_view(self, sort: str | None) -> ViewSettings:
        """Return a view of all rows, sorted as was asked if the table has that measure.

        Otherwise a model, findings and negative pairs keep their order. The rest are best first.
        """
        if sort == POSITION:
            return ViewSettings(POSITION)
        candidates = [(sort or "").lower().replace("-", "_")]
        if not (self.model or self.are_findings or self.are_negative):
            candidates += [WEIGHT, DEFAULT_SORT_MEASURE[self.kind], *self.measures]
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

    def extreme_values(self, name: str) -> list[float]:
        """Return the values of a measure that may be the longest to write.

        They are the lowest and the highest that are finite, and the lowest that is above zero.
        """
        if name not in self._extremes:
            values = self.values(name)
            finite = values[np.isfinite(values)]
            parts = [part for part in (finite, finite[finite > 0]) if len(part)]
            self._extremes[name] = [end for part in parts for end in (part.min(), part.max())]
        return self._extremes[name]

    def shown_names(self) -> Iterator[str]:
        """Yield the name of every item, ready to be shown."""
        return map(self._shown_name, range(len(self._names)))

    def side_names(self, row: int) -> list[list[str]]:
        """Return the names of the items on each side of a row, ready to be shown."""
        return [self._names_in(side, row) for side in self._sides]

    def side_texts(self, row: int) -> list[str]:
        """Return each side of a row as one text."""
        return [self.item_separator.join(names) for names in self.side_names(row)]

    def text(self, row: int) -> str:
        """Return a whole rule or itemset as one text."""
        return " ⇒ ".join(self.side_texts(row))

    def family(self, row: int) -> list[str]:
        """Return the names of all items of a finding, ready to be shown."""
        return self._names_in(self._groups[0], row)

    def evidence(self, row: int) -> str:
        """Return a finding's sentence, ready to be shown."""
        return visible(self._results["evidence"][row].as_py())

    def has_rules_behind(self, row: int) -> bool:
        """Return whether the file has the rules behind a finding, as only some formats can."""
        return len(self._results["rules"][row]) > 0

    def rules_behind(self, row: int) -> "ResultTable":
        """Return a table of the rules behind a finding, or failing those, of its leading rule."""
        rules = self.take(np.array([row]))
        if self.has_rules_behind(row):
            rules = pa.RecordBatch.from_struct_array(rules["rules"].flatten())
        rules = rules.select([name for name in rules.schema.names if name not in _FINDING_COLUMNS])
        measures = tuple(name for name in DEFAULT_MEASURES["rules"] if name in rules.schema.names)
        result_schema = replace(self.result_schema, measures=measures, has_groups=False)
        return ResultTable(self.source, result_schema, rules)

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

    def best(self, sort: str, count: int) -> pa.RecordBatch:
        """Return the first results by a measure, with ties in the order that `mine` gives them."""
        if sort == POSITION or not len(self):
            return self._results.slice(0, count)
        order = ResultOrder(self.kind, sort, self.result_schema.totals, len(self._names))
        candidates = pa.concat_batches(list(order.top_candidates([self._results], count)))
        return candidates.take(from_numpy(sorted_order(candidates, [SORT_KEY_COLUMN])[:count]))

    def export(self, rows: Longs, path: str) -> None:
        """Write some rows to a file, in the format that its suffix names."""
        if len(rows) and "count" not in self.measures:
            raise InputError(f"{self.source} has no column count, which an export needs")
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

    def _shown_name(self, item: int) -> str:
        return self._names[item] if self.model else format_item(self._names[item])

    def _names_in(self, lists: tuple[Ints, Ints], row: int) -> list[str]:
        offsets, items = lists
        return list(map(self._shown_name, items[offsets[row] : offsets[row + 1]]))

    @cached_property
    def _folded_names(self) -> list[str]:
        return list(map(fold, self._names))

    def _matches_search(self, search: str) -> NDArray[np.bool_]:
        is_match = np.ones(len(self), np.bool_)
        for term in parse_search(search, self._folded_names):
            is_match &= self._has_item_for(term) != term.is_barred
        return is_match

    def _has_item_for(self, term: Term) -> NDArray[np.bool_]:
        """Return for each row whether it has an item that matches a term, on the term's side.

        A term with no side also looks in a finding's family.
        """
        has_item = np.zeros(len(self), np.bool_)
        if not len(self):
            return has_item
        names = self._folded_names
        is_wanted = np.fromiter(map(term.matches, names), np.bool_, len(names))
        if term.side is None:
            lists = self._sides + self._groups
        else:
            lists = self._sides[term.side : term.side + 1]
        for offsets, items in lists:
            has_item |= np.diff(offsets_of(is_wanted.take(items))[offsets]) > 0
        return has_item
