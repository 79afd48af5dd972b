"""Notes on a comparison."""

from mrtool.comparison.events import ComparisonFinished, RuleItemsMissing, SegmentsFound
from mrtool.engine.events import Event
from mrtool.output.phrases import format_count
from mrtool.readers.sniff.roles import join_names

_MAX_ITEMS_NAMED = 5


def comparison_note(event: Event) -> str | None:
    """Return the note on an event of a comparison, if it has one."""
    match event:
        case SegmentsFound():
            return _segments_note(event)
        case RuleItemsMissing():
            items = join_names(event.items, _MAX_ITEMS_NAMED)
            return f"No basket has these items of the rules: {items}"
        case ComparisonFinished():
            return outcome_sentences(event)
    return None


def _segments_note(event: SegmentsFound) -> str:
    notes = [f"{event.title} has {event.segments:,} values."]
    if event.untested:
        notes.append(f"The {event.untested:,} with the fewest baskets were not tested.")
    if event.unlabelled:
        notes.append(f"Left out {format_count(event.unlabelled, 'baskets')} with no {event.title}.")
    return " ".join(notes)


def outcome_sentences(event: ComparisonFinished) -> str:
    """Return how much was found."""
    tests = format_count(event.tests, "tests")
    if not event.found:
        subject = "No rule differs" if event.has_given_rules else "Nothing differs"
        note = f"{subject} by more than chance explains, in {tests}."
    elif event.has_given_rules:
        note = f"Found {format_count(event.found, 'changes')} in {tests} of the given rules."
    else:
        differences = format_count(event.found, "distinct differences")
        note = f"Found {differences} that chance does not explain."
    if event.is_capped:
        note += " There were too many to follow up, so weaker ones may be missing."
    if event.from_few_customers:
        note += (
            f" Left out {event.from_few_customers:,} that may be only a few customers' habits; "
            "--ignore-customers keeps them."
        )
    return note


def method_sentence(event: ComparisonFinished) -> str:
    """Return how the differences were tested, for the record of how they were made."""
    repeats = " and for customers who buy again" if event.has_customers else ""
    return (
        f"{format_count(event.tests, 'tests')}, allowing for the sizes of baskets{repeats}. If "
        f"nothing differed, at most {100 * event.level:g}% of runs would report anything."
    )
