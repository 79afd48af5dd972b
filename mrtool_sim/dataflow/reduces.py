"""A reduce task's records: through the shuffle's buffer, its merges, and the last pass."""

import math
from dataclasses import dataclass

from mrtool_sim.config.job import MIB, MOST_TASKS, JobConfig
from mrtool_sim.dataflow.maps import MapFlow
from mrtool_sim.dataflow.merge import merge_as_they_come, merge_down
from mrtool_sim.dataflow.records import Segment, combined, distinct_keys, framed_bytes, joined
from mrtool_sim.errors import SpecError


@dataclass(frozen=True)
class Pass:
    """Records that are merged, and of those the ones that are read from disk and written to it."""

    merged: float = 0
    read: float = 0
    written: float = 0
    files: float = 0


@dataclass(frozen=True)
class ReduceFlow:
    """Of one task."""

    segments: int
    shuffled_bytes: float
    shuffled: float
    shuffle: Pass
    """The merging that goes on beside the copying."""
    sort: Pass
    """The merging between the last copy and the first call of reduce."""
    last_read: float
    combine_input: float
    combine_output: float
    input_records: float
    input_groups: float
    output_records: float
    output_bytes: float

    @property
    def spilled(self) -> float:
        """On this side, Hadoop counts what is read back."""
        return self.shuffle.read + self.sort.read + self.last_read


def shuffle_buffer_bytes(job: JobConfig) -> float:
    heap = (job.reduce_java_opts or job.mapred_child_java_opts) * MIB
    return job.memory_limit or min(heap, 2**31) * job.mapred_job_shuffle_input_buffer_percent


def reduce_flow(job: JobConfig, maps: MapFlow) -> ReduceFlow:
    reducers, segments = job.number_of_reducers, job.maps * maps.output_files
    if segments > MOST_TASKS:
        raise SpecError(
            f"a reduce would merge over {MOST_TASKS:,} runs, which is the limit; raise ioSortMb"
        )
    segment = Segment(*(one / reducers / maps.output_files for one in maps.output))
    groups = (job.algorithm.combine_groups or math.inf) / reducers
    width, kept_most = _memory_widths(job, segment)
    is_combined = job.use_combiner and (
        job.is_old if job.reduce_side_combine is None else job.reduce_side_combine
    )
    merges, held = divmod(segments, width) if width else (0, 0)
    file = (
        combined(width * segment.raw, groups)
        if is_combined
        else Segment(*(width * x for x in segment))
    )
    arrivals = [file] * merges if width else [segment] * segments
    is_engine = job.hadoop_version == "mrtool"  # which reads the maps' files where they are
    early = merge_as_they_come(arrivals, job.io_sort_factor if not is_engine else segments + 1)
    in_memory, landed = merges * width * segment.records, joined(arrivals).records
    shuffle = Pass(
        in_memory + early.records,
        early.records,
        landed * (not is_engine) + early.records,
        len(arrivals),
    )
    flushed = Segment(*(max(0, held - kept_most) * one for one in segment))
    sort, last_read = _final_merge(early.left, flushed, job.io_sort_factor)
    records = landed + held * segment.records
    output = records * job.algorithm.reduce_records
    size = job.algorithm.reduce_out_av_record_size
    return ReduceFlow(
        segments,
        shuffled_bytes=maps.output_bytes * job.maps / reducers,
        shuffled=segments * segment.records,
        shuffle=shuffle,
        sort=sort,
        last_read=last_read,
        combine_input=in_memory * is_combined,
        combine_output=landed * (is_combined and bool(width)),
        input_records=records,
        input_groups=min(records, distinct_keys(segments * segment.raw, groups))
        if groups < math.inf
        else records,
        output_records=output,
        output_bytes=output * (job.map_record_bytes if size is None else size),
    )


def _memory_widths(job: JobConfig, segment: Segment) -> tuple[int, int]:
    """How many segments start a merge in memory, or 0 if they go to disk; and how many may stay."""
    size, buffer = segment.records * framed_bytes(job) + 2, shuffle_buffer_bytes(job)
    if job.hadoop_version == "mrtool" or size >= buffer * job.shuffle_memory_limit_percent:
        return 0, 0
    width = max(1, math.ceil(buffer * job.mapred_job_shuffle_merge_percent / size))
    if job.is_old and job.mapred_inmem_merge_threshold:
        width = min(width, job.mapred_inmem_merge_threshold)
    return width, math.floor(buffer * job.mapred_job_reduce_input_buffer_percent / size)


def _final_merge(files: list[Segment], flushed: Segment, factor: int) -> tuple[Pass, float]:
    """The passes before the last, and the records that the last reads from disk."""
    is_own_file = bool(flushed.records) and len(files) < factor
    first = flushed.records * is_own_file
    passes = merge_down(
        [*files, flushed] if is_own_file else files, factor, None if is_own_file else flushed
    )
    written = first + passes.records
    return Pass(written, passes.records_read, written, sum(passes.widths)), joined(
        passes.left
    ).records
