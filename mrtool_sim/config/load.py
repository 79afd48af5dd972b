"""Reading clusters and jobs from files or dicts, and validating them.

There are two steps, so that settings can be overridden in between. A source first becomes a
`Document`, which is plain JSON, and then a validated model. An error gives the JSON path.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.config.fields import ConfigModel
from mrtool_sim.config.job import MAX_TASKS, JobConfig
from mrtool_sim.errors import SpecError

MAX_FILE_BYTES = 256 << 20
MAX_DEPTH = 100
_MAX_QUOTED_CHARACTERS = 40
_CLUSTER_KEYS = {"machines", "racks", "nodes"}
_Model = TypeVar("_Model", bound=ConfigModel)


@dataclass(frozen=True)
class Document:
    """A document is a cluster or a job as it was written, before it is validated."""

    content: Any
    source: str
    """Messages call it this: the name of its file, or else "the cluster" or "the job"."""
    path: str = ""
    """This is its JSON path within the source, such as `.jobs[2]`."""

    def validate(self, model: type[_Model]) -> _Model:
        """Return the content as a model, or raise a `SpecError` for the first thing wrong."""
        try:
            return model.model_validate(self.content)
        except ValidationError as error:
            raise SpecError(self._describe_error(error.errors()[0])) from None

    def _describe_error(self, error: Mapping[str, Any]) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
        place = f"{self.source}: ${self.path}{''.join(steps)}"
        if error["type"] == "missing":
            return f"{place} is missing; add it"
        if error["type"] == "value_error":
            return f"{place}: {error['ctx']['error']}"
        # "Input should be a valid number, unable to parse ..." becomes "should be a number".
        expected = re.sub(r"^Input |,? (unable to|got a|or instance).*", "", error["msg"])
        expected = expected.replace("a valid dictionary", "an object").replace("a valid", "a")
        if error["type"] == "recursion_loop":
            given = "deep"
        else:
            given = json.dumps(error["input"], default=repr)[:_MAX_QUOTED_CHARACTERS]
        return f"{place} is {given}, and {expected}; correct it"


Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Document
"""A cluster or a job is given as the path of its file, or as its content."""


def cluster_document(source: Source) -> Document:
    """Read a cluster, without validating it."""
    return _load_document(source, "the cluster")


def job_documents(sources: Source | Sequence[Source]) -> list[Document]:
    """Read jobs, without validating them.

    Each source holds a job, a list of jobs, or an object with such a list as `jobs`.
    """
    listed = sources if isinstance(sources, list | tuple) else [sources]
    documents = []
    for source in listed:
        documents += _split_into_jobs(_load_document(source, "the job"))
    if not documents:
        raise SpecError("there is no job to simulate; give at least one")
    return documents


def _split_into_jobs(document: Document) -> list[Document]:
    content = document.content
    path = ""
    if isinstance(content, Mapping) and set(content) == {"jobs"}:
        content = content["jobs"]
        path = ".jobs"
    if isinstance(content, Mapping) and _CLUSTER_KEYS & set(content):
        raise SpecError(f"{document.source} describes a cluster, not a job; give it as the cluster")
    if not isinstance(content, list):
        return [document]
    return [Document(job, document.source, f"{path}[{index}]") for index, job in enumerate(content)]


def validate_documents(
    cluster: Document, jobs: list[Document], *, chain: bool
) -> tuple[ClusterConfig, dict[str, JobConfig]]:
    """Return the validated cluster, and the jobs by name.

    A job whose name is missing or taken gets a number. With `chain`, each waits for the one before.
    """
    jobs_by_name: dict[str, JobConfig] = {}
    for number, document in enumerate(jobs, 1):
        job = document.validate(JobConfig)
        for position, earlier in enumerate(job.after):
            if earlier not in jobs_by_name:
                raise SpecError(
                    f"{document.source}: ${document.path}.after[{position}] is {earlier}, "
                    "which no earlier job has as its jobName; put that job first"
                )
        if chain and jobs_by_name:
            previous = next(reversed(jobs_by_name))
            job = job.model_copy(update={"after": [*job.after, previous]})
        name = job.job_name or f"job_{number}"
        while name in jobs_by_name:
            name = f"{name}_{number}"
        jobs_by_name[name] = job
    if sum(job.maps + job.number_of_reducers for job in jobs_by_name.values()) > MAX_TASKS:
        raise SpecError(f"the jobs have over {MAX_TASKS:,} tasks, which is the limit; give fewer")
    return cluster.validate(ClusterConfig), jobs_by_name


def read_bytes(path: str) -> bytes:
    """Return the content of a file, which may have `MAX_FILE_BYTES` at most."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SpecError(f"cannot read {path}: {error.strerror}; check the path") from error
    if len(data) > MAX_FILE_BYTES:
        raise SpecError(
            f"{path} is over {MAX_FILE_BYTES >> 20} MiB, which is the limit; cut it down"
        )
    return data


def _load_document(source: Any, default_name: str) -> Document:
    if isinstance(source, Document):
        return source
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        document = Document(_read_json(path), path)
    else:
        document = Document(source, default_name)
    _check_depth(document)
    return document


def _read_json(path: str) -> Any:
    try:
        return json.loads(read_bytes(path), object_pairs_hook=partial(_build_object, path))
    except SpecError:  # It is a ValueError too.
        raise
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise SpecError(f"{place}: {error.msg.lower()}; correct the JSON") from None
    except (ValueError, RecursionError):
        raise SpecError(
            f"{path} is not JSON text that can be read; save it as UTF-8 JSON"
        ) from None


def _build_object(path: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object's members. A key may be repeated only with the same value."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        first_value = members.setdefault(key, value)
        if first_value is not value and first_value != value:  # NaN differs from itself.
            raise SpecError(f"{path}: the key {key} has two different values; keep one")
    return members


def _check_depth(document: Document) -> None:
    """Refuse JSON that the parser can read, but that is too deep for the recursive steps after."""
    level = [document.content]
    for _ in range(MAX_DEPTH + 1):
        # A dict from Python may hold one object many times, so each is visited once in a level.
        containers = {id(value): value for value in level if isinstance(value, dict | list)}
        if not containers:
            return
        level = []
        for container in containers.values():
            level.extend(container.values() if isinstance(container, dict) else container)
    raise SpecError(
        f"{document.source} is nested over {MAX_DEPTH} deep, which is the limit; flatten it"
    )
