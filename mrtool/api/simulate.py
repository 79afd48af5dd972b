"""`simulate`: gather a cluster and jobs, simulate every combination of settings, and report."""

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import mrtool_sim
from mrtool.api.profiler import PROFILE_VERSION, engine_settings
from mrtool.api.run import open_listeners, refuse_overwrite
from mrtool.engine import Listener, Settings
from mrtool.errors import GateError, InputError, RunError, UsageError
from mrtool.options.declare import takes_options
from mrtool.options.output import SIMULATION, TIMELINE, OutputOptions
from mrtool.options.run import EventOptions
from mrtool.options.simulate import SimulateOptions
from mrtool.output.destination import open_destination, write_file
from mrtool.output.formats import choose_format, choose_output, output_path
from mrtool.output.provenance import Provenance
from mrtool.output.render import render_simulation, render_timeline
from mrtool.output.simulation_events import SimulationEmitter
from mrtool.output.writers.documents import json_document
from mrtool_sim.config.job import JobConfig
from mrtool_sim.config.load import Document, Source, cluster_document, job_documents
from mrtool_sim.config.overrides import apply_overrides, parse_value


@takes_options(OutputOptions, SimulateOptions, EventOptions)
def simulate(jobs: Source | Sequence[Source] = (), **keywords: Any) -> mrtool_sim.Sweep | None:
    """Simulate jobs for every combination of the values of `nodes`, `scale` and `set`.

    With `write`, the cluster and the jobs are only saved in that folder, to be edited.
    """
    options = SimulateOptions.from_keywords(keywords)
    output = choose_output(OutputOptions.from_keywords(keywords), SIMULATION)
    overrides = _parse_overrides(options)
    is_sweep = any(len(values) > 1 for values in overrides.values())
    if is_sweep and (options.timeline or options.write):
        raise UsageError("--timeline and --write are for one run; give each setting one value")
    if options.write is not None and output and (output.is_report or output.is_workbook):
        raise UsageError("--write runs nothing, so it has no report; leave out one of them")
    sources = list(jobs) if isinstance(jobs, list | tuple) else [jobs]
    stated = SimulateOptions.options(without=("timeline", "write"))
    provenance = Provenance("simulate", [one for one in sources if one], stated, keywords)
    given = [*sources, options.cluster, options.rumen, options.topology]
    inputs = [os.fspath(one) for one in given if isinstance(one, str | os.PathLike)]
    path = output_path(output)
    refuse_overwrite(inputs, path, "-o")
    refuse_overwrite([*inputs, path], options.timeline, "--timeline")
    try:
        cluster, job_list = _apply_engine_options(*_load(jobs, options), options)
        if options.write is not None:
            single_values = {name: values[0] for name, values in overrides.items()}
            _write_files(options.write, *apply_overrides(cluster, job_list, single_values))
            return None
        with ExitStack() as stack:
            event_options = EventOptions.from_keywords(keywords)
            listeners = stack.enter_context(
                open_listeners(event_options, [*inputs, path, options.timeline])
            )
            destination = stack.enter_context(open_destination(path))
            timeline_format = choose_format(options.timeline or "", None, TIMELINE)
            timeline = stack.enter_context(open_destination(options.timeline))
            sweep = _sweep(cluster, job_list, overrides, options, listeners)
            if timeline:
                timeline.write(render_timeline(sweep.fastest, timeline_format, provenance))
            if output and destination:
                destination.write([render_simulation(sweep, output.format, provenance)])
    except mrtool_sim.SpecError as error:
        raise InputError(str(error)) from None
    _check_outcome(sweep, options.max_seconds)
    return sweep


def _check_outcome(sweep: mrtool_sim.Sweep, max_seconds: float | None) -> None:
    for run in sweep.runs:
        if run.failure:
            raise RunError(f"in the simulation, {run.failure}")
    if max_seconds is not None and sweep.fastest.seconds > max_seconds:
        raise GateError(
            f"the jobs take {sweep.fastest.seconds:,.1f} s, over --max-seconds {max_seconds:g}"
        )


