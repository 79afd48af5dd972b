"""The flow of a reduce task's records through the shuffle buffer, the merges and the final pass.

A reducer copies one segment from each map. Small segments gather in the shuffle buffer, and are
merged to a file whenever it is full enough; large ones go straight to disk. Files are merged in
the background if they become many. After the last copy comes the sort phase, which merges until
one final pass can feed the reduce function.

If 10 segments arrive and 4 fill the buffer, the shuffle writes two files and 2 segments stay in
memory. Those are flushed to disk in the sort phase, unless the job lets the reducer keep them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from mrtool_sim.config.job import MAX_TASKS, MIB, JobConfig
from mrtool_sim.dataflow.maps import MapFlow
from mrtool_sim.dataflow.merge import background_merges, intermediate_merges
from mrtool_sim.dataflow.records import (
    Segment,
    combine,
    distinct_keys,
    merge_segments,
    serialized_record_bytes,
)
from mrtool_sim.errors import SpecError

_MAX_HEAP_BYTES = 2**31  # No more of the heap than this counts towards the shuffle buffer.
_END_MARKER_BYTES = 2


@dataclass(frozen=True)
class MergeWork:
    """This counts the records that a phase merges, and those that it reads and writes on disk."""

    merged_records: float
    read_records: float
    written_records: float
    files: float
    """Each file costs a seek."""


@dataclass(frozen=True)
class ReduceFlow:
    """These are the records and bytes of one reduce task. All reduces of a job are alike."""

    segments: int
    shuffled_bytes: float
    shuffled_records: float
    shuffle: MergeWork
    """This is the merging that goes on during the copying."""
    sort: MergeWork
    """This is the merging between the last copy and the first call of reduce."""
    final_read_records: float
    """The final pass reads these from disk."""
    combine_input_records: float
    combine_output_records: float
    input_records: float
    input_groups: float
    output_records: float
    output_bytes: float

    @property
    def spilled_records(self) -> float:
        """Return Hadoop's SPILLED_RECORDS, which on the reduce side counts what is read back."""
        return self.shuffle.read_records + self.sort.read_records + self.final_read_records


class _Shuffle(NamedTuple):
    """This is what a reducer has done, and what it holds, when its last copy ends."""

    work: MergeWork
    files: list[Segment]
    records_on_disk: float
    segments_in_memory: int
    combine_input_records: float
    combine_output_records: float


def reduce_flow(job: JobConfig, maps: MapFlow) -> ReduceFlow:
    """Return the flow of each of a job's reduces, given that of each map."""
    reducers = job.number_of_reducers
    segments = job.maps * maps.output_files
    if segments > MAX_TASKS:
        raise SpecError(
            f"a reduce would merge over {MAX_TASKS:,} runs, which is the limit; raise ioSortMb"
        )
    segment = Segment(
        records=maps.output.records / reducers / maps.output_files,
        raw_records=maps.output.raw_records / reducers / maps.output_files,
    )
    groups = (job.algorithm.combine_groups or math.inf) / reducers
    merge_width, max_retained = _buffer_limits(job, segment)

    shuffle = _shuffle(job, segment, segments, merge_width, groups)
    flushed = segment.repeat(max(0, shuffle.segments_in_memory - max_retained))
    sort, final_read_records = _sort(shuffle.files, flushed, job.io_sort_factor)

    input_records = shuffle.records_on_disk + shuffle.segments_in_memory * segment.records
    input_groups = input_records
    if groups < math.inf:
        input_groups = min(input_records, distinct_keys(segments * segment.raw_records, groups))
    output_records = input_records * job.algorithm.reduce_records
    output_record_bytes = job.algorithm.reduce_out_av_record_size
    if output_record_bytes is None:
        output_record_bytes = job.map_record_bytes
    return ReduceFlow(
        segments=segments,
        shuffled_bytes=maps.output_bytes * job.maps / reducers,
        shuffled_records=segments * segment.records,
        shuffle=shuffle.work,
        sort=sort,
        final_read_records=final_read_records,
        combine_input_records=shuffle.combine_input_records,
        combine_output_records=shuffle.combine_output_records,
        input_records=input_records,
        input_groups=input_groups,
        output_records=output_records,
        output_bytes=output_records * output_record_bytes,
    )


