"""Results in memory, to search, sort, explain and export. No step takes Python for each row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.model import Model
from mrtool.classifier.text import condition, conditions, outcome
from mrtool.dataset.items import Names
from mrtool.engine import Settings
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.measures import (
    BEST_BY,
    HOLDOUT,
    MEASURES,
    SIDES,
    USUAL_MEASURES,
    Totals,
    is_count,
    measure,
)
from mrtool.mining.miner import ResultSchema
from mrtool.mining.results.order import merits
from mrtool.mining.saved.load import Saved
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format, make_writer
from mrtool.output.writers.table import shown_name

ALL_MEASURES = (*MEASURES["rules"], *(HOLDOUT + name for name in MEASURES["rules"]))
POSITION = "position"
"""Sorts as the file or the model has them."""
_EXPORTED_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Choice:
    """`limits` has the worst value that each of some measures may have."""

    sort: str
    search: str = ""
    limits: Mapping[str, float] = field(default_factory=dict)


class ResultTable:
    """`results` is a batch as the miners make them, and may have measures as columns too."""

    model: Model | None = None

    def __init__(
        self, source: str, legend: ResultSchema, results: pa.RecordBatch, unit: str
    ) -> None:
        self.source, self.legend, self.unit, self._results = source, legend, unit, results
        self.kind, self.has_counts = legend.kind, "antecedent_count" in results.schema.names
        stored = [name for name in results.schema.names if name in ALL_MEASURES]
        self.measures = list(dict.fromkeys([*stored, *MEASURES[self.kind] * self.has_counts]))
        self._names = [name.decode() for name in legend.names]
        self._folded = [name.casefold() for name in self._names]
        self._sides = [to_lists(results[side]) for side in SIDES[self.kind]]
        self._values: dict[str, Floats] = {}
        self._orders: dict[str, Longs] = {POSITION: np.arange(len(self))}

    @classmethod
    def of_saved(cls, saved: Saved) -> "ResultTable":
        """The counts of the 2x2 table follow from the usual measures, where the file has them."""
        numbers, columns = saved.measures, dict(saved.sides)
        for name, values in numbers.items():
            columns[name] = from_numpy(_whole(values) if is_count(name) else values)
        baskets = 0
        with np.errstate(all="ignore"):
            if {"count", "support"} <= numbers.keys() and len(saved):
                commonest = np.argmax(numbers["count"])  # which rounding has harmed least
                baskets = int(_whole(numbers["count"] / numbers["support"])[commonest])
            if baskets and {"confidence", "lift"} <= numbers.keys() and saved.kind == "rules":
                left = _whole(numbers["count"] / numbers["confidence"])
                right = _whole(baskets * numbers["confidence"] / numbers["lift"])
                columns["antecedent_count"] = from_numpy(left)
                columns["consequent_count"] = from_numpy(right)
        names = Names.of(name.encode(errors="replace") for name in saved.names)
        measures = tuple(name for name in numbers if name != "count")
        legend = ResultSchema(saved.kind, names, Totals(baskets), measures)
        return cls(saved.source, legend, batch_of(**columns), "baskets")

    @classmethod
    def of_model(cls, source: str, model: Model) -> "ResultTable":
        """Each condition is an item, and so is each outcome."""
        labels: dict[str, int] = {}
        tests = {test for rule in model.rules for test in rule.body}
        words = {test: condition(model, test) for test in tests}

        def listed(texts: list[list[str]]) -> Array:
            items = [labels.setdefault(text, len(labels)) for some in texts for text in some]
            offsets = offsets_of(list(map(len, texts))).astype(np.int32)
            return from_lists(offsets, np.array(items, np.int32))

        bodies = [
            [words[x] for x in rule.body] or [conditions(model, rule)] for rule in model.rules
        ]
        results = batch_of(
            antecedent=listed(bodies),
            consequent=listed([[outcome(model, rule)] for rule in model.rules]),
            count=np.array([rule.counts[rule.label] for rule in model.rules]),
            antecedent_count=np.array([sum(rule.counts) for rule in model.rules]),
            consequent_count=np.array([model.class_counts[rule.label] for rule in model.rules]),
        )
        names, totals = Names.of(map(str.encode, labels)), Totals(sum(model.class_counts))
        shelf = cls(
            source, ResultSchema("rules", names, totals, USUAL_MEASURES["rules"]), results, "rows"
        )
        shelf.model = model
        return shelf

    def __len__(self) -> int:
        return int(self._results.num_rows)

    def first_choice(self, sort: str | None) -> Choice:
        """By what was asked for. Else a model is in its own order, and results are best first."""
        usual = () if self.model else (BEST_BY[self.kind], *self.measures)
        asked = (sort or "").lower().replace("-", "_")
        return Choice(next((x for x in (asked, *usual) if x in self.measures), POSITION))

    @cached_property
    def is_rounded(self) -> bool:
        """Whether the file's measures are not quite those of the counts that they imply."""
        if self.model or not self.has_counts:
            return False
        counts = self._results.select(
            [name for name in self._results.schema.names if "count" in name]
        )
        exact = measure("lift", counts, self.legend.totals)
        return not np.allclose(exact, self.values("lift"), rtol=1e-7, atol=0)

    def values(self, name: str) -> Floats:
        if name not in self._values:
            self._values[name] = measure(name, self._results, self.legend.totals)
        return self._values[name]

    def sides(self, row: int) -> list[list[str]]:
        labels = (items[offsets[row] : offsets[row + 1]] for offsets, items in self._sides)
        spell = str if self.model else shown_name
        return [[spell(self._names[label]) for label in some] for some in labels]

    def text(self, row: int) -> str:
        return " ⇒ ".join(map(self.joiner.join, self.sides(row)))

    @property
    def joiner(self) -> str:
        return " AND " if self.model else ", "

    def take(self, rows: Longs) -> pa.RecordBatch:
        return self._results.take(from_numpy(rows))

    def chosen(self, choice: Choice) -> Longs:
        """The rows that meet it, best first. Ties go by count, and then stay in their order."""
        is_kept = self._found(choice.search)
        for name, limit in choice.limits.items():
            is_kept &= merits(name, self.values(name)) >= merits(name, np.array([float(limit)]))
        if choice.sort not in self._orders:
            names = [name for name in ("count", choice.sort) if name in self.measures]
            self._orders[choice.sort] = np.lexsort([~merits(x, self.values(x)) for x in names])
        order = self._orders[choice.sort]
        return order[is_kept[order]]

    def export(self, rows: Longs, path: str) -> None:
        writer = make_writer(choose_format(path, None), self.legend, Settings().memory_bytes)
        starts = range(0, len(rows), _EXPORTED_AT_ONCE)
        batches = (self.take(rows[at : at + _EXPORTED_AT_ONCE]) for at in starts)
        with Destination(path) as destination:
            destination.write(writer.chunks(map(writer.encode, batches)))

    def _found(self, search: str) -> NDArray[np.bool_]:
        """Each term is part of some item's name, on its side of any `=>`. With `!`, of none."""
        is_kept, halves = np.ones(len(self), np.bool_), search.casefold().split("=>", 1)
        for position, half in enumerate(halves):
            sides = self._sides[position:][:1] if halves[1:] else self._sides
            for term in (term.strip() for term in half.split(",")):
                if text := term.removeprefix("!").strip():
                    is_kept &= self._have(text, sides) != term.startswith("!")
        return is_kept

    def _have(self, text: str, sides: list[tuple[Ints, Ints]]) -> NDArray[np.bool_]:
        is_named = np.fromiter((text in name for name in self._folded), np.bool_, len(self._folded))
        has_one = np.zeros(len(self), np.bool_)
        for offsets, items in sides if len(self) else ():
            has_one |= np.logical_or.reduceat(is_named.take(items), offsets[:-1])
        return has_one


def _whole(values: Floats) -> Longs:
    return np.asarray(np.rint(np.nan_to_num(values).clip(0, 2**53)), np.int64)
