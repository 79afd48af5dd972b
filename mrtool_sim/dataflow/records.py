"""Sorted runs of records: what combining leaves of them, and what they take on disk."""

import math
from typing import NamedTuple

from mrtool_sim.config.job import JobConfig

SEGMENT_BYTES = 6
"""An end marker and a checksum."""


class Segment(NamedTuple):
    """`records` that stand for `raw` records of map output. Runs sort by their size."""

    records: float
    raw: float


def distinct_keys(records: float, groups: float) -> float:
    """Formula 1 of the thesis: the expected distinct keys among records drawn evenly."""
    if groups <= 1 or records <= 1:
        return min(records, 1)
    return groups * -math.expm1(records * math.log1p(-1 / groups))


def distinct_keys_roughly(records: float, groups: float) -> float:
    """Formula 2, which Formula 1 tends to as the groups become many."""
    return groups * -math.expm1(-records / groups)


def combined(raw: float, groups: float) -> Segment:
    return Segment(distinct_keys(raw, groups), raw)


def joined(runs: list[Segment]) -> Segment:
    return Segment(sum(run.records for run in runs), sum(run.raw for run in runs))


def framed_bytes(job: JobConfig) -> float:
    """A record with the two prefixes that give the lengths of its key and its value."""
    size = job.map_record_bytes
    if job.hadoop_version == "mrtool":
        return size
    return size + 2 + sum(size >= bound for bound in (1 << 7, 1 << 8, 1 << 16, 1 << 24))


def stored_bytes(job: JobConfig) -> float:
    """A record in an intermediate file."""
    return framed_bytes(job) * (job.algorithm.compression_ratio if job.use_compression else 1)
