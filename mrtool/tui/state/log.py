"""From the lines of an event log back to events."""

import functools
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple

import orjson

from mrtool.engine.events import Event, snake_case
from mrtool.errors import InputError

_REMEDY = "give the file that --events wrote"
_MODULES_WITH_EVENTS = (
    "mrtool.evaluation.events",
    "mrtool.output.messages",
    "mrtool.output.simulation_events",
    "mrtool.tui.watch",
)


class Timed(NamedTuple):
    time: float
    event: Event


class Tail:
    """The events that a run has added to its log since the last call."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._held = file, b""

    def __call__(self) -> list[Timed]:
        *lines, self._held = (self._held + self._file.read()).split(b"\n")
        return list(filter(None, map(_trusted, lines)))


def read_log(lines: Iterable[bytes], name: str) -> list[Timed]:
    """A run that was killed may have left half of a last line. Unknown events are passed over."""
    events: list[Timed] = []
    for number, line in enumerate(lines, 1):
        try:
            timed = _decoded(line.removeprefix(b"\xef\xbb\xbf")) if line.strip() else None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            if line.endswith(b"\n") or not events:
                raise InputError(
                    f"{name}, line {number}: this is not an event; {_REMEDY}"
                ) from error
            break
        if timed and type(timed.event).__name__ != "ResultsSaved":  # a file must not name another
            events.append(timed)
    if not events:
        raise InputError(f"{name} has no event that mrtool knows; {_REMEDY}")
    return events


def _trusted(line: bytes) -> Timed | None:
    """Checking would take its time from the run, so it is kept for the event that nests another."""
    record = orjson.loads(line)
    if "spans" in record or record["event"] not in _kinds():
        return _decoded(line)
    return Timed(record.pop("time"), _kinds()[record.pop("event")](**record))


def _decoded(line: bytes) -> Timed | None:
    record = orjson.loads(line)
    checker = _checker(record["event"])
    return Timed(float(record["time"]), checker.validate_python(record)) if checker else None


@functools.cache
def _checker(name: str) -> Any:
    from pydantic import TypeAdapter

    kind = _kinds().get(name)
    return kind and TypeAdapter(kind)


@functools.cache
def _kinds() -> dict[str, type[Event]]:
    def below(kind: type[Event]) -> Iterator[type[Event]]:
        for one in kind.__subclasses__():
            yield from (one, *below(one))

    for module in _MODULES_WITH_EVENTS:
        import_module(module)
    return {snake_case(kind.__name__): kind for kind in below(Event)}
