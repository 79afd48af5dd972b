"""From files or dicts to checked descriptions, with errors that give the JSON path."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.config.fields import Spec
from mrtool_sim.config.job import MOST_TASKS, JobConfig
from mrtool_sim.errors import SpecError

MOST_BYTES = 256 << 20
MOST_DEPTH = 100
S = TypeVar("S", bound=Spec)


@dataclass(frozen=True)
class Document:
    """One object as it was written, and where."""

    content: Any
    source: str
    path: str = ""

    def checked(self, kind: type[S]) -> S:
        try:
            return kind.model_validate(self.content)
        except ValidationError as error:
            raise SpecError(self._complaint(error.errors()[0])) from None

    def _complaint(self, error: Mapping[str, Any]) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
        place, given = f"{self.source}: ${self.path}{''.join(steps)}", error["input"]
        if error["type"] == "missing":
            return f"{place} is missing; add it"
        if error["type"] == "value_error":
            return f"{place}: {error['ctx']['error']}"
        wanted = re.sub(r"^Input |,? (unable to|got a|or instance).*", "", error["msg"])
        wanted = wanted.replace("a valid dictionary", "an object").replace("a valid", "a")
        shown = (
            json.dumps(given, default=repr)[:40] if error["type"] != "recursion_loop" else "deep"
        )
        return f"{place} is {shown}, and {wanted}; correct it"


Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Document


def cluster_document(source: Source) -> Document:
    return _document(source, "the cluster")


def job_documents(sources: Source | Sequence[Source]) -> list[Document]:
    """A file holds a job, a list of jobs, or an object with such a list as `jobs`."""
    found = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        whole = _document(source, "the job")
        is_wrapped = isinstance(whole.content, Mapping) and set(whole.content) == {"jobs"}
        jobs = whole.content["jobs"] if is_wrapped else whole.content
        if isinstance(jobs, Mapping) and {"machines", "racks", "nodes"} & set(jobs):
            raise SpecError(
                f"{whole.source} describes a cluster, not a job; give it as the cluster"
            )
        if isinstance(jobs, list):
            stem = ".jobs" * is_wrapped
            found += [Document(job, whole.source, f"{stem}[{n}]") for n, job in enumerate(jobs)]
        else:
            found.append(whole)
    if not found:
        raise SpecError("there is no job to simulate; give at least one")
    return found


def check_all(
    cluster: Document, jobs: list[Document], *, chain: bool
) -> tuple[ClusterConfig, dict[str, JobConfig]]:
    """The jobs by name. One whose name is taken or missing gets a number."""
    named: dict[str, JobConfig] = {}
    for number, document in enumerate(jobs, 1):
        job = document.checked(JobConfig)
        for position, earlier in enumerate(job.after):
            if earlier not in named:
                raise SpecError(
                    f"{document.source}: ${document.path}.after[{position}] is {earlier}, "
                    "which no earlier job has as its jobName; put that job first"
                )
        if chain and named:
            job = job.model_copy(update={"after": [*job.after, next(reversed(named))]})
        name = job.job_name or f"job_{number}"
        while name in named:
            name = f"{name}_{number}"
        named[name] = job
    if sum(job.maps + job.number_of_reducers for job in named.values()) > MOST_TASKS:
        raise SpecError(f"the jobs have over {MOST_TASKS:,} tasks, which is the limit; give fewer")
    return cluster.checked(ClusterConfig), named


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise SpecError(f"cannot read {path}: {error.strerror}; check the path") from error
    if len(data) > MOST_BYTES:
        raise SpecError(f"{path} is over {MOST_BYTES >> 20} MiB, which is the limit; cut it down")
    return data


def _document(source: Any, name: str) -> Document:
    if isinstance(source, Document):
        return source
    if not isinstance(source, str | os.PathLike):
        return Document(_shallow(source, name), name)
    path = os.fspath(source)

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) is not value and found[key] != value:
                raise SpecError(f"{path}: the key {key} has two different values; keep one")
        return found

    try:
        content = json.loads(read_bytes(path), object_pairs_hook=members)
    except SpecError:
        raise
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise SpecError(f"{place}: {error.msg.lower()}; correct the JSON") from None
    except (ValueError, RecursionError):
        raise SpecError(
            f"{path} is not JSON text that can be read; save it as UTF-8 JSON"
        ) from None
    return Document(_shallow(content, path), path)


def _shallow(content: Any, name: str) -> Any:
    """All that follows recurses, and JSON may be read to a depth at which that would fail."""
    level = [content]
    for _ in range(MOST_DEPTH + 1):
        holders = {id(one): one for one in level if isinstance(one, dict | list)}.values()
        if not holders:
            return content
        level = [x for one in holders for x in (one.values() if isinstance(one, dict) else one)]
    raise SpecError(f"{name} is nested over {MOST_DEPTH} deep, which is the limit; flatten it")
