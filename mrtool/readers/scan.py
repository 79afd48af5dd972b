"""Running a job over sources in parallel, and finding the first real fault in them.

A large source is cut into spans, and small ones share a task. Text is cut at line ends, in the hope
that none of those is inside quotes. A span that ends in an open quote is joined to the next, and
the two are read again as one. A span that starts inside quotes may see faults that are not there.
So a task reports a fault rather than raising it, and the driver believes it only if all spans
before it ended cleanly.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import orjson
import pyarrow as pa

from mrtool.engine import Job, JobResult, Runner, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.rows import OpenQuoteError, RowError, Source, Span
from mrtool.sizes import KIB

_UNLIMITED_BYTES = 1 << 62
_BYTES_PER_FILE = 128 * KIB  # opening a file takes about as long as reading this much

SomeSource = TypeVar("SomeSource", bound=Source)


class SourceSpan(NamedTuple, Generic[SomeSource]):
    """A span, with its source and that source's position in the input."""

    source: SomeSource
    source_index: int
    span: Span


@dataclass(frozen=True, eq=False)
class _ScanSplit:
    """One span of a large source, or all of several small ones. The job reads them itself."""

    spans: list[SourceSpan[Any]]

    @property
    def size_bytes(self) -> int:
        return sum(one.span.size_bytes for one in self.spans)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return iter(())

    def __str__(self) -> str:
        source, _, span = self.spans[0]
        if len(self.spans) > 1:
            return f"{source.name} and {len(self.spans) - 1:,} more"
        return f"{source.name} ({span.start:,} to {span.stop:,})"


@dataclass
class TaskScan(Generic[SomeSource]):
    """What a task has to read, and what it has to report to the driver."""

    task: Task
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows were left out, for each `Omission`."""
    current: SourceSpan[SomeSource] = field(init=False)

    def spans(self) -> Iterator[SourceSpan[SomeSource]]:
        """Yield the task's spans in order. A fault is taken to be in the latest."""
        assert isinstance(self.task.split, _ScanSplit)
        for self.current in self.task.split.spans:  # noqa: B020
            self.task.counters["MAP_INPUT_BYTES"] += self.current.span.size_bytes
            yield self.current


class ScanJob(Job, Generic[SomeSource]):
    """The base of the map-only jobs that `run_scan` runs."""

    @abstractmethod
    def scan(self, scan: TaskScan[SomeSource]) -> Iterator[pa.RecordBatch]:
        """Yield the task's output, or raise a `RowError`."""

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        scan: TaskScan[SomeSource] = TaskScan(task)
        outcome: dict[str, Any] = {"left_out": scan.left_out, "fault": None, "is_open": False}
        try:
            yield from self.scan(scan)
        except RowError as error:
            outcome["fault"] = [scan.current.source_index, *error.args]
            outcome["is_open"] = isinstance(error, OpenQuoteError)
        task.write("outcome", pack_json(outcome))


def pack_json(value: Any) -> pa.RecordBatch:
    """Return a record that carries a small value from a task to the driver."""
    text = orjson.dumps(value, default=list, option=orjson.OPT_NON_STR_KEYS)  # for named tuples
    return pack(json=np.frombuffer(text, np.uint8))


def unpack_json(record: pa.RecordBatch) -> Any:
    """Return the value in a record that `pack_json` made."""
    return orjson.loads(unpack(record)["json"].data)


class ScanResult(NamedTuple):
    """What the tasks of a scan wrote, in the order of the input."""

    job: JobResult
    first_sources: list[int]
    """For each task, the position of the source that it started with."""
    left_out: Counter[str]


def run_scan(
    job: ScanJob[SomeSource],
    sources: Sequence[SomeSource],
    runner: Runner,
    *,
    cuts_sources: bool = True,
    packs_sources: bool = True,
) -> ScanResult:
    """Run a job over some sources, or raise the first fault in them."""
    splits = _make_splits(sources, runner, cuts_sources, packs_sources)
    outputs = {}
    outcomes = {}
    while unread := [split for split in splits if split not in outputs]:
        for split, output in zip(unread, runner.run(job, unread).outputs, strict=True):
            outputs[split] = output
            outcomes[split] = unpack_json(next(output["outcome"].batches(runner.files)))
        splits, fault = _join_open_splits(splits, outcomes)
        if fault:
            source_index, position, message, choices = fault
            cause = f"{sources[source_index].locate(position, runner.files)}: {message}"
            raise AmbiguousInputError(cause, choices) if choices else InputError(cause)
    return ScanResult(
        job=JobResult(runner.files, {}, [outputs[split] for split in splits]),
        first_sources=[split.spans[0].source_index for split in splits],
        left_out=sum((Counter(outcomes[split]["left_out"]) for split in splits), Counter()),
    )


def _make_splits(
    sources: Sequence[Source], runner: Runner, cuts_sources: bool, packs_sources: bool
) -> list[_ScanSplit]:
    split_bytes = runner.settings.split_bytes
    splits: list[_ScanSplit] = []
    room = 0  # in the last split
    for index, source in enumerate(sources):
        spans = source.cut(split_bytes if cuts_sources else _UNLIMITED_BYTES, runner.files)
        for span in spans:
            size = span.size_bytes + _BYTES_PER_FILE
            may_share = packs_sources and len(spans) == 1
            if not may_share or size > room:
                splits.append(_ScanSplit([]))
                room = split_bytes if may_share else 0
            splits[-1].spans.append(SourceSpan(source, index, span))
            room -= size
    return splits


def _join_open_splits(
    splits: list[_ScanSplit], outcomes: dict[_ScanSplit, dict[str, Any]]
) -> tuple[list[_ScanSplit], list[Any] | None]:
    """Join each split that ends inside quotes to the next. Also return the first real fault."""
    joined: list[_ScanSplit] = []
    is_quote_open = False
    are_faults_real = True
    for split, following in zip_longest(splits, splits[1:]):
        last = split.spans[-1]
        if is_quote_open:
            before = joined.pop().spans[0].span
            span = Span(before.start, last.span.stop, before.size_bytes + last.span.size_bytes)
            joined.append(_ScanSplit([last._replace(span=span)]))
        else:
            joined.append(split)
        source_goes_on = following and following.spans[0].source_index == last.source_index
        is_quote_open = bool(outcomes[split]["is_open"] and source_goes_on)
        are_faults_real &= not is_quote_open
        if are_faults_real and outcomes[split]["fault"]:
            return joined, outcomes[split]["fault"]
    return joined, None
