"""Runners decide where a job's tasks run. Algorithms see only the `Runner` protocol."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine.events import Event
from mrtool.engine.files import FileSystem
from mrtool.engine.job import MAIN_OUTPUT, Job, Split
from mrtool.engine.parts import Part
from mrtool.engine.settings import Settings
from mrtool.engine.side import SideData

COUNTERS = (
    "MAP_INPUT_RECORDS",
    "MAP_OUTPUT_RECORDS",
    "MAP_OUTPUT_BYTES",
    "MAP_OUTPUT_MATERIALIZED_BYTES",
    "COMBINE_INPUT_RECORDS",
    "COMBINE_OUTPUT_RECORDS",
    "SPILLED_RECORDS",
    "INTERMEDIATE_MERGES",
    "REDUCE_SHUFFLE_BYTES",
    "REDUCE_INPUT_GROUPS",
    "REDUCE_INPUT_RECORDS",
    "REDUCE_OUTPUT_RECORDS",
    "TOTAL_LAUNCHED_MAPS",
    "TOTAL_LAUNCHED_REDUCES",
    "NUM_FAILED_MAPS",
    "NUM_FAILED_REDUCES",
)


@dataclass(frozen=True)
class JobResult:
    """A finished job. Its files last until the runner closes, or until it discards them."""

    files: FileSystem
    counters: dict[str, int]
    outputs: list[dict[str, Part]]
    """For each task of the last phase, in order, the outputs that it wrote, by name."""

    def parts(self, output: str = MAIN_OUTPUT) -> list[Part]:
        """The files of one output, which can be another job's splits."""
        return [written[output] for written in self.outputs if output in written]

    def batches(self, output: str = MAIN_OUTPUT) -> Iterator[pa.RecordBatch]:
        """Stream one output."""
        for part in self.parts(output):
            yield from part.batches(self.files)

    def table(self, output: str = MAIN_OUTPUT) -> pa.Table:
        """All of one output, in memory. With no records, it has no columns."""
        batches = list(self.batches(output))
        return pa.Table.from_batches(batches, None if batches else pa.schema([]))


class Runner(Protocol):
    """Runs jobs, and owns their scratch files and the stream of events."""

    settings: Settings
    files: FileSystem

    def run(self, job: Job, splits: Sequence[Split]) -> JobResult:
        """Run a job to its end."""

    def stream(self, job: Job, splits: Sequence[Split]) -> Generator[pa.RecordBatch]:
        """Run a job, and give its output in order as tasks end. Closing it stops the job."""

    def share(self, **arrays: NDArray[Any]) -> SideData:
        """Put arrays where every task can load them."""

    def discard(self, parts: Iterable[Part]) -> None:
        """Free the disk that some outputs take, unless a checkpoint needs them."""

    def temporary(self) -> AbstractContextManager[None]:
        """A block whose files in scratch are discarded at its end."""

    def aside(self, subject: str, *muted: type[Event]) -> AbstractContextManager[None]:
        """A block of work on a second input. Its pins name the subject, and it may mute events."""

    def pin(self, what: str, value: Callable[[], object]) -> None:
        """Name something that the results depend on. A checkpoint is refused if it changes."""

    def new_path(self, name: str) -> str:
        """An unused path in scratch."""

    def emit(self, event: Event) -> None:
        """Give an event to the listeners."""
