"""From the lines of an event log back to events."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import orjson

# A kind of event is known once its class is defined. These modules define, or import, all that the
# screens show.
import mrtool.evaluation.events
import mrtool.output.messages
import mrtool.output.simulation_events  # noqa: F401
from mrtool.engine.events import Event, snake_case
from mrtool.errors import InputError
from mrtool.tui.watch import ResultsSaved

_REMEDY = "give the file that --events wrote"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class TimedEvent(NamedTuple):
    """An event, with when it was logged, in seconds since 1970."""

    time: float
    event: Event


class LogFollower:
    """Reads the log of a run that is still writing it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._partial_line = b""

    def read_new_events(self) -> list[TimedEvent]:
        """Return the events of the whole lines that have been added since the last call."""
        *lines, self._partial_line = (self._partial_line + self._file.read()).split(b"\n")
        return [timed for line in lines if (timed := _decode_trusted(line))]


def read_log(lines: Iterable[bytes], name: str) -> list[TimedEvent]:
    """Return the events in a file that a user gave, with each field checked.

    A run that was killed may have left half of a last line, which is ignored. So are events of
    unknown kinds, and `ResultsSaved`, since a file must not make the screen open another.
    """
    events: list[TimedEvent] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            timed = _decode_checked(line.removeprefix(_BYTE_ORDER_MARK))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            if events and not line.endswith(b"\n"):
                break
            raise InputError(f"{name}, line {number}: this is not an event; {_REMEDY}") from error
        if timed and not isinstance(timed.event, ResultsSaved):
            events.append(timed)
    if not events:
        raise InputError(f"{name} has no event that mrtool knows; {_REMEDY}")
    return events


def _decode_trusted(line: bytes) -> TimedEvent | None:
    """Return the event on a line that our own run wrote. Checking would take time from the run."""
    record = orjson.loads(line)
    event_class = _event_classes().get(record.pop("event"))
    if event_class is None:
        return None
    if "spans" in record:  # the one field that is a dataclass itself, which the checker builds
        return _decode_checked(line)
    time = record.pop("time")
    return TimedEvent(time, event_class(**record))


def _decode_checked(line: bytes) -> TimedEvent | None:
    record = orjson.loads(line)
    validator = _validator(record["event"])
    if validator is None:
        return None
    return TimedEvent(float(record["time"]), validator.validate_python(record))


@functools.cache
def _validator(event_name: str) -> Any:
    from pydantic import TypeAdapter

    event_class = _event_classes().get(event_name)
    return None if event_class is None else TypeAdapter(event_class)


@functools.cache
def _event_classes() -> dict[str, type[Event]]:
    """Return each kind of event by its name in the log."""
    return {snake_case(subclass.__name__): subclass for subclass in _all_subclasses(Event)}


def _all_subclasses(base: type[Event]) -> Iterator[type[Event]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _all_subclasses(subclass)
