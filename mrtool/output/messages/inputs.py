"""Notes on how the input was read."""

from mrtool.engine.events import Event
from mrtool.output.phrases import format_count
from mrtool.readers.prepare import CaseVariantsFound, InputRead, TableRead

_NO_BREAK_SPACES = "\xa0\u202f"


def input_note(event: Event) -> str | None:
    """Return the note on an event of the readers, if it has one."""
    match event:
        case InputRead():
            return f"Read {input_text(event)}"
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
