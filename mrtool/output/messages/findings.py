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
    if not event.found:
        return _nothing_found_note(event)
    if event.target == "negative":
        note = f"Found {format_count(event.found, 'pairs')} whose items avoid each other"
    else:
        note = f"Found {format_count(event.found, 'associations')} that chance does not explain"
    if event.reported != event.found:
        note += f"; these are the strongest {event.reported:,}"
    return note


def _nothing_found_note(event: MiningFinished) -> str:
    baskets = format_count(event.baskets, "baskets")
    if event.target == "negative":
        items = "of the items that were asked about" if event.is_narrowed else "items"
        return f"In these {baskets}, no two {items} avoid each other more than chance explains"
    if event.is_narrowed:
        verdict = (
            f"Nothing stands out for this question: in these {baskets}, such rules are too rare to "
            "judge, or the items' popularity and the baskets' sizes explain them."
        )
    else:
        verdict = (
            f"Nothing stands out: in these {baskets}, no items are together clearly more often "
            "than chance explains."
        )
    return f"{verdict} To list the ordinary rules, use --target rules."
