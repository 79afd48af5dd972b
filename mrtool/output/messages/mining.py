"""Notes on mining and on recommending: the thresholds, the progress and the outcome."""

import math

import numpy as np

from mrtool.dataset.patterns import NothingMatched
from mrtool.engine.events import Event
from mrtool.mining.events import (
    BasketsHeldOut,
    ConstantItemsLeftOut,
    GroupRulesSkipped,
    HistoryDivided,
    LevelFinished,
    MiningFinished,
    RareResultsLeftOut,
    SampleDrawn,
    SignificanceSet,
    SuggestionsMade,
    SupportChosen,
    TaxonomyRead,
    ThresholdsAdvised,
    ValuesRead,
)
from mrtool.mining.query.result_limit import TARGET_NOUNS
from mrtool.options.query import TESTED_TARGETS
from mrtool.output.messages.findings import tested_outcome_note
from mrtool.output.messages.sequences import sequence_outcome_note
from mrtool.output.phrases import format_count, format_p

_MAX_NAMED_ITEMS = 20
_MAX_NAMED_LENGTHS = 3


def mining_note(event: Event) -> str | None:
    """Return the note on an event of mining, if it has one."""
    match event:
        case LevelFinished():
            return _level_note(event)
        case TaxonomyRead():
            return _taxonomy_note(event)
        case NothingMatched():
            return f"{event.option} {event.pattern} matches no item, so it leaves nothing out"
        case BasketsHeldOut() if event.is_next:
            return (
                f"Mining {format_count(event.mined, 'pairs')}, with {event.held_out:,} of other "
                "customers held out at random to check the results"
            )
        case BasketsHeldOut():
            return (
                f"Mining {format_count(event.mined, 'baskets')}, "
                f"with {event.held_out:,} held out at random to check the results"
            )
        case SampleDrawn() if event.size < event.baskets:
            return f"Estimating from {event.size:,} of the {event.baskets:,} baskets"
        case ConstantItemsLeftOut():
            return _constant_items_note(event)
        case SupportChosen():
            return _chosen_support_note(event)
        case ValuesRead():
            return _values_note(event)
        case RareResultsLeftOut():
            return _rare_results_note(event)
        case SignificanceSet():
            return _significance_note(event)
        case MiningFinished() if event.target in TESTED_TARGETS:
            return sequence_outcome_note(event) if event.is_next else tested_outcome_note(event)
        case MiningFinished():
            return _outcome_note(event)
        case SuggestionsMade():
            return _suggestions_note(event)
        case HistoryDivided():
            later = f"from {event.first_time}" if event.first_time else "that come last"
            return (
                f"Learning from {format_count(event.earlier, 'baskets')}, "
                f"and trying the rules on the {event.later:,} {later}"
            )
        case GroupRulesSkipped():
            return (
                f"Left out {format_count(event.rules, 'rules')} for groups, which a basket may "
                "already have; to use them, give the --taxonomy that they were mined with"
            )
        case ThresholdsAdvised():
            return _advice_note(event)
    return None


def target_noun(target: str) -> str:
    """Return what the results of a target are called, in the plural."""
    return TARGET_NOUNS.get(target, target)


def _level_note(event: LevelFinished) -> str:
    return (
        f"Level {event.level}: {format_count(event.lines, event.line_noun)}, "
        f"{format_count(event.candidates, 'candidates')}, {event.items:,} frequent, "
        f"{event.seconds:.2f} s"
    )


def _taxonomy_note(event: TaxonomyRead) -> str:
    forms = ["taxonomy"]
    if event.columns:
        forms.append(" in ".join(event.columns))
    if event.unused_columns:
        forms.append(f"not {' or '.join(event.unused_columns)}")
    note = (
        f"Read {event.source} ({', '.join(forms)}): {format_count(event.groups, 'groups')}, "
        f"holding {event.placed:,} of {format_count(event.items, 'items')}"
    )
    if event.unplaced:
        note += f"; items in no group include {', '.join(event.unplaced)}"
    return note


def _min_count_option(min_count: int, baskets: int) -> str:
    """Return the option that sets this count, with the support that it amounts to."""
    percent = np.format_float_positional(100 * min_count / baskets, 3, fractional=False, trim="-")
    return f"--min-count {min_count} (support {percent}%)"


