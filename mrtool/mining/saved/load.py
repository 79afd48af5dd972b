"""Loading saved rules or itemsets into memory, with every value checked."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.recode import translate
from mrtool.engine import JobResult, Runner
from mrtool.engine.arrays import Array, from_lists, to_lists, to_numpy
from mrtool.engine.task import MAIN_OUTPUT
from mrtool.errors import InputError, LimitError
from mrtool.jit import Floats
from mrtool.mining.measures import SIDES
from mrtool.mining.saved.cells import REMEDY, WHOLE_RULE, ParseResults
from mrtool.mining.saved.fimi import open_fimi
from mrtool.readers.in_memory import read_in_memory
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource, distinct_names
from mrtool.readers.scan import run_scan, unpack_json
from mrtool.readers.side_files import examine_side_files, open_side_files
from mrtool.sizes import format_size

_BYTES_PER_RESULT = 160
_BYTES_PER_ITEM = 40
_REQUIRED_COLUMNS = {"rules": {*SIDES["rules"], "confidence"}, "itemsets": {"items", "count"}}
_OUR_COLUMNS = {
    "antecedents": "antecedent",
    "consequents": "consequent",
    "lhs": "antecedent",
    "rhs": "consequent",
}
"""These are the names that mlxtend and arules have for the sides."""
_HEADER_WORD = re.compile(r"(?i)\b(?:confidence|count)\b")


@dataclass(frozen=True)
class SavedResults:
    """Rules or itemsets that have been read back, as `kind` says.

    Each side is a column of lists of positions in `names`. An undefined measure is NaN.
    """

    source: str
    """What messages call the input."""
    kind: str
    names: list[str]
    sides: dict[str, Array]
    measures: dict[str, Floats]

    def __len__(self) -> int:
        first_side = SIDES[self.kind][0]
        return len(self.sides[first_side])


def read_results(
    data: Any, measures: Iterable[str], runner: Runner, kinds: Sequence[str] = ("rules",)
) -> SavedResults:
    """Read results of one of `kinds` from a path or an Arrow stream, with those `measures` it has.

    They may take half of the memory budget.
    """
    name, sources = _open_results(data, runner)
    sources = [_rename_columns(source) for source in sources]
    for source in sources:
        kinds = [_detect_kind(source, kinds, runner)]  # the first decides for all
    kind = kinds[0]
    columns = sources[0].columns if sources else ["confidence"]
    job = ParseResults(SIDES[kind], tuple(one for one in dict.fromkeys(measures) if one in columns))
    result = run_scan(job, sources, runner).job
    count = sum(part.records for part in result.parts())
    totals = [unpack_json(record) for record in result.batches("sizes")]
    sizes = {side: sum(total.get(side, 0) for total in totals) for side in job.sides}
    size_bytes = _BYTES_PER_RESULT * count + _BYTES_PER_ITEM * sum(sizes.values())
    if size_bytes > runner.settings.memory_bytes // 2:
        raise LimitError(
            f"the {kind} of {name} must fit in memory; give at least "
            f"--memory {format_size(2 * size_bytes + 2)}, or mine fewer"
        )
    saved = SavedResults(name, kind, *_gather(result, count, sizes, job.measures))
    runner.discard(result.parts())
    return saved


def _open_results(data: Any, runner: Runner) -> tuple[str, list[RowSource]]:
    """Return what messages call the input, and its sources of rows."""
    if hasattr(data, "__arrow_c_stream__"):
        name = "the table of rules"
        with runner.secondary_input("the rules"):
            source = read_in_memory(data, ReadRequest(layout="table"), runner)
        assert isinstance(source, RowSource)
        return name, [replace(source, name=name)] if source.columns else []
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"cannot read rules from {data!r}; pass a path, or what mine returned")
    path = os.fspath(data)
    files = runner.files
    if files.kind(path) == "folder" and not files.kind(os.path.join(path, "_SUCCESS")):
        raise InputError(
            f"{path} is a folder with no _SUCCESS file, so it does not hold finished results; "
            f"{REMEDY}"
        )
    samples = examine_side_files(path, "the rules", runner)
    name = path if len(samples) > 1 else samples[0].source.name
    if len(samples) == 1 and samples[0].source.format == "workbook":
        from mrtool.mining.saved.workbook import open_workbook

        if workbook := open_workbook(samples[0], runner):
            return name, [workbook]
    fimi = [open_fimi(sample, runner) for sample in samples]
    others = [sample for sample, source in zip(samples, fimi, strict=True) if not source]
    word = _HEADER_WORD.search(samples[0].text)
    return name, [*filter(None, fimi), *open_side_files(others, runner, word[0] if word else None)]


def _rename_columns(source: RowSource) -> RowSource:
    names = distinct_names(map(str.lower, source.columns))
    return replace(source, columns=tuple(distinct_names(map(_OUR_COLUMNS.get, names, names))))


def _detect_kind(source: RowSource, kinds: Sequence[str], runner: Runner) -> str:
    """Return the first of `kinds` whose columns a source has, or raise an error that says why."""
    columns = set(source.columns)
    if WHOLE_RULE in columns and columns.isdisjoint(SIDES["rules"]):
        columns.update(SIDES["rules"])
    for kind in kinds:
        if _REQUIRED_COLUMNS[kind] <= columns:
            return kind
    if "antecedent" in columns:
        missing = _REQUIRED_COLUMNS["rules"] - columns
        what = f"a rule with no {' or '.join(sorted(missing))}" if missing else "not an itemset"
    elif "items" in columns:
        what = "an itemset" if "count" in columns else "not a rule"
    else:
        raise InputError(
            f"{source.name} has no column of antecedents, so it is not rules; {REMEDY}"
        )
    raise InputError(f"{source.locate(0, runner.files)}: this is {what}; {REMEDY}")


def _gather(
    result: JobResult, count: int, sizes: dict[str, int], measure_names: tuple[str, ...]
) -> tuple[list[str], dict[str, Array], dict[str, Floats]]:
    """Return the names, sides and measures that all tasks wrote."""
    names = NameTable()
    offsets = {side: np.zeros(count + 1, np.int32) for side in sizes}
    items = {side: np.empty(size, np.int32) for side, size in sizes.items()}
    measures = {name: np.empty(count) for name in measure_names}
    start = 0
    for outputs in result.outputs:
        if MAIN_OUTPUT not in outputs:
            continue
        (own_names,) = outputs["names"].batches(result.files)
        ids = names.add(Names.from_arrow(own_names["name"]))
        for batch in outputs[MAIN_OUTPUT].batches(result.files):
            stop = start + len(batch)
            for side in sizes:
                own_offsets, own_items = to_lists(batch[side])
                first = offsets[side][start]
                offsets[side][start : stop + 1] = first + own_offsets
                translate(own_items[: own_offsets[-1]], ids, items[side][first:])
            for name, values in measures.items():
                values[start:stop] = to_numpy(batch[name])
            start = stop
    sides = {side: from_lists(offsets[side], items[side]) for side in sizes}
    return [name.decode() for name in names.names()], sides, measures
