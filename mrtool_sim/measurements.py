"""From the state of a simulation to its results."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise

from simpy import Environment

from mrtool_sim.dataflow.counters import map_counters, reduce_counters, summed
from mrtool_sim.hadoop.attempts import Steps, TaskAttempt
from mrtool_sim.hadoop.jobs import JobState
from mrtool_sim.hardware.resources import Meter
from mrtool_sim.results import AttemptRecord, JobRun, Usage

CURVE_STEPS = 100
PHASES = ("map", "shuffle", "sort", "reduce")
_LOCALITIES = ("node", "rack", "off-rack")
_JOB_COUNTERS = (
    *(
        f"{what}_{kind}"
        for what in ("TOTAL_LAUNCHED", "NUM_FAILED", "NUM_KILLED")
        for kind in ("MAPS", "REDUCES")
    ),
    *(f"{where}_LOCAL_MAPS" for where in ("DATA", "RACK", "OTHER")),
)


class Gauges:
    """Reads the meters, ever less often, since nobody knows how long the run will be."""

    def __init__(self, env: Environment, meters: dict[str, Meter]) -> None:
        self._env, self._meters = env, {kind: one for kind, one in meters.items() if one.resources}
        self._times: list[float] = []
        self._areas: dict[str, list[float]] = defaultdict(list)

    def watch(self, also: Callable[[], None] | None) -> Steps:
        while True:
            self._read()
            if also:
                also()
            yield self._env.timeout(max(0.01, self._env.now / CURVE_STEPS))

    def usage(self) -> dict[str, Usage]:
        self._read()
        seconds, found = max(self._env.now, 1e-9), {}
        for kind, meter in self._meters.items():
            whole = seconds * len(meter.resources)
            areas = [
                self._area(kind, seconds * step / CURVE_STEPS) for step in range(CURVE_STEPS + 1)
            ]
            curve = [round(max(0, b - a) * CURVE_STEPS / whole, 4) for a, b in pairwise(areas)]
            busiest = max(one.busy_seconds for one in meter.resources) / seconds
            found[kind] = Usage(self._areas[kind][-1] / whole, busiest, curve)
        return found

    def _read(self) -> None:
        self._times.append(self._env.now)
        for kind, meter in self._meters.items():
            self._areas[kind].append(meter.busy_seconds(self._env.now))

    def _area(self, kind: str, time: float) -> float:
        after, areas = bisect_right(self._times, time), self._areas[kind]
        if after == len(areas):
            return areas[-1]
        start, stop = self._times[after - 1 : after + 1]
        return areas[after - 1] + (areas[after] - areas[after - 1]) * (time - start) / (
            stop - start
        )


def record_of(attempt: TaskAttempt) -> AttemptRecord:
    task, host = attempt.task, attempt.host
    times = attempt.started, attempt.shuffled, attempt.sorted, attempt.ended or 0.0
    ending = attempt.outcome, attempt.locality, attempt.is_speculative
    return AttemptRecord(
        attempt.job.name,
        task.kind,
        task.index,
        attempt.number,
        host.name,
        host.rack.name,
        *times,
        *ending,
    )


def job_run(job: JobState, timeline: list[AttemptRecord]) -> JobRun:
    """`timeline` has its own attempts. Records are counted for the tasks that succeeded."""
    won = [one for one in timeline if one.outcome == "succeeded"]
    tasks = Counter(kind for kind, _ in {(one.kind, one.task) for one in won})
    of_maps = map_counters(job.spec, job.map_flow, tasks["map"])
    of_reduces = reduce_counters(job.spec, job.reduce_flow, tasks["reduce"])
    places = Counter(one.locality for one in won if one.kind == "map")
    return JobRun(
        job.name,
        job.submitted,
        job.finished,
        job.finished - job.submitted,
        job.failure,
        job.spec.measured_seconds,
        _phases(won),
        {place: places[place] / max(1, places.total()) for place in _LOCALITIES},
        summed(of_maps, of_reduces, {name: job.counters[name] for name in _JOB_COUNTERS}),
        of_maps,
    )


def spans_of(one: AttemptRecord) -> list[tuple[str, float, float]]:
    """The phases that an attempt went through."""
    if one.kind == "map":
        return [("map", one.started, one.ended)]
    if one.shuffled is None:
        return [("shuffle", one.started, one.ended)]
    sorted_at = one.sorted or (one.shuffled if one.outcome == "succeeded" else one.ended)
    ends = one.started, one.shuffled, sorted_at, one.ended
    return [(phase, *span) for phase, span in zip(PHASES[1:], pairwise(ends), strict=True)]


def _phases(won: list[AttemptRecord]) -> dict[str, tuple[float, float]]:
    found: dict[str, tuple[float, float]] = {}
    for phase, start, end in (span for one in won for span in spans_of(one)):
        first, last = found.get(phase, (start, end))
        found[phase] = min(first, start), max(last, end)
    return {phase: found[phase] for phase in PHASES if phase in found}