def _constant_items_note(event: ConstantItemsLeftOut) -> str:
    names = ", ".join(event.items[:_MAX_NAMED_ITEMS])
    if len(event.items) > _MAX_NAMED_ITEMS:
        names += f" and {len(event.items) - _MAX_NAMED_ITEMS:,} more"
    return (
        f"Left out {format_count(len(event.items), 'items')} found in every basket: {names}; "
        "to keep such an item, name it with --include or give a support"
    )


def _chosen_support_note(event: SupportChosen) -> str:
    noun = target_noun(event.target)
    wanted = f"{event.wanted:,} {noun}"
    if event.max_length:
        wanted += f" of at most {event.max_length} items"
    reasons = {
        None: f"the highest that gives {wanted}",
        "floor": f"the lowest that is tried, though it gives fewer than {wanted}",
        "work": "as a lower one would take long to search; give --min-count to go lower",
        "tie": f"as a lower one gives far more than {wanted}; give --min-count to go lower",
        "value": "a low one, as dear items sell rarely",
    }
    note = f"Chose {_min_count_option(event.min_count, event.baskets)}, {reasons[event.stopped_by]}"
    if event.max_length:
        note += ". Longer ones are left out, as too many itemsets tie"
    if event.top:
        note += f". Far more {noun} tie at that count, so only the best {event.top:,} are kept"
    return note


def _values_note(event: ValuesRead) -> str:
    note = f"A line's value is {' times '.join(event.columns)}"
    if event.missing:
        note += f"; it is missing, and counts as 0, on {event.missing:,} of {event.lines:,} lines"
    return note


def _rare_results_note(event: RareResultsLeftOut) -> str:
    note = (
        f"{target_noun(event.target).capitalize()} in fewer than {event.min_count:,} baskets are "
        "left out, and may earn more; a lower --min-count looks among them"
    )
    if event.confidence is not None:
        note += (
            f". So are those under {100 * event.confidence:g}% confidence; for all that sells "
            "together, add --target itemsets --min-length 2"
        )
    return note


def _significance_note(event: SignificanceSet) -> str:
    note = "Keeping only rules that chance is unlikely to explain"
    if not event.lengths:
        return note
    limits = [
        f"{format_p(max_p)} for {length} items"
        for length, max_p in zip(event.lengths[:_MAX_NAMED_LENGTHS], event.max_p, strict=False)
    ]
    if len(event.lengths) > _MAX_NAMED_LENGTHS:
        limits.append("and so on")
    return (
        f"{note}: {100 * event.level:g}% shared among all possible rules "
        f"allows a p of {', '.join(limits)}"
    )


def _outcome_note(event: MiningFinished) -> str:
    noun = target_noun(event.target)
    found = format_count(event.found, noun) if event.found else f"no {noun}"
    thresholds = f"count >= {event.min_count:,}"
    if event.target == "recommendations":
        thresholds = "one with no antecedent gives an item's base rate"
    elif event.confidence is not None:
        thresholds += f", confidence >= {100 * event.confidence:g}%"
    note = f"Found {found} ({thresholds})"
    if event.reported != event.found:
        note += f"; these are the best {event.reported:,}"
    return note


def _suggestions_note(event: SuggestionsMade) -> str:
    note = (
        f"Made {format_count(event.suggestions, 'suggestions')} for {event.served:,} of "
        f"{format_count(event.baskets, 'baskets')}, from {format_count(event.rules, 'rules')}; "
        f"the rules mention {event.known_items:,} of the {format_count(event.items, 'items')} "
        "in these baskets"
    )
    if event.rules > 0 and not event.known_items:
        note += ", so check that the names match, or try --ignore-case or --delimiter"
    elif 2 * event.served < event.baskets:
        note += (
            ". Most baskets got nothing; for a full list for each, give the past orders in place "
            "of the rules"
        )
    if event.best_sellers:
        note += f". Best-sellers fill {format_count(event.best_sellers, 'places')}"
    return note


def _advice_note(event: ThresholdsAdvised) -> str:
    options = []
    if event.min_count:
        options.append(_min_count_option(event.min_count, event.baskets))
    if event.confidence is not None:
        # It is rounded down to a tenth of a percent, so that the best rule is sure to pass.
        percent = math.floor(1000 * event.confidence - 1e-9) / 10
        options.append(f"--confidence {percent:g}%")
    if options:
        return f"To get some results, run again with {', or with '.join(options)}"
    return (
        "Lowering the support or the confidence alone gave none in quick trials; "
        "lower both, or loosen the other options"
    )
