"""Hadoop's multi-pass merge, for when there are more segments than the sort factor.

No pass reads more than `factor` segments. Each takes the smallest ones and puts its output back,
until few enough are left for the final pass, which is the caller's to account for.

>>> merges = intermediate_merges([Segment(1, 1)] * 6, factor=3)
>>> merges.widths, [segment.records for segment in merges.remaining]
([2, 3], [1, 2, 3])
"""

import heapq
from typing import NamedTuple

from mrtool_sim.dataflow.records import Segment, merge_segments


class MergePasses(NamedTuple):
    """These are the totals of the passes before the final one."""

    records_written: float
    records_read: float
    """Only what is read from disk counts."""
    widths: list[int]
    """Each pass read this many segments from disk."""
    remaining: list[Segment]
    """These are left on disk for the final pass."""


def intermediate_merges(
    segments: list[Segment], factor: int, in_memory: Segment | None = None
) -> MergePasses:
    """Merge segments until at most `factor` are left, as Hadoop's Merger does.

    The first pass takes just so many that every later one can take `factor`. A segment that is
    still in memory joins the first pass, if there is one.
    """
    heap = sorted(segments)
    records_written = 0.0
    records_read = 0.0
    widths: list[int] = []
    surplus = (len(heap) - 1) % (factor - 1)
    width = surplus + 1 if surplus else factor
    while len(heap) > factor:
        from_disk = [heapq.heappop(heap) for _ in range(width)]
        if in_memory is not None and not widths:
            output = merge_segments([*from_disk, in_memory])
        else:
            output = merge_segments(from_disk)
        heapq.heappush(heap, output)
        records_written += output.records
        records_read += merge_segments(from_disk).records
        widths.append(width)
        width = factor
    return MergePasses(records_written, records_read, widths, heap)


def background_merges(arrivals: list[Segment], factor: int) -> MergePasses:
    """Merge files as a reducer does while it is still copying.

    Whenever 2 * factor - 1 files are on disk, the smallest `factor` of them become one.
    """
    heap: list[Segment] = []
    records = 0.0
    widths = []
    for segment in arrivals:
        heapq.heappush(heap, segment)
        if len(heap) >= 2 * factor - 1:
            output = merge_segments([heapq.heappop(heap) for _ in range(factor)])
            heapq.heappush(heap, output)
            records += output.records
            widths.append(factor)
    return MergePasses(records_written=records, records_read=records, widths=widths, remaining=heap)
