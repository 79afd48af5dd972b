"""Parameter sweeps, which simulate every combination of some settings."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mrtool_sim.config.load import Source, cluster_document, job_documents, validate_documents
from mrtool_sim.config.overrides import apply_overrides
from mrtool_sim.errors import SpecError
from mrtool_sim.results import Run
from mrtool_sim.simulation import ProgressCallback, Simulation

MAX_RUNS = 1000
_MIN_EFFICIENCY = 0.5


@dataclass(frozen=True)
class Sweep:
    """`runs[i]` is the run with `settings[i]`. Only the fastest keeps its timeline and hosts."""

    settings: list[dict[str, Any]]
    runs: list[Run]

    @property
    def fastest(self) -> Run:
        """Return the first of the fastest runs. One that failed counts only if all did."""
        return min(self.runs, key=_speed_rank)

    @property
    def nodes_pay_up_to(self) -> int | None:
        """Return the size past which no larger cluster gives half of the ideal extra speed-up.

        Each size is judged by its fastest run. The result is None unless several sizes were run.
        """
        best_seconds: dict[int, float] = {}
        for run in self.runs:
            if run.seconds and not run.failure:
                best_seconds[run.nodes] = min(run.seconds, best_seconds.get(run.nodes, math.inf))
        sizes = sorted(best_seconds)
        if len(sizes) < 2:
            return None

        def efficiency(size: int, larger: int) -> float:
            extra_speed = best_seconds[size] / best_seconds[larger] - 1
            extra_nodes = larger / size - 1
            return extra_speed / extra_nodes

        for size in sizes[:-1]:
            if all(efficiency(size, larger) < _MIN_EFFICIENCY for larger in sizes if larger > size):
                return size
        return sizes[-1]


def sweep(
    cluster: Source,
    jobs: Source | Sequence[Source],
    settings: Mapping[str, Any],
    *,
    seed: int = 0,
    chain: bool = False,
    progress: ProgressCallback | None = None,
    finished: Callable[[dict[str, Any], Run], None] | None = None,
) -> Sweep:
    """Simulate every combination of the values in `settings`, such as `{"nodes": [2, 4, 8]}`.

    All combinations are validated before the first runs. As each run ends, `finished` is given its
    settings and the run, with its timeline.
    """
    combinations = _combinations(settings)
    documents = cluster_document(cluster), job_documents(jobs)
    configs = [
        validate_documents(*apply_overrides(*documents, combination), chain=chain)
        for combination in combinations
    ]
    runs: list[Run] = []
    fastest = 0
    for index, (cluster_config, job_configs) in enumerate(configs):
        runs.append(Simulation(cluster_config, job_configs, seed, scheduler=None).run(progress))
        if finished:
            finished(combinations[index], runs[index])
        # Timelines are large, so each is dropped as soon as a faster run is known.
        if _speed_rank(runs[index]) < _speed_rank(runs[fastest]):
            runs[fastest] = _drop_timeline(runs[fastest])
            fastest = index
        elif index != fastest:
            runs[index] = _drop_timeline(runs[index])
    return Sweep(combinations, runs)


def _combinations(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the settings of each run. A single value stands for a list of just that."""
    choices = [
        values if isinstance(values, list | tuple | range) else [values]
        for values in settings.values()
    ]
    count = math.prod(len(values) for values in choices)
    if not 0 < count <= MAX_RUNS:
        raise SpecError(f"the settings make {count:,} runs; give from 1 to {MAX_RUNS:,}")
    return [dict(zip(settings, values, strict=True)) for values in itertools.product(*choices)]


def _speed_rank(run: Run) -> tuple[bool, float]:
    """Return a key that sorts runs from the fastest to the slowest, and failed ones last."""
    return run.failure is not None, run.seconds


def _drop_timeline(run: Run) -> Run:
    return replace(run, timeline=[], hosts=[])
