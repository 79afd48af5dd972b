"""Notes on training a classifier, and on predicting with it."""

from mrtool.classifier.events import (
    ModelTrained,
    RowsExplained,
    RowsPredicted,
    RowsUnlabelled,
    RulesChanged,
    ValuesKeptApart,
    ValuesUnknown,
    WeightsAbsent,
)
from mrtool.engine.events import Event
from mrtool.output.phrases import format_count

_MAX_CHANGES_SHOWN = 10


def classifier_notes(event: Event) -> list[str]:
    """Return the notes on an event of a classifier. Any other event has none."""
    match event:
        case RowsUnlabelled():
            return [f"Left out {format_count(event.rows, 'rows')} with no {event.label}"]
        case WeightsAbsent():
            return [f"Counted each row of {event.source} once, as it has no column {event.column}"]
        case ValuesUnknown():
            return [_unknown_values_note(event)]
        case ValuesKeptApart():
            return [_kept_apart_note(event)]
        case RulesChanged():
            return _change_notes(event)
        case ModelTrained():
            return [*event.notes, _trained_note(event)]
        case RowsExplained():
            return [f"Explained {format_count(event.rows, 'rows')}"]
        case RowsPredicted():
            return [_predicted_note(event)]
    return []


def _unknown_values_note(event: ValuesUnknown) -> str:
    values = ", ".join(event.examples)
    if unlisted := event.values - len(event.examples):
        values += f" and {unlisted:,} more"
    return f"No rule knows these new values of {event.column}: {values}"


def _kept_apart_note(event: ValuesKeptApart) -> str:
    pairs = ", ".join(f"{new} from {known}" for new, known in event.examples)
    if unlisted := event.values - len(event.examples):
        pairs += f" and {unlisted:,} more"
    return f"Kept new values of {event.column} apart, as training does: {pairs}"


def _change_notes(event: RulesChanged) -> list[str]:
    if not event.came and not event.went:
        return ["No rule came or went"]
    notes = [f"{format_count(len(event.came), 'rules')} came, and {len(event.went):,} went"]
    for verb, rules in (("Came", event.came), ("Went", event.went)):
        notes += [f"{verb}: {rule}" for rule in rules[:_MAX_CHANGES_SHOWN]]
    if max(len(event.came), len(event.went)) > _MAX_CHANGES_SHOWN:
        notes[0] += f". These are the first {_MAX_CHANGES_SHOWN} of each; --events has them all"
    return notes


def _trained_note(event: ModelTrained) -> str:
    classes = "classes" if event.classes > 1 else "class"
    return (
        f"Learnt {format_count(event.rules, 'rules')} for {event.label} "
        f"({event.classes:,} {classes}) from {format_count(event.rows, 'rows')}, "
        f"with {event.learner}"
    )


def _predicted_note(event: RowsPredicted) -> str:
    note = f"Predicted {format_count(event.rows, 'rows')}"
    if event.by_default:
        note += f", {event.by_default:,} of them by the default rule"
    return note