def _shuffle_buffer_bytes(job: JobConfig) -> float:
    if job.memory_limit is not None:
        return job.memory_limit
    heap_bytes = (job.reduce_java_opts or job.mapred_child_java_opts) * MIB
    return min(heap_bytes, _MAX_HEAP_BYTES) * job.mapred_job_shuffle_input_buffer_percent


def _buffer_limits(job: JobConfig, segment: Segment) -> tuple[int, int]:
    """Return how many segments start an in-memory merge, and how many may stay for the reduce.

    Both are 0 if segments bypass the buffer and go straight to disk.
    """
    segment_bytes = segment.records * serialized_record_bytes(job) + _END_MARKER_BYTES
    buffer_bytes = _shuffle_buffer_bytes(job)
    if job.is_mrtool or segment_bytes >= buffer_bytes * job.shuffle_memory_limit_percent:
        return 0, 0
    merge_bytes = buffer_bytes * job.mapred_job_shuffle_merge_percent
    merge_width = max(1, math.ceil(merge_bytes / segment_bytes))
    if job.is_old and job.mapred_inmem_merge_threshold:
        merge_width = min(merge_width, job.mapred_inmem_merge_threshold)
    retained_bytes = buffer_bytes * job.mapred_job_reduce_input_buffer_percent
    return merge_width, math.floor(retained_bytes / segment_bytes)


def _combines_in_shuffle(job: JobConfig) -> bool:
    if not job.use_combiner:
        return False
    return job.is_old if job.reduce_side_combine is None else job.reduce_side_combine


def _shuffle(
    job: JobConfig, segment: Segment, segments: int, merge_width: int, groups: float
) -> _Shuffle:
    """Copy so many equal segments, and merge each `merge_width` of them from memory to a file."""
    is_combined = merge_width > 0 and _combines_in_shuffle(job)
    if merge_width == 0:
        arrivals = [segment] * segments
        segments_in_memory = 0
        merged_in_memory = 0.0
    else:
        merges, segments_in_memory = divmod(segments, merge_width)
        file = segment.repeat(merge_width)
        if is_combined:
            file = combine(file.raw_records, groups)
        arrivals = [file] * merges
        merged_in_memory = merges * merge_width * segment.records
    records_on_disk = merge_segments(arrivals).records

    if job.is_mrtool:
        # It reads the maps' files where they are, so it neither copies them nor merges them yet.
        background = background_merges(arrivals, factor=segments + 1)
        written_records = background.records_written
    else:
        background = background_merges(arrivals, job.io_sort_factor)
        written_records = records_on_disk + background.records_written
    work = MergeWork(
        merged_records=merged_in_memory + background.records_written,
        read_records=background.records_read,
        written_records=written_records,
        files=len(arrivals),
    )
    return _Shuffle(
        work=work,
        files=background.remaining,
        records_on_disk=records_on_disk,
        segments_in_memory=segments_in_memory,
        combine_input_records=merged_in_memory if is_combined else 0.0,
        combine_output_records=records_on_disk if is_combined else 0.0,
    )


def _sort(files: list[Segment], flushed: Segment, factor: int) -> tuple[MergeWork, float]:
    """Return the work before the final pass, and the records that this then reads from disk.

    What is flushed from memory becomes a file of its own if the final pass can take one more.
    Otherwise it joins the first intermediate merge.
    """
    if flushed.records > 0 and len(files) < factor:
        passes = intermediate_merges([*files, flushed], factor)
        written_records = flushed.records + passes.records_written
    else:
        passes = intermediate_merges(files, factor, in_memory=flushed)
        written_records = passes.records_written
    work = MergeWork(
        merged_records=written_records,
        read_records=passes.records_read,
        written_records=written_records,
        files=sum(passes.widths),
    )
    return work, merge_segments(passes.remaining).records
