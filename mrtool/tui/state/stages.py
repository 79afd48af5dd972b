"""A run's progress: a row for each level or stage, and how far the running job is."""

import re
from dataclasses import dataclass, field

from mrtool.engine.events import (
    Event,
    JobFinished,
    JobStarted,
    JobStopped,
    Phase,
    TaskFinished,
    TaskProgressed,
    TaskStarted,
)
from mrtool.mining.events import LevelFinished, MiningFinished, MiningStarted
from mrtool.output.messages.activities import job_activity
from mrtool.readers.prepare import InputRead

STAGE_COLUMNS = ("baskets", "items", "candidates", "survivors")
"""A stage reads baskets, combines items into candidates, and keeps the survivors among those."""

_JOB_OF_A_LEVEL = re.compile(r"(count|to_items|to_lines)_\d+")
_LEVEL_NUMBER = re.compile(r"(?<=level) \d+$")
_MIN_SECONDS_FOR_ESTIMATE = 0.5
_MIN_FRACTION_FOR_ESTIMATE = 0.02


@dataclass
class StageRow:
    """A stage or a level. `counts` has a number for some of the `STAGE_COLUMNS`.

    A job that runs again, as in the search for a support, adds to the same row.
    """

    title: str
    seconds: float = 0
    times: int = 0
    counts: dict[str, int] = field(default_factory=dict)


class StageProgress:
    """`rows` has what is done, by title and in order. `job` and `phase` are what is running."""

    def __init__(self) -> None:
        self.rows: dict[str, StageRow] = {}
        self.job: JobStarted | None = None
        self.phase: Phase = "map"
        self.found: int | None = None
        """How many results mining found. Any jobs after that only look for advice."""
        self._phase_started_at = 0.0
        self._task_fractions: dict[int, float] = {}
        self._baskets = 0
        self._items = 0
        self._frequent_items = 0
        self._itemsets = 0

    @property
    def fraction(self) -> float:
        """The share of the running phase that is done. Maps say nothing of the reduces' time."""
        tasks = 0
        if self.job:
            tasks = self.job.maps if self.phase == "map" else self.job.reduces
        return min(1, sum(self._task_fractions.values()) / max(1, tasks))

    def seconds_left(self, now: float) -> float | None:
        """Return the time left in the running phase at its pace so far, or None if it is too soon.

        There is no estimate for the run, since later jobs depend on what this one finds.
        """
        fraction = self.fraction
        elapsed = now - self._phase_started_at
        is_too_soon = elapsed < _MIN_SECONDS_FOR_ESTIMATE or fraction < _MIN_FRACTION_FOR_ESTIMATE
        if self.job is None or is_too_soon:
            return None
        return elapsed * (1 - fraction) / fraction

    def update(self, time: float, event: Event) -> None:
        """Take account of the run's next event."""
        match event:
            case JobStarted():
                self.job = event
                self._start_phase("map", time)
            case TaskStarted(phase="reduce") if self.phase == "map":
                self._start_phase("reduce", time)
            case TaskProgressed() if event.phase == self.phase:
                self._task_fractions[event.task] = min(1, max(0, event.fraction))
            case TaskFinished() if event.phase == self.phase:
                self._task_fractions[event.task] = 1
            case JobStopped():
                self.job = None
            case JobFinished():
                self.job = None
                if not _JOB_OF_A_LEVEL.fullmatch(event.name) and self.found is None:
                    self._add_job(event)
            case InputRead():
                self._add_input(event)
            case MiningStarted():
                self._add_first_level(event)
            case MiningFinished():
                self.found = event.found
            case LevelFinished():
                self._add_level(event)

    def _start_phase(self, phase: Phase, time: float) -> None:
        self.phase = phase
        self._phase_started_at = time
        self._task_fractions = {}

    def _add_input(self, event: InputRead) -> None:
        self._baskets = event.baskets
        self._items = event.items
        self._row(job_activity("parse")).counts = {"baskets": event.baskets, "items": event.items}

    def _add_first_level(self, event: MiningStarted) -> None:
        """Level 1 has no job of its own, since items are counted while they are read."""
        self._baskets = event.baskets
        self._items = event.items
        self._frequent_items = event.frequent
        level = LevelFinished(
            level=1, lines=event.baskets, candidates=event.items, items=event.frequent, seconds=0
        )
        self._add_level(level)

    def _add_level(self, level: LevelFinished) -> None:
        """A level's items are what its candidates are made of: the survivors of the one before."""
        previous = self.rows.get(f"Level {level.level - 1}")
        row = self._row(f"Level {level.level}")
        row.seconds = level.seconds
        row.counts = {
            "baskets": level.lines,
            "items": previous.counts["survivors"] if previous else self._items,
            "candidates": level.candidates,
            "survivors": level.items,
        }

    def _add_job(self, job: JobFinished) -> None:
        """Add a job to its row, and move that to the end. One row serves a job at every level."""
        title = _LEVEL_NUMBER.sub("s", job_activity(job.name))
        row = self.rows.pop(title, StageRow(title))
        self.rows[title] = row
        row.seconds += job.seconds
        row.times += 1
        self._itemsets = job.counters.get("ITEMSETS", self._itemsets)
        counts = self._job_counts(job)
        row.counts = {name: count for name, count in counts.items() if count or name == "survivors"}

    def _job_counts(self, job: JobFinished) -> dict[str, int]:
        counters = job.counters
        scanned = {"baskets": self._baskets, "items": self._frequent_items}
        if "ITEMSETS" in counters:
            return scanned | {"survivors": counters["ITEMSETS"]}
        if "RULES" in counters:
            return {
                "items": self._itemsets,
                "candidates": counters.get("TRIED", 0),
                "survivors": counters["RULES"],
            }
        if job.name == "rank":
            return scanned
        return {"baskets": counters.get("ROWS", 0)}

    def _row(self, title: str) -> StageRow:
        return self.rows.setdefault(title, StageRow(title))
