"""Notes on how the input was read."""

from mrtool.engine.events import Event
from mrtool.output.phrases import format_count
from mrtool.readers.omissions import Omission, describe_omissions
from mrtool.readers.prepare import CaseVariantsFound, InputRead, TableRead
from mrtool.readers.sniff.roles import join_names
from mrtool.readers.walk_ins import WalkInsFound

_MAX_ITEMS_NAMED = 5
_NO_BREAK_SPACES = "\xa0\u202f"


def input_note(event: Event) -> str | None:
    """Return the note on an event of the readers, if it has one."""
    match event:
        case InputRead():
            return f"Read {input_text(event)}"
        case WalkInsFound():
            return (
                f"The customer {event.customer} has {event.own_rows:,} of {event.rows:,} baskets, "
                "so it is taken to mean no customer"
            )
        case CaseVariantsFound():
            return _case_variants_note(event)
    return None


def input_text(event: InputRead) -> str:
    """Return the input's name, how it was read, and its size."""
    if isinstance(event, TableRead):
        size = f"{format_count(event.baskets, 'rows')}, {format_count(event.columns, 'columns')}"
    else:
        size = f"{format_count(event.baskets, 'baskets')}, {format_count(event.items, 'items')}"
    how = ", ".join([event.layout, *event.forms])
    return f"{event.source} ({how}): {size}"


def left_out_note(event: Event) -> str | None:
    """Return a sentence on the rows and the items of an input that were left out, if any were."""
    if not isinstance(event, InputRead):
        return None
    phrases = describe_omissions(event.left_out)
    if event.dropped_items:
        noun = "item" if len(event.dropped_items) == 1 else "items"
        phrases.insert(0, f"the {noun} {join_names(event.dropped_items, _MAX_ITEMS_NAMED)}")
    if not phrases:
        return None
    note = f"Left out {'; '.join(phrases)}."
    if Omission.RETURN in event.left_out:
        note += " To count returns as purchases, add --returns keep."
    return note


def _case_variants_note(event: CaseVariantsFound) -> str:
    examples = "; ".join(" / ".join(names) for names in event.examples)
    difference = "case"
    if any(space in examples for space in _NO_BREAK_SPACES):
        difference = "case or in no-break spaces"
    if unlisted := event.groups - len(event.examples):
        examples += f"; and {unlisted:,} more"
    return (
        f"Kept apart names that differ only in {difference}: {examples}. --ignore-case merges them."
    )
