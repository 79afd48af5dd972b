"""How a result was made: the command, and what the run said of its input and thresholds.

Nothing here depends on how or when the run took place, so the same input and options always give
a report or a workbook with the same bytes.
"""

import copy
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any, Self, TypeVar

from mrtool.classifier.events import RowsPredicted
from mrtool.engine import Event
from mrtool.engine.storage.locations import without_password
from mrtool.mining.events import (
    BasketsHeldOut,
    ConstantItemsLeftOut,
    MiningFinished,
    RareResultsLeftOut,
    SignificanceSet,
    SuggestionsMade,
    SupportChosen,
    TaxonomyRead,
    ValuesRead,
)
from mrtool.mining.findings.events import FindingsCapped, PatternsTested
from mrtool.mining.sequences.events import (
    BasketsLeftOut,
    BasketsPaired,
    RepeatsCounted,
    SequencesTested,
)
from mrtool.options.declare import Option
from mrtool.options.query import TESTED_TARGETS
from mrtool.output.messages import notes_of
from mrtool.output.messages.findings import standard_sentence
from mrtool.output.messages.inputs import input_text, left_out_note
from mrtool.output.messages.sequences import sequence_standard_sentence
from mrtool.output.phrases import format_count
from mrtool.readers.prepare import InputRead
from mrtool.version import __version__

_Event = TypeVar("_Event", bound=Event)
IN_MEMORY = "<Python object>"
"""This stands in a command for data that was given in memory."""
SELECTION_TITLE = "Selection"
"""The title of the note that only some of the results were picked."""
_MAX_INPUTS = 20
_NOTE_TITLES: dict[type[Event], str] = {
    TaxonomyRead: "Taxonomy",
    BasketsHeldOut: "Held out",
    ConstantItemsLeftOut: "Left out",
    BasketsLeftOut: "Left out",
    BasketsPaired: "Pairs",
    RepeatsCounted: "Repeats",
    SupportChosen: "Chosen support",
    ValuesRead: "Value",
    RareResultsLeftOut: "Limit",
    SignificanceSet: "Significance",
    FindingsCapped: "Limit",
    SuggestionsMade: "Result",
    RowsPredicted: "Result",
}
_RECORDED_EVENTS = (InputRead, PatternsTested, SequencesTested, MiningFinished, *_NOTE_TITLES)


class Provenance:
    """A listener that records the facts which a report states about its own making.

    `command` is a command line that repeats the run. It has those of the `options` that the
    `keywords` give a value, spelt as the user gave them.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[object],
        options: Iterable[Option] = (),
        keywords: Mapping[str, Any] | None = None,
    ) -> None:
        words = [_spell_value(one) for one in inputs[:_MAX_INPUTS]]
        if len(inputs) > _MAX_INPUTS:
            words.append(f"<and {len(inputs) - _MAX_INPUTS:,} more>")
        for option in options:
            words += _spell_option(option, (keywords or {}).get(option.name))
        self.command = f"mrtool {name} {shlex.join(words)}".rstrip()
        self._events: list[Event] = []
        self._notes: dict[str, str] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, _RECORDED_EVENTS) and not any(event is one for one in self._events):
            self._events.append(event)

    def heard(self, kind: type[_Event]) -> _Event:
        """Return the first event of a kind that the run is sure to have emitted."""
        return next(event for event in self._events if isinstance(event, kind))

    def has_heard(self, kind: type[Event]) -> bool:
        """Return whether the run emitted an event of a kind that is recorded."""
        return any(isinstance(event, kind) for event in self._events)

    def facts(self) -> list[tuple[str, str]]:
        """Return pairs of a title and a sentence, in the order of the run."""
        version = ("Version", f"mrtool {__version__}")
        return [version, *map(_fact, self._events), *self._notes.items()]

    def command_and_facts(self) -> list[tuple[str, str]]:
        """Return the same, between the command and the number of any results of mining."""
        facts = [("Command", self.command), *self.facts()]
        for event in self._events:
            # The facts of the tested targets have their result already, in place of thresholds.
            if isinstance(event, MiningFinished) and event.target not in TESTED_TARGETS:
                facts.append(("Result", " ".join(notes_of(event))))
        return facts

    def note(self, title: str) -> str | None:
        """Return the sentence that `with_note` has added under a title, if any."""
        return self._notes.get(title)

    def with_note(self, title: str, sentence: str) -> Self:
        """Return a copy with one more fact, in place of any earlier note of that title."""
        noted = copy.copy(self)
        noted._notes = self._notes | {title: sentence}
        return noted


def _spell_option(option: Option, value: object) -> list[str]:
    if value is None:
        return []
    if value is True:
        return [option.flag]
    if value is False:
        return [option.negated_flag] if option.type.is_negatable else []
    if option.type.is_repeatable and isinstance(value, Mapping):
        values = [f"{key}={_spell_value(one)}" for key, one in value.items()]
    elif option.type.is_repeatable and isinstance(value, list | tuple):
        values = [_spell_value(one) for one in value]
    else:
        values = [_spell_value(value)]
    return [word for one in values for word in (option.flag, one)]


def _spell_value(value: object) -> str:
    """Spell a value as one word. Data that was given in memory is never written out."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple | range):
        return ",".join(map(_spell_value, value))
    return without_password(str(value)) if isinstance(value, str | Number) else IN_MEMORY


def _fact(event: Event) -> tuple[str, str]:
    match event:
        case InputRead():
            return "Input", ". ".join(filter(None, [input_text(event), left_out_note(event)]))
        case PatternsTested():
            return "Test", standard_sentence(event)
        case SequencesTested():
            return "Test", sequence_standard_sentence(event)
        case MiningFinished() if event.target in TESTED_TARGETS:
            return "Result", " ".join(notes_of(event))
        case MiningFinished():
            share = f"{100 * event.min_count / max(1, event.baskets):.3g}%"
            baskets = format_count(event.baskets, "pairs" if event.is_next else "baskets")
            text = f"count ≥ {event.min_count:,} of {baskets} ({share})"
            if event.confidence is not None:
                text += f", confidence ≥ {100 * event.confidence:g}%"
            return "Thresholds", text
    return _NOTE_TITLES[type(event)], " ".join(notes_of(event))
