"""The flow of a map task's records through the sort buffer, the spills and their merge.

Output fills the buffer, and is then sorted, combined and spilled to disk. At the end the spills
are merged into one file, and combined again if there are enough of them. A map that emits 250
records into a buffer for 100 spills 100, 100 and 50, and then reads and writes all 250 once more.
"""

from dataclasses import dataclass

from mrtool_sim.config.job import MIB, JobConfig
from mrtool_sim.dataflow.merge import intermediate_merges
from mrtool_sim.dataflow.records import (
    SEGMENT_OVERHEAD_BYTES,
    Segment,
    combine,
    merge_segments,
    stored_record_bytes,
)
from mrtool_sim.errors import SpecError

MAX_SPILLS = 200_000
# The sort buffer keeps this much for each record, besides its key and its value.
_METADATA_BYTES = {"0.20": 16, "3": 16, "mrtool": 40}
_ROUNDING_ERROR_RECORDS = 1e-6


@dataclass(frozen=True)
class MapFlow:
    """These are the records and bytes of one map task. All maps of a job are alike.

    In a job with no reducers, only the first three fields are set.
    """

    input_records: float
    input_bytes: float
    emitted_records: float
    spills: tuple[Segment, ...] = ()
    merge_read_records: float = 0
    merge_written_records: float = 0
    combine_input_records: float = 0
    combine_output_records: float = 0
    output: Segment = Segment(0, 0)  # noqa: RUF009
    output_bytes: float = 0
    output_files: int = 1

    @property
    def spilled_records(self) -> float:
        """Return Hadoop's SPILLED_RECORDS, which on the map side counts every record written."""
        return sum(spill.records for spill in self.spills) + self.merge_written_records


def records_per_spill(job: JobConfig) -> int:
    """Return how many records fill the sort buffer far enough to start a spill."""
    limit_bytes = job.io_sort_spill_percent * job.io_sort_mb * MIB
    metadata_bytes = _METADATA_BYTES[job.hadoop_version]
    if job.is_old:
        # Metadata and data each have a fixed share of the buffer, and either may fill first.
        metadata_share = job.io_sort_record_percent
        by_metadata = limit_bytes * metadata_share / metadata_bytes
        by_data = limit_bytes * (1 - metadata_share) / max(job.map_record_bytes, 1e-9)
        records = min(by_metadata, by_data)
    else:
        records = limit_bytes / (job.map_record_bytes + metadata_bytes)
    return max(1, round(records))


def map_flow(job: JobConfig) -> MapFlow:
    """Return the flow of each of a job's maps."""
    input_records = job.data.records / job.maps
    input_bytes = job.data.size / job.maps
    emitted = input_records * job.algorithm.map_records
    if job.number_of_reducers == 0:
        return MapFlow(input_records, input_bytes, emitted)

    groups = job.algorithm.combine_groups if job.use_combiner else None
    spills = [
        Segment(size, size) if groups is None else combine(size, groups)
        for size in _spill_sizes(job, emitted)
    ]
    all_spills = merge_segments(spills)
    combine_input = 0.0 if groups is None else emitted
    combine_output = 0.0 if groups is None else all_spills.records

    output = all_spills
    merge_read = 0.0
    merge_written = 0.0
    output_files = len(spills) if job.is_mrtool else 1  # mrtool never merges a map's spills.
    if len(spills) > output_files:
        intermediate = intermediate_merges(spills, job.io_sort_factor).records_written
        if groups is not None and len(spills) >= job.min_spills_for_combine:
            output = combine(emitted, groups)
            combine_input += all_spills.records
            combine_output += output.records
        merge_read = intermediate + all_spills.records
        merge_written = intermediate + output.records

    overhead_bytes = SEGMENT_OVERHEAD_BYTES * job.number_of_reducers
    return MapFlow(
        input_records=input_records,
        input_bytes=input_bytes,
        emitted_records=emitted,
        spills=tuple(spills),
        merge_read_records=merge_read,
        merge_written_records=merge_written,
        combine_input_records=combine_input,
        combine_output_records=combine_output,
        output=output,
        output_bytes=output.records * stored_record_bytes(job) + overhead_bytes,
        output_files=output_files,
    )


def _spill_sizes(job: JobConfig, emitted: float) -> list[float]:
    """Return the records in the buffer at each spill. Even a map that emits nothing spills once."""
    full_size = records_per_spill(job)
    full_spills, rest = divmod(emitted, full_size)
    has_partial_spill = rest > _ROUNDING_ERROR_RECORDS or full_spills == 0
    last_sizes = [rest] if has_partial_spill else []
    if full_spills + len(last_sizes) > MAX_SPILLS:
        raise SpecError(
            f"a map of {job.job_name or 'the job'} would spill over {MAX_SPILLS:,} times, "
            "which is the limit; raise numberOfMappers or ioSortMb"
        )
    return [float(full_size)] * int(full_spills) + last_sizes
