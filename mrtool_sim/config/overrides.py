"""Overriding settings by name, as `--set` does, before a cluster and its jobs are validated.

As the documents may still be wrong, whatever has an unexpected type is passed over here, and is
left for validation to report.
"""

import copy
import json
import typing
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from mrtool_sim.config.cluster import ClusterConfig, Machine
from mrtool_sim.config.fields import ConfigModel, nearest_key
from mrtool_sim.config.job import MAX_TASKS, JobConfig
from mrtool_sim.config.load import Document
from mrtool_sim.errors import SpecError

_SCALE = "scale"


def apply_overrides(
    cluster: Document, jobs: list[Document], settings: Mapping[str, Any]
) -> tuple[Document, list[Document]]:
    """Return copies of the documents with some settings changed.

    A setting of a machine changes every machine, one of a job every job, and `uplink` every rack.
    The setting `scale` multiplies every job's input.
    """
    cluster = _copy_document(cluster)
    jobs = [_copy_document(job) for job in jobs]
    for name, value in settings.items():
        model, path = _find_setting(name)
        if model is None:
            jobs = [_scale_job(job, value) for job in jobs]
            continue
        if model is Machine:
            targets = _machines(cluster.content)
        elif model is JobConfig:
            targets = (job.content for job in jobs)
        elif path == ["uplink"]:
            targets = _racks(cluster.content)
        else:
            targets = iter([cluster.content])
        for target in targets:
            _set_at_path(target, path, value)
    return cluster, jobs


def parse_value(name: str, text: str) -> Any:
    """Return the value of a setting from the command line: as JSON if it is JSON, else as text."""
    if name.lower() == "hadoopversion":  # 0.20 is not a number.
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def _copy_document(document: Document) -> Document:
    return replace(document, content=copy.deepcopy(document.content))


def _setting_paths(model: type[ConfigModel]) -> Iterator[str]:
    """Yield the dotted path of each of a model's settings, such as `cpu.speed`."""
    for name, field in model.model_fields.items():
        inner = field.annotation
        is_generic = typing.get_origin(inner) is not None
        if isinstance(inner, type) and not is_generic and issubclass(inner, ConfigModel):
            for path in _setting_paths(inner):
                yield f"{to_camel(name)}.{path}"
        else:
            yield to_camel(name)


def _find_setting(name: str) -> tuple[type[ConfigModel] | None, list[str]]:
    """Return the model that has a setting, or None for the scale, and the keys that lead to it.

    The name, in any case, is a whole path, or else the end of exactly one.
    """
    models: dict[str, type[ConfigModel] | None] = {_SCALE: None}
    for model in (Machine, ClusterConfig, JobConfig):
        for path in _setting_paths(model):
            models[path] = model
    matches = [path for path in models if path.lower() == name.lower()]
    if not matches:
        matches = [path for path in models if path.lower().endswith(f".{name.lower()}")]
    if not matches:
        nearest = nearest_key(name, list(models))
        raise SpecError(f"the setting {name} is not known; the nearest is {nearest}")
    if len(matches) > 1:
        raise SpecError(f"the setting {name} is ambiguous; write {' or '.join(matches)}")
    return models[matches[0]], matches[0].split(".")


def _machines(cluster: Any) -> Iterator[Any]:
    """Yield every machine. A cluster in the short form gets a `machine` if it has none."""
    if isinstance(cluster, dict) and not cluster.get("machines") and not cluster.get("racks"):
        if not cluster.get("machine"):
            cluster["machine"] = {}
        yield cluster["machine"]
    for rack in _racks(cluster):
        if isinstance(rack.get("machines"), list):
            yield from rack["machines"]


def _racks(rack: Any) -> Iterator[dict[str, Any]]:
    """Yield a rack or a cluster, and every rack below it."""
    if not isinstance(rack, dict):
        return
    yield rack
    if isinstance(rack.get("racks"), list):
        for inner in rack["racks"]:
            yield from _racks(inner)


def _set_at_path(content: Any, path: list[str], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(content, dict):
            return
        content = content.setdefault(key, {})
    if isinstance(content, dict):
        content[path[-1]] = value


def _scale_job(document: Document, factor: Any) -> Document:
    """Return a job with `factor` times the input, in splits of the same size."""
    is_number = isinstance(factor, int | float) and not isinstance(factor, bool)
    if not is_number or not 0 < factor < MAX_TASKS:
        raise SpecError(f"the scale is {factor}, and should be a number above 0; correct it")
    job = document.validate(JobConfig)
    scaled_input = {"size": job.data.size * factor, "records": job.data.records * factor}
    changes = {
        "data": document.content["data"] | scaled_input,
        "measuredSeconds": None,
        "numberOfMappers": max(1, round(job.maps * factor)),
    }
    return replace(document, content=document.content | changes)
