"""A MapReduce engine that streams Arrow batches through files, inside a memory budget.

Subclass `Job` to say what to compute, and give it to a `Runner`, which decides where. The words are
Hadoop's. The *driver* is the process that holds the runner, and *workers* run its tasks.

    splits -> map tasks -> spills -> shuffle -> reduce tasks -> parts

`job` and `task` are what a job's author sees. `splits` and `parts` are a job's input and output.
`shuffle` sorts, spills and merges, `storage` reaches files and URIs, and `runners` schedule tasks
on this machine or on Spark. docs/reference/engine.md has a whole example.
"""

from typing import TYPE_CHECKING

from mrtool.engine.events import Event, EventLog, Listener
from mrtool.engine.groups import Groups
from mrtool.engine.job import Job
from mrtool.engine.parts import Part
from mrtool.engine.runners.base import JobResult, Runner
from mrtool.engine.runners.local import LocalRunner
from mrtool.engine.settings import Settings
from mrtool.engine.side_data import SideData
from mrtool.engine.splits import BatchSplit, LineSplit, RangeSplit, text_splits
from mrtool.engine.task import Split, Task

if TYPE_CHECKING:
    from mrtool.engine.runners.spark.runner import SparkRunner

__all__ = [
    "BatchSplit",
    "Event",
    "EventLog",
    "Groups",
    "Job",
    "JobResult",
    "LineSplit",
    "Listener",
    "LocalRunner",
    "Part",
    "RangeSplit",
    "Runner",
    "Settings",
    "SideData",
    "SparkRunner",
    "Split",
    "Task",
    "text_splits",
]


def __getattr__(name: str) -> object:
    if name == "SparkRunner":  # loading it would add to the start of every local run
        from mrtool.engine.runners.spark.runner import SparkRunner

        return SparkRunner
    raise AttributeError(f"module 'mrtool.engine' has no attribute {name!r}")
