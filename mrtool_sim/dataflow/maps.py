"""A map task's records: through the buffer, the spills, the combiner and the merge."""

from dataclasses import dataclass

from mrtool_sim.config.job import MIB, JobConfig
from mrtool_sim.dataflow.merge import merge_down
from mrtool_sim.dataflow.records import SEGMENT_BYTES, Segment, combined, joined, stored_bytes
from mrtool_sim.errors import SpecError

MOST_SPILLS = 200_000
_METADATA_BYTES = {"3": 16, "mrtool": 40}


@dataclass(frozen=True)
class MapFlow:
    """Of one task. In a job with no reducers there is only input and `emitted`."""

    input_records: float
    input_bytes: float
    emitted: float
    spills: tuple[Segment, ...] = ()
    merge_read: float = 0
    merge_written: float = 0
    combine_input: float = 0
    combine_output: float = 0
    output: Segment = Segment(0, 0)  # noqa: RUF009
    output_bytes: float = 0
    output_files: int = 1

    @property
    def spilled(self) -> float:
        return sum(run.records for run in self.spills) + self.merge_written


def records_per_spill(job: JobConfig) -> int:
    limit, size = job.io_sort_spill_percent * job.io_sort_mb * MIB, job.map_record_bytes
    if job.is_old:
        share = job.io_sort_record_percent
        fitting = min(limit * share / 16, limit * (1 - share) / max(size, 1e-9))
    else:
        fitting = limit / (size + _METADATA_BYTES[job.hadoop_version])
    return max(1, round(fitting))


def map_flow(job: JobConfig) -> MapFlow:
    records, size = job.data.records / job.maps, job.data.size / job.maps
    emitted = records * job.algorithm.map_records
    if not job.number_of_reducers:
        return MapFlow(records, size, emitted)
    groups = job.algorithm.combine_groups if job.use_combiner else None
    spills = [
        combined(raw, groups) if groups else Segment(raw, raw) for raw in _fillings(job, emitted)
    ]
    output = spilt = joined(spills)
    combine_input, combine_output = (emitted, spilt.records) if groups else (0, 0)
    read = written = 0.0
    files = (
        len(spills) if job.hadoop_version == "mrtool" else 1
    )  # which never merges a map's spills
    if len(spills) > files:
        passes = merge_down(spills, job.io_sort_factor).records
        if groups and len(spills) >= job.min_spills_for_combine:
            output = combined(emitted, groups)
            combine_input += spilt.records
            combine_output += output.records
        read, written = passes + spilt.records, passes + output.records
    output_bytes = output.records * stored_bytes(job) + SEGMENT_BYTES * job.number_of_reducers
    figures = read, written, combine_input, combine_output, output, output_bytes, files
    return MapFlow(records, size, emitted, tuple(spills), *figures)


def _fillings(job: JobConfig, emitted: float) -> list[float]:
    full = records_per_spill(job)
    count, rest = divmod(emitted, full)
    if count + (rest > 1e-6) > MOST_SPILLS:
        raise SpecError(
            f"a map of {job.job_name or 'the job'} would spill over {MOST_SPILLS:,} times, "
            "which is the limit; raise numberOfMappers or ioSortMb"
        )
    return [float(full)] * int(count) + [rest] * (rest > 1e-6 or not count)
