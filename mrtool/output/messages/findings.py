"""Notes on a search for findings or for negative pairs."""

from mrtool.engine.events import Event
from mrtool.mining.events import MiningFinished
from mrtool.mining.findings.events import FindingsCapped, PatternsTested
from mrtool.output.phrases import format_count


def findings_note(event: Event) -> str | None:
    """Return the note on an event of such a search, if it has one."""
    if isinstance(event, FindingsCapped):
        return f"Stopped at the strongest {event.limit:,} findings; a larger --top looks for more"
    return None


def standard_sentence(event: PatternsTested) -> str:
    """Return how the results were tested, for the record of how they were made."""
    return (
        f"{format_count(event.pairs, 'pairs')} of {format_count(event.items, 'items')} were tested "
        "against what popularity and the sizes of baskets would give by chance. If nothing were "
        f"associated, at most {100 * event.level:g}% of runs would report anything."
    )


def tested_outcome_note(event: MiningFinished) -> str:
    """Return the last note of a search for findings or for negative pairs."""
    baskets = format_count(event.baskets, "baskets")
    if event.target == "negative":
        if not event.found:
            return f"In these {baskets}, no two items avoid each other more than chance explains"
        note = f"Found {format_count(event.found, 'pairs')} whose items avoid each other"
    elif not event.found:
        return (
            f"Nothing stands out: in these {baskets}, no items are together clearly more often "
            "than chance explains. To list the ordinary rules, use --target rules."
        )
    else:
        note = f"Found {format_count(event.found, 'associations')} that chance does not explain"
    if event.reported != event.found:
        note += f"; these are the strongest {event.reported:,}"
    return note
