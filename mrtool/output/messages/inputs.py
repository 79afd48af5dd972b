"""What a command says about its input."""

from mrtool.engine.events import Event
from mrtool.output.phrases import many
from mrtool.readers.prepare import CaseVariantsFound, InputRead, TableRead


def input_text(event: InputRead) -> str:
    if isinstance(event, TableRead):
        sizes = many(event.baskets, "rows"), many(event.columns, "columns")
    else:
        sizes = many(event.baskets, "baskets"), many(event.items, "items")
    return f"{event.source} ({', '.join([event.layout, *event.forms])}): {', '.join(sizes)}"


def input_note(event: Event) -> str | None:
    match event:
        case InputRead():
            return f"Read {input_text(event)}"
        case CaseVariantsFound():
            listed = "; ".join(" / ".join(names) for names in event.examples)
            more = event.groups - len(event.examples)
            spaces = " or in no-break spaces" if {"\xa0", "\u202f"} & set(listed) else ""
            return (
                f"Kept apart names that differ only in case{spaces}: {listed}"
                f"{f'; and {more:,} more' if more else ''}. --ignore-case merges them."
            )
    return None
