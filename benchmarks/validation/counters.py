"""Counters against word counts that ran on real Hadoop."""

import json
import re

import mrtool_sim
from benchmarks.validation import error, table
from benchmarks.workloads import HADOOP

HARD = re.compile(r".*-uneven|comb-zipf1|.*red-.*disk.*")
SETTINGS = {
    "maps": "numberOfMappers",
    "reducers": "numberOfReducers",
    "combiner": "useCombiner",
    "sort_mb": "ioSortMb",
    "sort_factor": "ioSortFactor",
    "spill_percent": "ioSortSpillPercent",
    "record_percent": "ioSortRecordPercent",
    "min_spills_for_combine": "minSpillsForCombine",
    "shuffle_input_buffer_percent": "mapredJobShuffleInputBufferPercent",
    "shuffle_merge_percent": "mapredJobShuffleMergePercent",
    "shuffle_memory_limit_percent": "shuffleMemoryLimitPercent",
    "inmem_merge_threshold": "mapredInmemMergeThreshold",
    "reduce_input_buffer_percent": "mapredJobReduceInputBufferPercent",
}
FIGURES = ["Map spills", "Reduce spills", "Shuffled bytes", "Combiner in", "Combiner out"]


def measured_runs():
    return list(map(json.loads, (HADOOP / "measured-runs.jsonl").read_text().splitlines()))


def job_of(run):
    given = run["inputs"]
    lines = given["maps"] * given["lines_per_map"]
    return {ours: given[theirs] for theirs, ours in SETTINGS.items() if theirs in given} | {
        "hadoopVersion": run["hadoop"],
        "reduceJavaOpts": given.get("reduce_memory_bytes", 200 << 20) / 2**20,
        "reduceSideCombine": given.get("combiner_api") == "old",
        "data": {"size": given["input_bytes"], "records": lines},
        "algorithm": {
            "mapRecords": given["words_per_line"],
            "mapOutAvRecordSize": given["map_output_record_bytes"],
            "combineGroups": given["key_groups"],
        },
    }


def errors_of(run):
    """For each of FIGURES, the error, or None if it was not measured."""
    (job,) = mrtool_sim.simulate({"nodes": 2}, job_of(run)).jobs
    spilled, whole = job.map_counters["SPILLED_RECORDS"], run.get("counters") or {}
    pairs = [
        (spilled, run["map_side"]["SPILLED_RECORDS"]),
        (
            job.counters["SPILLED_RECORDS"] - spilled,
            (run.get("reduce_side") or {}).get("SPILLED_RECORDS"),
        ),
        *(
            (job.counters[name], whole.get(name))
            for name in ("REDUCE_SHUFFLE_BYTES", "COMBINE_INPUT_RECORDS", "COMBINE_OUTPUT_RECORDS")
        ),
    ]
    return [None if real is None else error(found, real) for found, real in pairs]


def section():
    found = {run["id"]: errors_of(run) for run in measured_runs()}
    usual = [errors for name, errors in found.items() if not HARD.fullmatch(name)]
    worst = [max((x for x in own if x is not None), key=abs) for own in zip(*usual, strict=True)]
    rows = {f"The worst of the other {len(usual)} runs": worst}
    rows = {f"`{name}`": own for name, own in found.items() if HARD.fullmatch(name)} | rows
    return f"""## Counters

Word counts on Hadoop 3.5.0 and 0.20.203, of which the 0.20 runs measured only the maps. The target
is 2%, but for the hard cases, which are listed one by one. In those, spills are uneven, or keys are
skewed where the model takes them to be even, or the timing of threads picks the files to merge.

{table(["Run", *FIGURES], [[name, *(f"{x:+.2%}" for x in own)] for name, own in rows.items()])}"""
