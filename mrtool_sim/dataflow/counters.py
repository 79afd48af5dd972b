"""Hadoop's counters, from the flows of a job's tasks."""

from collections import Counter

from mrtool_sim.config.job import JobConfig
from mrtool_sim.dataflow.maps import MapFlow
from mrtool_sim.dataflow.records import stored_bytes
from mrtool_sim.dataflow.reduces import ReduceFlow


def map_counters(job: JobConfig, flow: MapFlow, tasks: int) -> dict[str, int]:
    emitted_bytes = flow.emitted * job.map_record_bytes
    one = {
        "MAP_INPUT_RECORDS": flow.input_records,
        "MAP_OUTPUT_RECORDS": flow.emitted,
        "MAP_OUTPUT_BYTES": emitted_bytes,
        "MAP_OUTPUT_MATERIALIZED_BYTES": flow.output_bytes,
        "COMBINE_INPUT_RECORDS": flow.combine_input,
        "COMBINE_OUTPUT_RECORDS": flow.combine_output,
        "SPILLED_RECORDS": flow.spilled,
        "FILE_BYTES_READ": flow.merge_read * stored_bytes(job),
        "FILE_BYTES_WRITTEN": flow.spilled * stored_bytes(job),
        "HDFS_BYTES_READ": flow.input_bytes,
        "HDFS_BYTES_WRITTEN": 0 if job.number_of_reducers else emitted_bytes,
    }
    return {name: round(value * tasks) for name, value in one.items()}


def reduce_counters(job: JobConfig, flow: ReduceFlow | None, tasks: int) -> dict[str, int]:
    if flow is None:
        names = ("SHUFFLE_BYTES", "INPUT_GROUPS", "INPUT_RECORDS", "OUTPUT_RECORDS")
        return {f"REDUCE_{name}": 0 for name in names}
    one = {
        "REDUCE_SHUFFLE_BYTES": flow.shuffled_bytes,
        "REDUCE_INPUT_GROUPS": flow.input_groups,
        "REDUCE_INPUT_RECORDS": flow.input_records,
        "REDUCE_OUTPUT_RECORDS": flow.output_records,
        "COMBINE_INPUT_RECORDS": flow.combine_input,
        "COMBINE_OUTPUT_RECORDS": flow.combine_output,
        "SPILLED_RECORDS": flow.spilled,
        "FILE_BYTES_READ": flow.spilled * stored_bytes(job),
        "FILE_BYTES_WRITTEN": (flow.shuffle.written + flow.sort.written) * stored_bytes(job),
        "HDFS_BYTES_WRITTEN": flow.output_bytes,
    }
    return {name: round(value * tasks) for name, value in one.items()}


def summed(*counters: dict[str, int]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for one in counters:
        total.update(one)
    return dict(total)
