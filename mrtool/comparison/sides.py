"""Reading what is to be compared: two inputs, or one that a column divides."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from mrtool.comparison.events import SegmentsFound
from mrtool.comparison.kernels.counting import THE_REST
from mrtool.comparison.labels import NO_LABEL, InputLabel, LabelledPart, divide, find_label
from mrtool.comparison.segments import LEFT_OUT, SegmentPlan, Segments
from mrtool.dataset.baskets import CUSTOMER_COLUMN, basket_weights
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names, concatenate_names
from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of
from mrtool.errors import InputError, UsageError
from mrtool.mining.saved.load import holds_results
from mrtool.options.compare import CompareOptions
from mrtool.options.read import ReadOptions
from mrtool.readers.inputs import Data, input_paths, source_name
from mrtool.readers.naming.case_variants import commonest_spellings, group_by_case
from mrtool.readers.naming.shown import find_names, merge_descriptions, show_names
from mrtool.readers.prepare import prepare
from mrtool.readers.walk_ins import without_walk_ins

MIN_SEGMENT_BASKETS = 10
MAX_TESTED_SEGMENTS = 500
_MAX_LABELS = 100_000


@dataclass(frozen=True)
class SideReader:
    """Reads inputs into `Segments`. Items are spelt as in `known_items`, if there are any."""

    options: CompareOptions
    read_options: ReadOptions
    known_items: list[str] | None
    runner: Runner

    def two_inputs(self, old: Data, new: Data) -> Segments:
        """Return `new` as the one tested segment, with `old` as its baseline."""
        first = self._prepare(old, self.known_items)
        # A table's numbers must fall into the same intervals on both sides.
        intervals = [name.decode() for name in first.names] if first.table else None
        with self.runner.secondary_input("the new input"):
            second = self._prepare(new, self.known_items or intervals)
        if (first.table is None) != (second.table is None):
            raise InputError(
                f"only one of {source_name(old)} and {source_name(new)} was read as a table of "
                "attributes; give inputs of one kind, or add --layout"
            )

        builder = DatasetBuilder(self.runner)
        parts: list[LabelledPart] = []
        sides = _with_common_names(first, second, ignore_case=self.read_options.ignore_case)
        for label, side in zip(("old", "new"), sides, strict=True):
            builder.add(side)
            added = with_weights(builder.build().with_details(CUSTOMER_COLUMN).parts)[len(parts) :]
            parts += [LabelledPart(part, InputLabel(label)) for part in added]
        descriptions = merge_descriptions(side.descriptions for side in sides)
        both = replace(builder.build(), plan=first.plan, descriptions=descriptions)

        plan = SegmentPlan(_input_names(old, new), {"old": 0, "new": 1}, tested=[1], baseline=0)
        return self._write(show_names(both, self.known_items or ()), parts, plan)

    def one_input(self, data: Data, by: str) -> tuple[Segments, str]:
        """Return the segments by a column, and what their names are the values of."""
        dataset = self._prepare(data, self.known_items)
        source = source_name(data)
        division = divide(dataset, by, source)
        baskets = self._count_labels(division.parts, division.title)
        unlabelled = baskets.pop(NO_LABEL, 0)
        if len(baskets) < 2:
            values = f"only the value {min(baskets)}" if baskets else "no values"
            raise InputError(f"{division.title} has {values} in {source}; give --by another column")
        plan = _plan_segments(baskets, division.title, self.options)
        untested = 0
        if not self.options.segment:
            untested = len(baskets) - len(plan.tested) - (plan.baseline != THE_REST)
        self.runner.emit(SegmentsFound(division.title, len(baskets), untested, unlabelled))
        plan = replace(
            plan, hidden_items=division.hidden_items, uses_customers=not division.is_by_customer
        )
        return self._write(dataset, division.parts, plan), division.title

    def _prepare(self, data: Data, known_items: list[str] | None) -> Dataset:
        if input_paths(data) and holds_results(data, self.runner):
            raise UsageError(
                f"{source_name(data)} has results, and a rule just under a threshold would seem "
                "to have vanished; compare the orders, and give the rules to --rules-file"
            )
        dataset = prepare(
            data, self.read_options, self.runner, keep_details=True, known_items=known_items
        )
        return without_walk_ins(dataset, self.runner)

    def _write(self, dataset: Dataset, parts: list[LabelledPart], plan: SegmentPlan) -> Segments:
        if self.options.ignore_customers:
            plan = replace(plan, uses_customers=False)
        return Segments.write(dataset, parts, plan, self.runner)

    def _count_labels(self, parts: list[LabelledPart], title: str) -> Counter[str]:
        baskets: Counter[str] = Counter()
        for batch in self.runner.run(_CountLabels(), parts).batches():
            for label, count in zip(*batch.to_pydict().values(), strict=True):
                baskets[label] += count
            if len(baskets) > _MAX_LABELS:
                raise UsageError(
                    f"{title} has over {_MAX_LABELS:,} values; give --by a column with fewer"
                )
        return +baskets


def _input_names(old: Data, new: Data) -> list[str]:
    """Return the shortest names that tell two inputs apart."""
    if input_paths(old) is not None and input_paths(new) is not None:
        paths = [source_name(old), source_name(new)]
        for names in ([PurePath(path).name or path for path in paths], paths):
            if names[0] != names[1]:
                return names
    return ["old", "new"]


def _with_common_names(old: Dataset, new: Dataset, *, ignore_case: bool) -> list[Dataset]:
    """Return both datasets with their items called by what they are to be matched by.

    That is their codes, unless only one input has codes and the other has its names.
    """
    sides = [replace(side, names=side.identities or side.names) for side in (old, new)]
    has_one_coded_side = (old.identities is None) != (new.identities is None)
    if has_one_coded_side and _shared_items(old, new) > _shared_items(*sides):
        sides = [replace(side, descriptions=None) for side in (old, new)]
    names = concatenate_names([side.names for side in sides])
    if ignore_case and (groups := group_by_case(names)) is not None:
        counts = np.concatenate([side.counts for side in sides])
        spellings = np.split(commonest_spellings(groups, counts)[groups], [len(old.names)])
        pairs = zip(sides, spellings, strict=True)
        sides = [replace(side, names=names.take(spelling)) for side, spelling in pairs]
    return sides


def _shared_items(first: Dataset, second: Dataset) -> int:
    return int((find_names(first.names, second.names) >= 0).sum())


def _plan_segments(baskets: Counter[str], title: str, options: CompareOptions) -> SegmentPlan:
    """Choose the segments to test. The others count only as a part of the rest."""
    labels = sorted(baskets, key=lambda label: (-baskets[label], label))
    baseline = None
    if options.baseline is not None:
        baseline = find_label(options.baseline, labels, title, "--baseline")
    tested = list(dict.fromkeys(find_label(x, labels, title, "--segment") for x in options.segment))
    if baseline in tested:
        raise UsageError(f"{baseline} is both a --segment and the --baseline; change one of them")
    if not tested:
        others = [label for label in labels if label != baseline]
        large = [label for label in others if baskets[label] >= MIN_SEGMENT_BASKETS]
        tested = (large or others)[:MAX_TESTED_SEGMENTS]
    numbers = {label: number for number, label in enumerate(tested)}
    last = len(tested)
    if baseline is not None:
        return SegmentPlan([*tested, baseline], numbers | {baseline: last}, [*range(last)], last)
    numbers[NO_LABEL] = LEFT_OUT
    return SegmentPlan([*tested, "other"], numbers, [*range(last)], THE_REST, other=last)


class _CountLabels(Job):
    """Gives the labels of each batch, with the number of baskets that have each."""

    name = "segments"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, LabelledPart)
        for batch in batches:
            labels, codes = task.split.labeller(batch)
            baskets = np.bincount(codes, basket_weights(batch), len(labels)).astype(np.int64)
            names = Names.from_iterable(map(str.encode, labels))
            yield batch_of(label=names.to_arrow(), baskets=baskets)
