"""Changing settings by name, for a what-if, before the descriptions are checked."""

import copy
import json
import typing
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from mrtool_sim.config.cluster import ClusterConfig, Machine
from mrtool_sim.config.fields import Spec, nearest
from mrtool_sim.config.job import MOST_TASKS, JobConfig
from mrtool_sim.config.load import Document
from mrtool_sim.errors import SpecError

SCALE = "scale"


def changed(
    cluster: Document, jobs: list[Document], settings: Mapping[str, Any]
) -> tuple[Document, list[Document]]:
    """A setting of a machine changes every machine, and one of a job every job."""
    cluster, *jobs = (replace(one, content=copy.deepcopy(one.content)) for one in (cluster, *jobs))
    for name, value in settings.items():
        kind, path = _find(name)
        if kind is None:
            jobs = [_scaled(job, value) for job in jobs]
        elif kind is Machine:
            for machine in _machines(cluster.content):
                _put(machine, path, value)
        else:
            for document in jobs if kind is JobConfig else [cluster]:
                _put(document.content, path, value)
            for rack in _racks(cluster.content) if path == ["uplink"] else ():
                rack["uplink"] = value
    return cluster, jobs


def parse_value(name: str, text: str) -> Any:
    if name.lower() == "hadoopversion":
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def _paths(kind: type[Spec]) -> Iterator[str]:
    for name, field in kind.model_fields.items():
        inner = field.annotation
        if isinstance(inner, type) and typing.get_origin(inner) is None and issubclass(inner, Spec):
            yield from (f"{to_camel(name)}.{path}" for path in _paths(inner))
        else:
            yield to_camel(name)


def _find(name: str) -> tuple[type[Spec] | None, list[str]]:
    """By its whole path, or by its last step if that is no other's. None is the scale."""
    owners = {SCALE: None} | {
        path: kind for kind in (Machine, ClusterConfig, JobConfig) for path in _paths(kind)
    }
    found = [path for path in owners if path.lower() == name.lower()]
    found = found or [path for path in owners if path.lower().endswith(f".{name.lower()}")]
    if len(found) != 1:
        advice = f"write {' or '.join(found)}" if found else nearest(name, list(owners))
        raise SpecError(f"the setting {name} is {'ambiguous' if found else 'not known'}; {advice}")
    return owners[found[0]], found[0].split(".")


def _machines(cluster: Any) -> Iterator[Any]:
    if isinstance(cluster, dict) and not cluster.get("machines") and not cluster.get("racks"):
        cluster["machine"] = cluster.get("machine") or {}
        yield cluster["machine"]
    for rack in _racks(cluster):
        yield from rack["machines"] if isinstance(rack.get("machines"), list) else ()


def _racks(rack: Any) -> Iterator[dict[str, Any]]:
    """Itself, and all below it."""
    if isinstance(rack, dict):
        yield rack
        for inner in rack["racks"] if isinstance(rack.get("racks"), list) else ():
            yield from _racks(inner)


def _put(content: Any, path: list[str], value: Any) -> None:
    """What is not an object is left for the check to name."""
    for step in path[:-1]:
        content = content.setdefault(step, {}) if isinstance(content, dict) else None
    if isinstance(content, dict):
        content[path[-1]] = value


def _scaled(document: Document, factor: Any) -> Document:
    """More data, in more splits of the same size."""
    if (
        isinstance(factor, bool)
        or not isinstance(factor, int | float)
        or not 0 < factor < MOST_TASKS
    ):
        raise SpecError(f"the scale is {factor}, and should be a number above 0; correct it")
    job = document.checked(JobConfig)
    data = {"size": job.data.size * factor, "records": job.data.records * factor}
    changes = {"data": document.content["data"] | data, "measuredSeconds": None}
    changes["numberOfMappers"] = max(1, round(job.maps * factor))
    return replace(document, content=document.content | changes)
