"""The report of `mine`: its table first, then the network that follows it, and then any charts."""

import pyarrow as pa

from mrtool.mining.events import MiningFinished
from mrtool.mining.findings.events import FindingsCapped
from mrtool.mining.findings.results import BASKET_NOUNS
from mrtool.mining.results.schema import ResultSchema
from mrtool.options.query import TESTED_TARGETS
from mrtool.output.html import result_charts, sequences
from mrtool.output.html.page import DEFAULT_TABLE_ROWS, MAX_TABLE_ROWS, Network, Page, Section
from mrtool.output.html.shown_results import ShownResults
from mrtool.output.html.tables import shortened_note
from mrtool.output.messages.mining import target_noun
from mrtool.output.messages.sequences import NOTHING_FOLLOWS
from mrtool.output.phrases import format_count
from mrtool.output.provenance import SELECTION_TITLE, Provenance
from mrtool.readers.prepare import InputRead

_RULES_EXPLAINED = (
    "Count is the number of {baskets} with all of a rule's items, and support is their share. "
    "Confidence is how often those with the “if” items have the “then” items, and lift is how many "
    "times likelier that is than among all {baskets}."
)
_CHANCE_EXPLAINED = (
    "Expected is the count that chance would give, from how common the items are and how large "
    "the {baskets} are. Surprise grows as the count departs from that."
)
_VALUE_EXPLAINED = (
    "Value is what the items of a row earned in the {baskets} that have all of them. Rows share "
    "{baskets}, so their values do not add up to a total."
)
_INTRODUCTIONS = {
    "findings": "Items that go together more often than chance would explain. ",
    "negative": "Items that are together less often than chance would explain. ",
}
_NOTHING_FOUND = {
    "findings": (
        "Nothing stands out: no items go together clearly more often than chance would explain. "
        "To list the ordinary rules, run the command again with --target rules."
    ),
    "negative": "No two items avoid each other more than chance would explain.",
}


def mining_page(
    results: pa.RecordBatch | None, sort: str, result_schema: ResultSchema, provenance: Provenance
) -> Page:
    """Return the report. `results` are the best by the measure `sort`, in order, or else None."""
    summary = provenance.heard(MiningFinished)
    input_read = provenance.heard(InputRead)
    # If the search stopped at its limit, the number of results is not known.
    total = None if provenance.has_heard(FindingsCapped) else summary.found
    noun = target_noun(summary.target)
    baskets_noun = BASKET_NOUNS.get(input_read.layout, "baskets")
    if summary.is_next:
        baskets_noun = f"pairs of {baskets_noun}"
    sort = sort.replace("_", " ")
    shown_count = 0
    sections = []
    if results is not None:
        shown_count = results.num_rows
        shown = ShownResults(results, result_schema, noun, sort)
        sections = [
            _table_section(shown, summary.target, total, baskets_noun),
            _network_section(shown, summary.target),
            *_chart_sections(shown, summary.target),
        ]
    lead = _lead(summary.target, shown_count, total, sort)
    if summary.is_next:
        sections = sequences.adapt_sections(sections, summary.target, provenance)
        if summary.target == "findings" and not summary.found:
            lead = NOTHING_FOLLOWS
    if selection := provenance.note(SELECTION_TITLE):
        lead = f"This report is made from {selection}."
    subject = " on what comes next" if summary.is_next and summary.target != "repeats" else ""
    return Page(
        title=f"{noun.capitalize()}{subject} in {input_read.source}",
        lead=lead,
        tiles=_tiles(shown_count, summary, input_read.items, baskets_noun),
        sections=sections,
        provenance=provenance,
    )


def _lead(target: str, shown: int, total: int | None, sort: str) -> str:
    noun = target_noun(target)
    if total is None:
        return f"This report shows the best {format_count(shown, noun)}. There may be more."
    if not total:
        advice = f"There are no {noun} at these thresholds. Lower them, or loosen other options."
        return _NOTHING_FOUND.get(target, advice)
    if shown == total:
        return f"This report shows everything that was found: {format_count(total, noun)}."
    lead = f"This report shows the best {shown:,} of {format_count(total, noun)} by {sort}."
    if shown < DEFAULT_TABLE_ROWS:
        return lead
    return f"{lead} With --top a report holds up to {MAX_TABLE_ROWS:,}, and other formats hold all."


def _tiles(shown: int, summary: MiningFinished, items: int, baskets_noun: str) -> dict[str, str]:
    tiles = {target_noun(summary.target).capitalize(): f"{summary.found:,}"}
    if shown < summary.found:
        tiles["Shown here"] = f"{shown:,}"
    tiles |= {baskets_noun.capitalize(): f"{summary.baskets:,}", "Items": f"{items:,}"}
    if summary.target not in TESTED_TARGETS:
        tiles["Least count"] = f"{summary.min_count:,}"
        if summary.confidence is not None:
            tiles["Least confidence"] = f"{100 * summary.confidence:g}%"
    return tiles


def _table_section(
    shown: ShownResults, target: str, total: int | None, baskets_noun: str
) -> Section:
    explanations = []
    if "lift" in shown.values:
        explanations.append(_RULES_EXPLAINED)
    if "expected" in shown.values:
        explanations.append(_CHANCE_EXPLAINED)
    if "value" in shown.values:
        explanations.append(_VALUE_EXPLAINED)
    return Section(
        "results",
        shown.noun.capitalize(),
        f"{_INTRODUCTIONS.get(target, '')}Best first, by {shown.sort}.",
        table=shown.table(shortened_note(len(shown.rows), total, shown.noun)),
        footnote=" ".join(explanations).format(baskets=baskets_noun),
    )


def _network_section(shown: ShownResults, target: str) -> Section:
    if target == "findings":
        dots = (
            "A dot is a finding: grey lines come from its “if” items, arrows go to its “then” "
            "items, and dotted lines go to the rest of its family."
        )
        measures = ["confidence", "lift"]
    elif target == "negative":
        dots = "A dot joins two items that avoid each other."
        measures = ["count", "expected"]
    elif "lift" in shown.values:
        dots = (
            "A dot is a rule: grey lines come from its “if” items, and arrows go to its “then” "
            "items."
        )
        measures = ["confidence", "lift"]
    else:
        dots = "A dot is an itemset, joined to its items."
        measures = ["count", "support"]
    caption = (
        f"The first families in the table, as it is searched, filtered and sorted. {dots} One that "
        "adds no item is left out. Click a name to search for that item."
    )
    return Section("network", "Network of items", caption, network=Network(measures))


def _chart_sections(shown: ShownResults, target: str) -> list[Section]:
    if target == "findings":
        return []
    if target == "negative":
        return [result_charts.shortfall_section(shown)]
    if "lift" in shown.values:
        return [result_charts.scatter_section(shown)]
    return [result_charts.supports_section(shown), result_charts.sizes_section(shown)]
