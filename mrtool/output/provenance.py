"""How a report was made: the command, and what the run said of its input and thresholds.

Nothing here may depend on how or when the run took place, so that a report's bytes do not.
"""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from typing import Any, TypeVar

from mrtool.engine import Event
from mrtool.mining.auto_support import SupportChosen
from mrtool.mining.miner import MiningFinished, SignificanceSet
from mrtool.mining.query.input import BasketsHeldOut
from mrtool.mining.query.taxonomy import TaxonomyRead
from mrtool.output.messages.inputs import input_text
from mrtool.output.messages.mining import mining_note
from mrtool.output.phrases import many
from mrtool.readers.prepare import InputRead
from mrtool.version import __version__

_Event = TypeVar("_Event", bound=Event)
_KEPT = (InputRead, TaxonomyRead, BasketsHeldOut, SupportChosen, SignificanceSet, MiningFinished)
_NEGATED = ("header", "ids_per_file")  # False is a choice for these, and the default for the others
_OBJECT = "<Python object>"
_MOST_INPUTS = 20
_NOTED = {
    TaxonomyRead: "Taxonomy",
    BasketsHeldOut: "Held out",
    SupportChosen: "Chosen support",
    SignificanceSet: "Significance",
}


class Provenance:
    """A listener. It is given only the options that say what to do, and none on how to run."""

    def __init__(self, command: str, inputs: Sequence[object], options: Mapping[str, Any]) -> None:
        paths = [_word(one) for one in inputs[:_MOST_INPUTS]]
        if more := len(inputs) - len(paths):
            paths.append(f"<and {more:,} more>")
        words = [word for option in options.items() for word in _option_words(*option)]
        self.command = f"mrtool {command} {shlex.join([*paths, *words])}"
        self._events: list[Event] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, _KEPT) and not any(event is one for one in self._events):
            self._events.append(event)

    def heard(self, kind: type[_Event]) -> _Event:
        """The first event of a kind that the run is sure to have had."""
        return next(event for event in self._events if isinstance(event, kind))

    def facts(self) -> list[tuple[str, str]]:
        return [("Version", f"mrtool {__version__}"), *map(_fact, self._events)]


def _option_words(name: str, value: object) -> Iterator[str]:
    option = f"--{name.replace('_', '-')}"
    if value is True:
        yield option
    elif value is False:
        yield from [f"--no{option[1:]}"] * (name in _NEGATED)
    elif isinstance(value, Mapping) and name in ("set", "support_at"):
        for key, own in value.items():
            yield from (option, f"{key}={_word(own)}")
    elif isinstance(value, list | tuple) and name not in ("nodes", "scale"):
        for own in value:
            yield from (option, _word(own))
    elif value is not None:
        yield from (option, _word(value))


def _word(value: object) -> str:
    """Data that was given in memory is never spelt out."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple | range):
        return ",".join(map(_word, value))
    return str(value) if isinstance(value, str | Number) else _OBJECT


def _fact(event: Event) -> tuple[str, str]:
    match event:
        case InputRead():
            return "Input", input_text(event)
        case MiningFinished():
            share = f"{100 * event.min_count / max(1, event.baskets):.3g}%"
            text = f"count ≥ {event.min_count:,} of {many(event.baskets, 'baskets')} ({share})"
            if event.confidence is not None:
                text += f", confidence ≥ {100 * event.confidence:g}%"
            return "Thresholds", text
    return _NOTED[type(event)], mining_note(event) or ""
