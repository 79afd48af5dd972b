"""A simulation's timeline as columns, from which its charts are drawn.

Every watched run loads this module for its events, so the simulator is imported only on use.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from mrtool.jit import Floats

if TYPE_CHECKING:
    from mrtool_sim import Run


@dataclass(frozen=True)
class PhaseSpans:
    """A span is the time that one attempt spent in one phase. Each list has a value for each span.

    Phases are positions in the simulator's PHASES, and hosts are positions in the run's hosts. The
    names of the fields are keys in the event log.
    """

    phases: list[int]
    hosts: list[int]
    starts: list[float]
    ends: list[float]

    @classmethod
    def from_run(cls, run: "Run") -> Self:
        """Return the spans of all of a run's attempts."""
        from mrtool_sim.measurements import PHASES, phase_spans

        host_numbers = {host.name: number for number, host in enumerate(run.hosts)}
        spans = cls(phases=[], hosts=[], starts=[], ends=[])
        for attempt in run.timeline:
            for phase, start, end in phase_spans(attempt):
                spans.phases.append(PHASES.index(phase))
                spans.hosts.append(host_numbers[attempt.host])
                spans.starts.append(start)
                spans.ends.append(end)
        return spans

    def attempts_by_phase(self, seconds: float, steps: int) -> dict[str, Floats]:
        """Return the mean number of attempts in each phase, in each of some equal steps of time.

        Phases that never took place are left out.

        >>> one_map = PhaseSpans(phases=[0], hosts=[0], starts=[1.0], ends=[2.5])
        >>> one_map.attempts_by_phase(seconds=4, steps=4)["map"].tolist()
        [0.0, 1.0, 0.5, 0.0]
        """
        from mrtool_sim.measurements import PHASES

        # A start adds one attempt and an end takes one away. Each change is shared between the
        # step in which it falls and the next, so that the running sum is a mean over each step.
        changes = np.zeros((len(PHASES), steps + 2))
        phases = np.array(self.phases, np.int64)
        for times, sign in ((self.starts, 1), (self.ends, -1)):
            positions = np.clip(np.array(times) * steps / max(seconds, 1e-9), 0, steps)
            fractions, whole_steps = np.modf(positions)
            step = whole_steps.astype(np.int64)
            np.add.at(changes, (phases, step), sign * (1 - fractions))
            np.add.at(changes, (phases, step + 1), sign * fractions)
        means = np.maximum(changes.cumsum(1)[:, :steps], 0)
        return {phase: row for phase, row in zip(PHASES, means, strict=True) if row.max() > 1e-6}
