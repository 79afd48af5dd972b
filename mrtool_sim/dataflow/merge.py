"""Hadoop's merge of more runs than the sort factor."""

import heapq
from typing import NamedTuple

from mrtool_sim.dataflow.records import Segment, joined


class MergePasses(NamedTuple):
    """The passes before the last write `records`, and read back `records_read` from disk."""

    records: float
    records_read: float
    widths: list[int]
    left: list[Segment]
    """What the last pass reads from disk."""


def merge_down(runs: list[Segment], factor: int, in_memory: Segment | None = None) -> MergePasses:
    """The first pass takes just so many of the smallest runs that every later one takes `factor`.

    A run that is still in memory joins the first pass, if there is one.
    """
    heap, written, read = sorted(runs), 0.0, 0.0
    widths: list[int] = []
    width = (len(heap) - 1) % (factor - 1) + 1
    while len(heap) > factor:
        taken = [heapq.heappop(heap) for _ in range(width if width > 1 else factor)]
        output = joined([*taken, in_memory] if in_memory and not widths else taken)
        heapq.heappush(heap, output)
        written, read, width = written + output.records, read + joined(taken).records, factor
        widths.append(len(taken))
    return MergePasses(written, read, widths, heap)


def merge_as_they_come(runs: list[Segment], factor: int) -> MergePasses:
    """Whenever 2 * factor - 1 files are on disk, the smallest `factor` become one."""
    heap: list[Segment] = []
    written, widths = 0.0, []
    for run in runs:
        heapq.heappush(heap, run)
        if len(heap) >= 2 * factor - 1:
            output = joined([heapq.heappop(heap) for _ in range(factor)])
            heapq.heappush(heap, output)
            written += output.records
            widths.append(factor)
    return MergePasses(written, written, widths, heap)
