"""Hadoop's counters, worked out from the flows of a job's tasks."""

from collections import Counter

from mrtool_sim.config.job import JobConfig
from mrtool_sim.dataflow.maps import MapFlow
from mrtool_sim.dataflow.records import stored_record_bytes
from mrtool_sim.dataflow.reduces import ReduceFlow


def map_counters(job: JobConfig, flow: MapFlow, tasks: int) -> dict[str, int]:
    """Return the total counters of so many map tasks."""
    emitted_bytes = flow.emitted_records * job.map_record_bytes
    record_bytes = stored_record_bytes(job)
    per_task = {
        "MAP_INPUT_RECORDS": flow.input_records,
        "MAP_OUTPUT_RECORDS": flow.emitted_records,
        "MAP_OUTPUT_BYTES": emitted_bytes,
        "MAP_OUTPUT_MATERIALIZED_BYTES": flow.output_bytes,
        "COMBINE_INPUT_RECORDS": flow.combine_input_records,
        "COMBINE_OUTPUT_RECORDS": flow.combine_output_records,
        "SPILLED_RECORDS": flow.spilled_records,
        "FILE_BYTES_READ": flow.merge_read_records * record_bytes,
        "FILE_BYTES_WRITTEN": flow.spilled_records * record_bytes,
        "HDFS_BYTES_READ": flow.input_bytes,
        "HDFS_BYTES_WRITTEN": 0 if job.number_of_reducers else emitted_bytes,
    }
    return {name: round(value * tasks) for name, value in per_task.items()}


def reduce_counters(job: JobConfig, flow: ReduceFlow | None, tasks: int) -> dict[str, int]:
    """Return the total counters of so many reduce tasks. A map-only job has no flow."""
    if flow is None:
        return {
            "REDUCE_SHUFFLE_BYTES": 0,
            "REDUCE_INPUT_GROUPS": 0,
            "REDUCE_INPUT_RECORDS": 0,
            "REDUCE_OUTPUT_RECORDS": 0,
        }
    record_bytes = stored_record_bytes(job)
    written_records = flow.shuffle.written_records + flow.sort.written_records
    per_task = {
        "REDUCE_SHUFFLE_BYTES": flow.shuffled_bytes,
        "REDUCE_INPUT_GROUPS": flow.input_groups,
        "REDUCE_INPUT_RECORDS": flow.input_records,
        "REDUCE_OUTPUT_RECORDS": flow.output_records,
        "COMBINE_INPUT_RECORDS": flow.combine_input_records,
        "COMBINE_OUTPUT_RECORDS": flow.combine_output_records,
        "SPILLED_RECORDS": flow.spilled_records,
        "FILE_BYTES_READ": flow.spilled_records * record_bytes,
        "FILE_BYTES_WRITTEN": written_records * record_bytes,
        "HDFS_BYTES_WRITTEN": flow.output_bytes,
    }
    return {name: round(value * tasks) for name, value in per_task.items()}


def sum_counters(*groups: dict[str, int]) -> dict[str, int]:
    """Add up counters by name. Those that are 0 are kept."""
    total: Counter[str] = Counter()
    for counters in groups:
        total.update(counters)
    return dict(total)
