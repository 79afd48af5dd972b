"""The notes that a user reads about a run, on stderr or in the terminal UI.

Each note is made from one event. It is written for a shop's analyst, on one line.
"""

from mrtool.engine import Event
from mrtool.escape import visible
from mrtool.output.messages.classifiers import classifier_notes
from mrtool.output.messages.engine import engine_note
from mrtool.output.messages.findings import findings_note
from mrtool.output.messages.inputs import input_note, left_out_note
from mrtool.output.messages.mining import mining_note
from mrtool.output.messages.sequences import sequence_note


def notes_of(event: Event) -> list[str]:
    """Return the notes on an event, which are safe to print. Most events have none."""
    notes = [engine_note(event), mining_note(event), input_note(event), left_out_note(event)]
    notes += [findings_note(event), sequence_note(event), *classifier_notes(event)]
    return [visible(note) for note in notes if note]
