"""What a user is told of a run, on stderr or in the terminal UI, read from its events."""

from mrtool.engine import Event
from mrtool.escape import visible
from mrtool.output.messages.classifiers import classifier_notes
from mrtool.output.messages.inputs import input_note
from mrtool.output.messages.mining import mining_note


def notes_of(event: Event) -> list[str]:
    notes = [mining_note(event), input_note(event), *classifier_notes(event)]
    return [visible(note) for note in notes if note]
