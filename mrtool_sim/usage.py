"""Sampling how busy each kind of resource is while a simulation runs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from simpy import Environment

from mrtool_sim.hadoop.attempts import Steps
from mrtool_sim.hardware.resources import Meter
from mrtool_sim.results import Usage

_CURVE_STEPS = 100
_MIN_INTERVAL_SECONDS = 0.01


class UsageSampler:
    """This reads the meters ever less often, since the length of the run is not known ahead."""

    def __init__(self, env: Environment, meters: dict[str, Meter]) -> None:
        self._env = env
        self._meters = {kind: meter for kind, meter in meters.items() if meter.resources}
        self._sample_times: list[float] = []
        self._busy_seconds: dict[str, list[float]] = defaultdict(list)

    def run(self, on_sample: Callable[[], None] | None) -> Steps:
        """Take samples for as long as the simulation lasts, and call `on_sample` after each."""
        while True:
            self._take_sample()
            if on_sample:
                on_sample()
            yield self._env.timeout(max(_MIN_INTERVAL_SECONDS, self._env.now / _CURVE_STEPS))

    def finish(self) -> dict[str, Usage]:
        """Take a last sample, and return the usage of each kind of resource that there is."""
        self._take_sample()
        return {kind: self._summarize(kind) for kind in self._meters}

    def _take_sample(self) -> None:
        self._sample_times.append(self._env.now)
        for kind, meter in self._meters.items():
            self._busy_seconds[kind].append(meter.busy_seconds(self._env.now))

    def _summarize(self, kind: str) -> Usage:
        resources = self._meters[kind].resources
        run_seconds = max(self._env.now, 1e-9)
        available_seconds = run_seconds * len(resources)
        busy_by_step = [
            self._busy_seconds_at(kind, run_seconds * step / _CURVE_STEPS)
            for step in range(_CURVE_STEPS + 1)
        ]
        curve = [
            round(max(0, after - before) * _CURVE_STEPS / available_seconds, 4)
            for before, after in pairwise(busy_by_step)
        ]
        return Usage(
            mean=self._busy_seconds[kind][-1] / available_seconds,
            busiest=max(resource.busy_seconds for resource in resources) / run_seconds,
            curve=curve,
        )

    def _busy_seconds_at(self, kind: str, time: float) -> float:
        """Return the total busy time up to a moment, by interpolating between two samples."""
        samples = self._busy_seconds[kind]
        after = bisect_right(self._sample_times, time)
        if after == len(samples):
            return samples[-1]
        before = after - 1
        start, stop = self._sample_times[before], self._sample_times[after]
        increase = samples[after] - samples[before]
        return samples[before] + increase * (time - start) / (stop - start)
