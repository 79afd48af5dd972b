"""The result schema, which tells a writer how to read batches of results."""

from dataclasses import dataclass

from mrtool.dataset.items import Names
from mrtool.mining.measures import BasketTotals

NEXT_EVIDENCE_OPENING = "After "
"""Only the evidence of `--target next` starts so, which tells what a saved file has counted."""


@dataclass(frozen=True)
class ResultSchema:
    """What turns the name indexes and counts of a batch into names and measures."""

    kind: str
    """Either "rules" or "itemsets"."""
    names: Names
    """The name at each name index."""
    totals: BasketTotals
    measures: tuple[str, ...]
    """The columns to show after `count`."""
    has_groups: bool = False
    """Whether the results are findings, with the columns that `mining.findings` describes."""
    is_next: bool = False
    """Whether a rule's consequent is in the customer's next basket, as far as that is known."""
