"""What a report says differently when it counts pairs of a customer's consecutive baskets."""

from dataclasses import replace

from mrtool.mining.sequences.events import RepeatsCounted
from mrtool.output.html.page import Section
from mrtool.output.html.tables import table_from_rows
from mrtool.output.provenance import Provenance

_INTRODUCTION = "The “if” items are in one basket, and the “then” items in that customer's next. "
_RULES_EXPLAINED = (
    "Count is the number of times that this happened, and support is their share of all pairs of "
    "a basket and the next. Confidence is how often the “if” items are followed by the “then” "
    "items, and lift is how many times likelier that is than after any basket."
)
_CHANCE_EXPLAINED = (
    " Expected is the most that the customers' tastes, the season or the sizes of baskets would "
    "give. Surprise grows as the count departs from that."
)


def adapt_sections(sections: list[Section], target: str, provenance: Provenance) -> list[Section]:
    """Return the sections of an ordinary report in the right words, and then the repeat rates."""
    adapted = []
    for section in sections:
        if section.key == "results":
            order = section.caption[section.caption.index("Best first") :]
            footnote = _RULES_EXPLAINED + (_CHANCE_EXPLAINED if target == "findings" else "")
            adapted.append(replace(section, caption=_INTRODUCTION + order, footnote=footnote))
        elif section.network is None or target != "repeats":  # A repeat joins no two items.
            adapted.append(section)
    if provenance.has_heard(RepeatsCounted) and provenance.heard(RepeatsCounted).items:
        adapted.append(_repeats_section(provenance.heard(RepeatsCounted)))
    return adapted


def _repeats_section(repeats: RepeatsCounted) -> Section:
    rates = zip(repeats.items, repeats.first_counts, repeats.counts, strict=True)
    rows = [(item, f"{first:,}", f"{both:,}", f"{both / first:.1%}") for item, first, both in rates]
    return Section(
        "repeats",
        "Bought again",
        "The items that are most often in a customer's next basket too. No rule is made of that, "
        "and --target repeats lists every item.",
        table=table_from_rows([("item", "bought", "bought again", "repeat rate"), *rows], left=1),
    )
