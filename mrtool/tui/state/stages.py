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
from mrtool.mining.levels import LevelFinished
from mrtool.mining.miner import MiningFinished, MiningStarted
from mrtool.output.messages.activities import activity
from mrtool.readers.prepare import InputRead

FIGURES = ("lines", "items", "candidates", "survivors")
_OF_A_LEVEL = re.compile(r"(count|to_items|to_lines)_\d+")
_LEAST_SECONDS, _LEAST_FRACTION = 0.5, 0.02  # before an estimate means anything


@dataclass
class StageRow:
    """A job that runs again, as in the search for a support, adds to its first row."""

    title: str
    seconds: float = 0
    times: int = 0
    figures: dict[str, int] = field(default_factory=dict)


class StageProgress:
    def __init__(self) -> None:
        self.rows: dict[str, StageRow] = {}
        self.job: JobStarted | None = None
        self.phase: Phase = "map"
        self.found: int | None = None
        """The results of mining. Any jobs after that only look for advice."""
        self._started = 0.0
        self._fractions: dict[int, float] = {}
        self._lines = self._items = self._frequent = self._itemsets = 0

    @property
    def fraction(self) -> float:
        """Of the running phase. A job's maps say nothing of how long its reduces will take."""
        tasks = getattr(self.job, f"{self.phase}s", 0)
        return min(1, sum(self._fractions.values()) / max(1, tasks))

    def seconds_left(self, now: float) -> float | None:
        """Of that phase, at its pace so far. Later jobs depend on what this one finds."""
        fraction, passed = self.fraction, now - self._started
        if self.job is None or passed < _LEAST_SECONDS or fraction < _LEAST_FRACTION:
            return None
        return passed * (1 - fraction) / fraction

    def hear(self, time: float, event: Event) -> None:
        match event:
            case JobStarted():
                self.job, self.phase, self._started, self._fractions = event, "map", time, {}
            case TaskStarted(phase="reduce") if self.phase == "map":
                self.phase, self._started, self._fractions = "reduce", time, {}
            case TaskProgressed(phase=self.phase):
                self._fractions[event.task] = min(1, max(0, event.fraction))
            case TaskFinished(phase=self.phase):
                self._fractions[event.task] = 1
            case JobStopped():
                self.job = None
            case JobFinished():
                self.job = None
                if not _OF_A_LEVEL.fullmatch(event.name) and self.found is None:
                    title = re.sub(r"(?<=level) \d+$", "s", activity(event.name))
                    self._add(title, event.seconds, **self._figures(event))
            case InputRead():
                self._lines, self._items = event.baskets, event.items
                self._row(activity("parse")).figures = {
                    "lines": event.baskets,
                    "items": event.items,
                }
            case MiningStarted():
                self._lines, self._items, self._frequent = (
                    event.baskets,
                    event.items,
                    event.frequent,
                )
                self._level(LevelFinished(1, event.baskets, event.items, event.frequent, 0))
            case MiningFinished():
                self.found = event.found
            case LevelFinished():
                self._level(event)

    def _level(self, level: LevelFinished) -> None:
        """A level's items are what its candidates are made of: the survivors of the one before."""
        before = self.rows.get(f"Level {level.level - 1}")
        items = before.figures["survivors"] if before else self._items
        row = self._row(f"Level {level.level}")
        figures = level.lines, items, level.candidates, level.items
        row.figures, row.seconds = dict(zip(FIGURES, figures, strict=True)), level.seconds

    def _figures(self, job: JobFinished) -> dict[str, int]:
        counters = job.counters
        if "ITEMSETS" in counters:
            self._itemsets = counters["ITEMSETS"]
            return {"lines": self._lines, "items": self._frequent, "survivors": self._itemsets}
        if "RULES" in counters:
            tried = {"candidates": counters["TRIED"]} if "TRIED" in counters else {}
            return {"items": self._itemsets, "survivors": counters["RULES"]} | tried
        if job.name == "rank":
            return {"lines": self._lines, "items": self._frequent}
        return {"lines": counters["ROWS"]} if "ROWS" in counters else {}

    def _add(self, title: str, seconds: float, **figures: int) -> None:
        row = self.rows[title] = self.rows.pop(title, StageRow(title))
        row.seconds, row.times = row.seconds + seconds, row.times + 1
        row.figures = {
            name: count for name, count in figures.items() if count or name == FIGURES[3]
        }

    def _row(self, title: str) -> StageRow:
        return self.rows.setdefault(title, StageRow(title))
