"""Notes on mining what customers buy next."""

from mrtool.engine.events import Event
from mrtool.mining.events import MiningFinished
from mrtool.mining.sequences.events import (
    BasketsLeftOut,
    BasketsPaired,
    RepeatsCounted,
    SequencesTested,
)
from mrtool.output.phrases import format_count

_NAMED_REPEATS = 3
NOTHING_FOLLOWS = (
    "Nothing stands out: no item leads to another clearly more often than the customers' tastes, "
    "the season and the sizes of baskets explain. To list the ordinary rules, add --confidence 10%."
)


def sequence_note(event: Event) -> str | None:
    """Return the note on an event of such a run, if it has one."""
    match event:
        case BasketsLeftOut():
            return (
                f"Left out {format_count(event.baskets, 'baskets')} with no {event.detail} "
                f"({format_count(event.lines, 'lines')})"
            )
        case BasketsPaired():
            return _pairs_note(event)
        case RepeatsCounted():
            return _repeats_note(event)
    return None


def sequence_standard_sentence(event: SequencesTested) -> str:
    """Return how the results were tested, for the record of how they were made."""
    return (
        f"{format_count(event.rules, 'rules')} of one item and then another were tested against "
        "the same customers' other baskets, and against baskets of the same time and of the same "
        f"size. If no item led to another, at most {100 * event.level:g}% of runs would report "
        "anything."
    )


def sequence_outcome_note(event: MiningFinished) -> str:
    """Return the last note of a search for findings about what comes next."""
    if not event.found:
        return NOTHING_FOLLOWS
    note = f"Found {format_count(event.found, 'sequences')} that chance does not explain"
    if event.reported != event.found:
        note += f"; these are the strongest {event.reported:,}"
    return note


def _pairs_note(event: BasketsPaired) -> str:
    note = (
        f"Made {format_count(event.pairs, 'pairs')} of a basket and the next, "
        f"from {format_count(event.customers, 'customers')}"
    )
    if event.too_late:
        note += f"; --within left out {event.too_late:,} more"
    if event.tied:
        note += f"; in {event.tied:,} both have the same time, and the lower id, if any, is first"
    return note


def _repeats_note(event: RepeatsCounted) -> str:
    if not event.repeated:
        return "No item is bought again in the next basket"
    rates = zip(event.items[:_NAMED_REPEATS], event.counts, event.first_counts, strict=False)
    named = ", ".join(f"{item} ({count / first_count:.0%})" for item, count, first_count in rates)
    return (
        f"Repeats are set apart: {event.repeated / event.lines:.1%} of a basket's items are in the "
        f"next too, most often {named}. --target repeats gives each item's rate."
    )