def _sweep(
    cluster: Document,
    jobs: list[Document],
    overrides: dict[str, list[Any]],
    options: SimulateOptions,
    listeners: Sequence[Listener],
) -> mrtool_sim.Sweep:
    callbacks: dict[str, Any] = {}
    if listeners:
        announcer = SimulationEmitter(listeners, math.prod(map(len, overrides.values())))
        callbacks = {"progress": announcer.progress, "finished": announcer.finished}
    return mrtool_sim.sweep(
        cluster, jobs, overrides, seed=options.seed, chain=options.chain, **callbacks
    )


def _parse_overrides(options: SimulateOptions) -> dict[str, list[Any]]:
    """Return the values to try for each setting, under its key in the simulator's files."""
    shortcuts = {"nodes": options.nodes, "scale": options.scale, "pricePerNodeHour": options.price}
    pairs = [(key, given) for key, given in shortcuts.items() if given is not None]
    overrides: dict[str, list[Any]] = {}
    for typed_key, given in (*pairs, *options.set):
        key = typed_key.strip()
        if given == "" or key in overrides:
            raise UsageError(f"{key} needs values, given once; write it like --set {key}=1,2")
        values = given.split(",") if isinstance(given, str) else given
        if not isinstance(values, Sequence):
            values = [values]
        overrides[key] = [
            parse_value(key, value.strip()) if isinstance(value, str) else value for value in values
        ]
    return overrides


def _load(jobs: Any, options: SimulateOptions) -> tuple[Document, list[Document]]:
    """Load the cluster and the jobs. Those that are given replace an example's or a history's."""
    default_cluster: Any = None
    default_jobs: Any = None
    if options.example is not None:
        default_cluster, default_jobs = mrtool_sim.example(options.example)
    elif options.rumen is not None:
        default_cluster, default_jobs = mrtool_sim.read_rumen(options.rumen, options.topology)
    cluster = default_cluster if options.cluster is None else options.cluster
    jobs = jobs or default_jobs
    if cluster is None or not jobs:
        raise UsageError("give JOB.json and --cluster CLUSTER.json, or try --example wordcount")
    return cluster_document(cluster), job_documents(jobs)


def _apply_engine_options(
    cluster: Document, jobs: list[Document], options: SimulateOptions
) -> tuple[Document, list[Document]]:
    """Set the slots, buffers and splits that `--workers` and `--memory` would give a real run."""
    settings = Settings.from_options(workers=options.workers, memory=options.memory)
    if options.workers is not None:
        slots = {"maxMapper": settings.slots, "maxReducer": settings.slots}
        cluster, _ = apply_overrides(cluster, [], slots)
    if options.memory is not None:
        jobs = [_with_budget(job, settings) for job in jobs]
    return cluster, jobs


def _with_budget(document: Document, settings: Settings) -> Document:
    job = document.validate(JobConfig)
    if job.hadoop_version != PROFILE_VERSION:
        raise UsageError("--memory is for jobs from --profile; for others use --set ioSortMb=N")
    maps = 1
    if job.maps > 1:
        maps = max(1, round(job.maps * job.block_bytes / settings.split_bytes))
    changes = engine_settings(settings) | {"numberOfMappers": maps, "measuredSeconds": None}
    return replace(document, content=document.content | changes)


def _write_files(folder: str, cluster: Document, jobs: list[Document]) -> None:
    job_contents = [job.content for job in jobs]
    contents = {
        os.path.join(folder, "cluster.json"): cluster.content,
        os.path.join(folder, "job.json"): (
            {"jobs": job_contents} if len(jobs) > 1 else job_contents[0]
        ),
    }
    for path in contents:
        if os.path.lexists(path):
            raise UsageError(
                f"{path} exists, and may have been edited; give --write another folder"
            )
    os.makedirs(folder, exist_ok=True)
    for path, content in contents.items():
        write_file(path, json_document(content).encode())
