"""The command `simulate`: gathering its input, sweeping, writing, and the gate."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import mrtool_sim
from mrtool.api.mine import choose_output
from mrtool.api.profiler import ENGINE, engine_settings
from mrtool.api.run import listening, protect
from mrtool.engine import Listener, Settings
from mrtool.errors import GateError, InputError, RunError, UsageError
from mrtool.options.values import Texts, listed, require_at_least
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format
from mrtool.output.provenance import Provenance
from mrtool.output.simulation_events import Herald
from mrtool.output.writers.documents import check_report_format, json_document
from mrtool.output.writers.simulation import simulation_text, timeline_chunks
from mrtool.readers.prepare import PathLike
from mrtool_sim.config.job import JobConfig
from mrtool_sim.config.load import Document, Source, cluster_document, job_documents
from mrtool_sim.config.overrides import changed, parse_value

_Numbers: TypeAlias = float | str | Sequence[float | str] | None


def simulate(
    jobs: Source | Sequence[Source] = (),
    *,
    cluster: Source | None = None,
    example: str | None = None,
    rumen: PathLike | None = None,
    topology: PathLike | None = None,
    nodes: _Numbers = None,
    scale: _Numbers = None,
    set: Mapping[str, Any] | Texts = None,
    price: float | str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    chain: bool = False,
    seed: int | None = None,
    max_seconds: float | None = None,
    timeline: PathLike | None = None,
    write: PathLike | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    events: PathLike | None = None,
    listeners: Sequence[Listener] = (),
) -> mrtool_sim.Sweep | None:
    """Simulate jobs for every combination of the values of `nodes`, `scale` and `set`.

    With `write`, the cluster and the jobs are only saved in that folder, to be edited.
    """
    require_at_least(seed, 0, "--seed")
    path, format = choose_output(output, format)
    check_report_format(format, "a simulation", "html")
    settings = _settings({"nodes": nodes, "scale": scale, "pricePerNodeHour": price}, set)
    if any(values[1:] for values in settings.values()) and (timeline or write):
        raise UsageError("--timeline and --write are for one run; give each setting one value")
    if write is not None and format == "html":
        raise UsageError("--write runs nothing, so it has no html report; leave out one of them")
    sources = list(jobs) if isinstance(jobs, list | tuple) else [jobs]
    asked: dict[str, Any] = {
        "cluster": cluster,
        "example": example,
        "rumen": rumen,
        "topology": topology,
    }
    asked |= {"nodes": nodes, "scale": scale, "set": set, "price": price, "workers": workers}
    asked |= {"memory": memory, "chain": chain, "seed": seed, "max_seconds": max_seconds}
    origin = Provenance("simulate", list(filter(None, sources)), asked)
    given = [*sources, cluster, rumen, topology]
    inputs = [os.fspath(one) for one in given if isinstance(one, str | os.PathLike)]
    protect(inputs, path, "-o")
    try:
        documents = _for_engine(
            *_gathered(jobs, cluster, example, rumen, topology), workers, memory
        )
        if write is not None:
            _write(
                os.fspath(write), *changed(*documents, {name: x[0] for name, x in settings.items()})
            )
            return None
        with ExitStack() as stack:
            others = [*inputs, path or "-", os.fspath(timeline or "-")]
            listeners = stack.enter_context(listening(listeners, events, others))
            destination = None if path is None else stack.enter_context(Destination(path))
            if timeline is not None:
                protect([*inputs, path or "-"], os.fspath(timeline), "--timeline")
                log_format = choose_format(os.fspath(timeline), None)
                check_report_format(log_format, "a timeline")
                log = stack.enter_context(Destination(os.fspath(timeline)))
            found = _swept(documents, settings, seed or 0, chain, listeners)
            if timeline is not None:
                log.write(timeline_chunks(found.fastest, log_format))
            if destination and format:
                destination.write([_written(found, format, origin)])
    except mrtool_sim.SpecError as error:
        raise InputError(str(error)) from None
    for failure in filter(None, (run.failure for run in found.runs)):
        raise RunError(f"in the simulation, {failure}")
    if max_seconds is not None and found.fastest.seconds > max_seconds:
        raise GateError(
            f"the jobs take {found.fastest.seconds:,.1f} s, over --max-seconds {max_seconds:g}"
        )
    return found


def _written(found: mrtool_sim.Sweep, format_name: str, origin: Provenance) -> bytes:
    if format_name != "html":
        return simulation_text(found, format_name).encode()
    from mrtool.output.html.render import render
    from mrtool.output.html.simulation import simulation_page

    return render(simulation_page(found, origin))


def _swept(
    documents: tuple[Document, list[Document]],
    settings: dict[str, list[Any]],
    seed: int,
    chain: bool,
    listeners: Sequence[Listener],
) -> mrtool_sim.Sweep:
    sweep = partial(mrtool_sim.sweep, *documents, settings, seed=seed, chain=chain)
    if not listeners:
        return sweep()
    herald = Herald(listeners, math.prod(map(len, settings.values())))
    return sweep(progress=herald.progress, finished=herald.finished)


def _settings(named: dict[str, Any], others: Mapping[str, Any] | Texts) -> dict[str, list[Any]]:
    if isinstance(others, Mapping):
        pairs = list(others.items())
    else:
        pairs = [text.partition("=")[::2] for text in listed(others)]
    found: dict[str, list[Any]] = {}
    for name, given in [*(pair for pair in named.items() if pair[1] is not None), *pairs]:
        if given == "" or name.strip() in found:
            raise UsageError(f"{name} needs values, given once; write it like --set {name}=1,2")
        values = given.split(",") if isinstance(given, str) else given
        values = values if isinstance(values, Sequence) else [values]
        found[name.strip()] = [
            parse_value(name.strip(), x.strip()) if isinstance(x, str) else x for x in values
        ]
    return found


def _gathered(
    jobs: Any,
    cluster: Source | None,
    example: str | None,
    rumen: PathLike | None,
    topology: PathLike | None,
) -> tuple[Document, list[Document]]:
    """A cluster or jobs that are given take the place of the example's or the history's."""
    if example is not None and rumen is not None:
        raise UsageError("--example and --rumen each give the jobs; choose one")
    if topology is not None and rumen is None:
        raise UsageError("--topology goes with --rumen; for other jobs give --cluster")
    usual: tuple[Any, Any] = (None, None)
    if example is not None:
        usual = mrtool_sim.example(example)
    elif rumen is not None:
        usual = mrtool_sim.read_rumen(rumen, topology)
    cluster, jobs = usual[0] if cluster is None else cluster, jobs or usual[1]
    if cluster is None or not jobs:
        raise UsageError("give JOB.json and --cluster CLUSTER.json, or try --example wordcount")
    return cluster_document(cluster), job_documents(jobs)


def _for_engine(
    cluster: Document, jobs: list[Document], workers: int | None, memory: int | str | None
) -> tuple[Document, list[Document]]:
    """The slots, buffers and splits that these options would give a real run."""
    settings = Settings.from_options(workers=workers, memory=memory)
    if workers is not None:
        cluster, _ = changed(
            cluster, [], dict.fromkeys(["maxMapper", "maxReducer"], settings.slots)
        )
    if memory is None:
        return cluster, jobs
    budgeted = []
    for document, job in ((one, one.checked(JobConfig)) for one in jobs):
        if job.hadoop_version != ENGINE:
            raise UsageError("--memory is for jobs from --profile; for others use --set ioSortMb=N")
        maps = (
            max(1, round(job.maps * job.block_bytes / settings.split_bytes)) if job.maps > 1 else 1
        )
        changes = engine_settings(settings) | {"numberOfMappers": maps, "measuredSeconds": None}
        budgeted.append(replace(document, content=document.content | changes))
    return cluster, budgeted


def _write(folder: str, cluster: Document, jobs: list[Document]) -> None:
    contents = [job.content for job in jobs]
    files = {
        "cluster.json": cluster.content,
        "job.json": {"jobs": contents} if contents[1:] else contents[0],
    }
    paths = [os.path.join(folder, name) for name in files]
    for path in filter(os.path.lexists, paths):
        raise UsageError(f"{path} exists, and may have been edited; give --write another folder")
    os.makedirs(folder, exist_ok=True)
    for path, content in zip(paths, files.values(), strict=True):
        with Destination(path) as destination:
            destination.write([json_document(content).encode()])
