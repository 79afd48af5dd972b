"""Loading saved rules or itemsets into memory, with every value checked."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.recode import translate
from mrtool.dataset.store import is_dataset
from mrtool.engine import JobResult, Runner
from mrtool.engine.arrays import Array, from_lists, from_numpy, offsets_of, to_lists, to_numpy
from mrtool.engine.storage.locations import is_postgres
from mrtool.engine.task import MAIN_OUTPUT
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.jit import Floats, Longs
from mrtool.mining.measures import DEFAULT_MEASURES, SIDES
from mrtool.mining.saved.cells import REMEDY, WHOLE_RULE, ParseResults
from mrtool.mining.saved.fimi import open_fimi
from mrtool.mining.saved.nested import read_nested_rules, wrap_lone_result
from mrtool.readers.in_memory import read_in_memory
from mrtool.readers.inputs import input_paths
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource, distinct_names
from mrtool.readers.scan import run_scan, unpack_json
from mrtool.readers.side_files import examine_side_files, open_side_files
from mrtool.readers.sources import TEXT, TextSample, examine, find_inputs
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
_COLUMNS_OF_FINDINGS = {"group", "evidence"}
_MEASURES_OF_RULES_BEHIND = ("count", *DEFAULT_MEASURES["rules"])
_START_OF_RESULTS = re.compile(
    r"""(?ix) ^.*\ ==>\  | ^(.*\ \(\d+(,[^)]+)?\)\n){2}          # FIMI's rules, or its itemsets
    | \bantecedents?\b | \blhs\b.+\brhs\b                # our columns, or mlxtend's or arules'
    | \brules\b.+\bconfidence\b | \bitems\b.+\bcount\b.+\bsupport\b
    | \bif\ =>\ then\b                                   # a table for reading
    """
)
_START_LENGTH = 2000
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
    evidence: list[str] | None = None
    """Only findings that were read in full have this, and with it `group` among their `sides`."""
    rules_behind: "SavedResults | None" = None
    """The rules behind all findings, if the file has them in full."""
    rule_offsets: Longs = field(default_factory=lambda: offsets_of([]))
    """Finding f has those of `rules_behind` from `rule_offsets[f]` to `rule_offsets[f + 1]`."""

    def __len__(self) -> int:
        first_side = SIDES[self.kind][0]
        return len(self.sides[first_side])

    def take(self, positions: Longs) -> "SavedResults":
        """Return some of the results, as plain rules or itemsets."""
        sides = {name: one.take(from_numpy(positions)) for name, one in self.sides.items()}
        measures = {name: values[positions] for name, values in self.measures.items()}
        return SavedResults(self.source, self.kind, self.names, sides, measures)


def read_results(data: Any, measures: Iterable[str], runner: Runner) -> SavedResults:
    """Read rules from a path or an Arrow stream, with those `measures` it has.

    Findings are read as their leading rules. The results may take half of the memory budget.
    """
    if hasattr(data, "__arrow_c_stream__"):
        name = "the table of rules"
        sources = _open_in_memory(data, name, runner)
    else:
        name, samples = _examine_results(data, runner)
        sources = _open_files(samples, runner)
    return _read_sources(name, sources, measures, runner)


def read_in_full(path: str, measures: Iterable[str], runner: Runner) -> SavedResults:
    """Read results of any kind, and of findings also the families, the evidence and the rules."""
    name, samples = _examine_results(path, runner)
    sources = _open_files(samples, runner)
    saved = _read_sources(name, sources, measures, runner, tuple(SIDES), wants_findings=True)
    if saved.evidence is None:
        return saved
    rule_counts = []

    def records() -> Iterator[Any]:
        for rules in read_nested_rules(samples, runner):
            rule_counts.append(len(rules))
            yield from (rule if isinstance(rule, dict) else {} for rule in rules)

    rules_name = f"the column rules of {name}"
    sources = _open_in_memory(records(), rules_name, runner)
    rules = _read_sources(rules_name, sources, _MEASURES_OF_RULES_BEHIND, runner)
    has_every_list = len(rule_counts) == len(saved) and sum(rule_counts) == len(rules)
    if not has_every_list or tuple(rules.measures) != _MEASURES_OF_RULES_BEHIND:
        return saved
    return replace(saved, rules_behind=rules, rule_offsets=offsets_of(rule_counts))


def _read_sources(
    name: str,
    sources: list[RowSource],
    measures: Iterable[str],
    runner: Runner,
    kinds: Sequence[str] = ("rules",),
    *,
    wants_findings: bool = False,
) -> SavedResults:
    sources = [_rename_columns(source) for source in sources]
    for source in sources:
        kinds = [_detect_kind(source, kinds, runner)]  # the first decides for all
    kind = kinds[0]
    columns = sources[0].columns if sources else ["confidence"]
    job = ParseResults(SIDES[kind], tuple(one for one in dict.fromkeys(measures) if one in columns))
    if wants_findings and kind == "rules" and _COLUMNS_OF_FINDINGS.issubset(columns):
        job = ParseResults((*job.sides, "group"), job.measures, texts=("evidence",))
    result = run_scan(job, sources, runner).job
    count = sum(part.records for part in result.parts())
    totals = [unpack_json(record) for record in result.batches("sizes")]
    sizes = {side: sum(total.get(side, 0) for total in totals) for side in job.sides}
    require_memory(f"the {kind} of {name}", count, sum(sizes.values()), runner)
    saved = SavedResults(name, kind, *_gather(result, count, sizes, job.measures))
    if job.texts:
        evidence = [text for batch in result.batches() for text in batch["evidence"].to_pylist()]
        saved = replace(saved, evidence=evidence)
    runner.discard(result.parts())
    return saved


def require_memory(what: str, results: int, items: int, runner: Runner) -> None:
    """Refuse to load results that would take over half of the budget once they are indexed."""
    size_bytes = _BYTES_PER_RESULT * results + _BYTES_PER_ITEM * items
    if size_bytes > runner.settings.memory_bytes // 2:
        raise LimitError(
            f"{what} must fit in memory; give at least "
            f"--memory {format_size(2 * size_bytes + 2)}, or mine fewer"
        )


def holds_results(data: Any, runner: Runner, *, if_blank: bool = False) -> bool:
    """Tell whether an input is results of mining, even damaged ones, and not baskets."""
    paths = input_paths(data)
    if paths is None:
        names = getattr(getattr(data, "schema", None), "names", None)
        names = getattr(data, "columns", None) if names is None else names
        if names is None:
            return hasattr(data, "__arrow_c_stream__")
        return _are_columns_of_results(map(str, names))
    if len(paths) > 1 or is_postgres(paths[0]) or is_dataset(paths[0], runner.files):
        return False
    first_file = find_inputs(paths, runner.files)[0]
    if is_dataset(first_file, runner.files):
        return False
    sample = examine(first_file, runner)
    if sample.source.format in (TEXT, "JSON"):
        if not sample.text.strip("[] \t\n"):
            return if_blank
        return bool(_START_OF_RESULTS.search(sample.text[:_START_LENGTH]))
    if _open_own_workbook([sample], runner):
        return True
    try:
        return all(_are_columns_of_results(one.columns) for one in _open_files([sample], runner))
    except (InputError, UsageError):  # such as a database of several tables
        return False


def _are_columns_of_results(names: Iterable[str]) -> bool:
    columns = {_OUR_COLUMNS.get(name.lower(), name.lower()) for name in names}
    return bool(columns & {*SIDES["rules"], WHOLE_RULE}) or columns >= {"items", "count", "support"}


def _open_in_memory(data: Any, name: str, runner: Runner) -> list[RowSource]:
    with runner.secondary_input("the rules"):
        source = read_in_memory(data, ReadRequest(layout="table"), runner)
    assert isinstance(source, RowSource)
    return [replace(source, name=name)] if source.columns else []


def _examine_results(data: Any, runner: Runner) -> tuple[str, list[TextSample]]:
    """Return what messages call a file or a folder of parts, and a sample of each file."""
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
    return name, [wrap_lone_result(sample, runner) for sample in samples]


def _open_files(samples: list[TextSample], runner: Runner) -> list[RowSource]:
    if workbook := _open_own_workbook(samples, runner):
        return [workbook]
    fimi = [open_fimi(sample, runner) for sample in samples]
    others = [sample for sample, source in zip(samples, fimi, strict=True) if not source]
    word = _HEADER_WORD.search(samples[0].text)
    return [*filter(None, fimi), *open_side_files(others, runner, word[0] if word else None)]


def _open_own_workbook(samples: list[TextSample], runner: Runner) -> RowSource | None:
    if len(samples) != 1 or samples[0].source.format != "workbook":
        return None
    from mrtool.mining.saved.workbook import open_workbook

    return open_workbook(samples[0], runner)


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
