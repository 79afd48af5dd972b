"""A simulation's timeline as columns, from which its charts are drawn.

Every watched run loads this for its events, so the simulator is imported only when it is used.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from mrtool.jit import Floats

if TYPE_CHECKING:
    from mrtool_sim import Run


@dataclass(frozen=True)
class Spans:
    """Each phase of each attempt. Phases are positions in PHASES, and hosts in the run's."""

    phases: list[int]
    hosts: list[int]
    starts: list[float]
    ends: list[float]

    @classmethod
    def of(cls, run: "Run") -> Self:
        from mrtool_sim.measurements import PHASES, spans_of

        numbers = {host.name: number for number, host in enumerate(run.hosts)}
        spans = cls([], [], [], [])
        for attempt in run.timeline:
            for phase, start, end in spans_of(attempt):
                spans.phases.append(PHASES.index(phase))
                spans.hosts.append(numbers[attempt.host])
                spans.starts.append(start)
                spans.ends.append(end)
        return spans

    def activity(self, seconds: float, steps: int) -> dict[str, Floats]:
        """For each phase that took place, the mean number of attempts in it in each step."""
        from mrtool_sim.measurements import PHASES

        changes, rows = np.zeros((len(PHASES), steps + 2)), np.array(self.phases, np.int64)
        for times, sign in ((self.starts, 1), (self.ends, -1)):
            places = np.clip(np.array(times) * steps / max(seconds, 1e-9), 0, steps)
            fractions, whole = np.modf(places)
            np.add.at(changes, (rows, whole.astype(np.int64)), sign * (1 - fractions))
            np.add.at(changes, (rows, whole.astype(np.int64) + 1), sign * fractions)
        levels = np.maximum(changes.cumsum(1)[:, :steps], 0)
        return {phase: own for phase, own in zip(PHASES, levels, strict=True) if own.max() > 1e-6}
