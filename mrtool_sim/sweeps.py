"""Simulating every combination of some settings."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mrtool_sim.config.load import Source, check_all, cluster_document, job_documents
from mrtool_sim.config.overrides import changed
from mrtool_sim.errors import SpecError
from mrtool_sim.results import Run
from mrtool_sim.simulation import Progress, Simulation

MOST_RUNS = 1000
LEAST_EFFICIENCY = 0.5


@dataclass(frozen=True)
class Sweep:
    """A run for each of the settings. Only the fastest keeps its timeline."""

    settings: list[dict[str, Any]]
    runs: list[Run]

    @property
    def fastest(self) -> Run:
        return min(self.runs, key=_slowness)

    @property
    def nodes_pay_up_to(self) -> int | None:
        """The size past which no larger one gives half of the speed-up that its nodes should.

        Each size is judged by its fastest run. It is None unless several sizes were run.
        """
        times: dict[int, float] = {}
        for run in (run for run in self.runs if not run.failure and run.seconds):
            times[run.nodes] = min(run.seconds, times.get(run.nodes, math.inf))
        sizes = sorted(times)
        for size in sizes if sizes[1:] else ():
            gains = ((times[size] / times[x] - 1) / (x / size - 1) for x in sizes if x > size)
            if max(gains, default=0) < LEAST_EFFICIENCY:
                return size
        return None


def sweep(
    cluster: Source,
    jobs: Source | Sequence[Source],
    settings: Mapping[str, Any],
    *,
    seed: int = 0,
    chain: bool = False,
    progress: Progress | None = None,
    finished: Callable[[dict[str, Any], Run], None] | None = None,
) -> Sweep:
    """`settings` has the values to try for each name, as in `{"nodes": [2, 4, 8]}`.

    `finished` is given each run's settings and all of the run, as it ends.
    """
    settings = {
        name: x if isinstance(x, list | tuple | range) else [x] for name, x in settings.items()
    }
    if not 0 < (count := math.prod(map(len, settings.values()))) <= MOST_RUNS:
        raise SpecError(f"the settings make {count:,} runs; give from 1 to {MOST_RUNS:,}")
    documents = cluster_document(cluster), job_documents(jobs)
    cells = [
        dict(zip(settings, values, strict=True)) for values in itertools.product(*settings.values())
    ]
    checked = [check_all(*changed(*documents, cell), chain=chain) for cell in cells]
    runs: list[Run] = []
    fastest = 0
    for cell, one in zip(cells, checked, strict=True):
        runs.append(Simulation(*one, seed, None).run(progress))
        if finished:
            finished(cell, runs[-1])
        if runs[1:]:
            fastest, slower = sorted([fastest, len(runs) - 1], key=lambda n: _slowness(runs[n]))
            runs[slower] = replace(runs[slower], timeline=[], hosts=[])
    return Sweep(cells, runs)


def _slowness(run: Run) -> tuple[bool, float]:
    return run.failure is not None, run.seconds
