"""Sorted runs of records: what a combiner leaves of them, and how many bytes they take."""

import math
from typing import NamedTuple

from mrtool_sim.config.job import JobConfig

SEGMENT_OVERHEAD_BYTES = 6
"""Each partition of a map's output ends with a marker and a checksum."""
# A length takes one more byte from each of these sizes on.
_LONGER_PREFIX_SIZES = (1 << 7, 1 << 8, 1 << 16, 1 << 24)


class Segment(NamedTuple):
    """A segment is a sorted run of records. Segments are ordered by their size."""

    records: float
    raw_records: float
    """The maps emitted this many records, which a combiner may have reduced to `records`."""

    def repeat(self, times: int) -> "Segment":
        """Return what merging so many copies of it gives, with no combiner."""
        return Segment(times * self.records, times * self.raw_records)


def distinct_keys(records: float, groups: float) -> float:
    """Return the expected number of distinct keys among records drawn evenly from `groups` keys.

    This is Formula 1 of the thesis, groups * (1 - (1 - 1 / groups) ** records).

    >>> round(distinct_keys(2, 4), 6)
    1.75
    """
    if groups <= 1 or records <= 1:
        return min(records, 1)
    return groups * -math.expm1(records * math.log1p(-1 / groups))


def approximate_distinct_keys(records: float, groups: float) -> float:
    """Return Formula 2 of the thesis, which Formula 1 tends to as the groups become many."""
    return groups * -math.expm1(-records / groups)


def combine(raw_records: float, groups: float) -> Segment:
    """Return what a combiner leaves of some map output: one record for each distinct key."""
    return Segment(distinct_keys(raw_records, groups), raw_records)


def merge_segments(segments: list[Segment]) -> Segment:
    """Return what merging some segments gives, with no combiner."""
    records = sum(segment.records for segment in segments)
    raw_records = sum(segment.raw_records for segment in segments)
    return Segment(records, raw_records)


def serialized_record_bytes(job: JobConfig) -> float:
    """Return the size of a map's output record, with the prefixes that give its two lengths."""
    size = job.map_record_bytes
    if job.is_mrtool:
        return size
    extra_prefix_bytes = sum(1 for bound in _LONGER_PREFIX_SIZES if size >= bound)
    return size + 2 + extra_prefix_bytes


def stored_record_bytes(job: JobConfig) -> float:
    """Return the size of a record in an intermediate file, which may be compressed."""
    size = serialized_record_bytes(job)
    return size * job.algorithm.compression_ratio if job.use_compression else size
