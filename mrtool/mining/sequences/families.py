"""Saying each discovery once, and in words.

If printers lead to ink, then so do the cables that sell with printers, and printers lead to the
paper that sells with ink. Such a rule is an *echo*, and joins the family of the stronger rule.

A rule's *excess* is its count less the expected. If 30% of the printers are sold with a cable, then
30% of the excess of "printer, then ink" is also one of "cable, then ink". That rule is an echo if
this accounts for a quarter of its own excess, or more. A rule from one of a family's first items
to one of its second items adds nothing either.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import from_lists, offsets_of, to_numpy
from mrtool.jit import Floats
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.results import BASKET_NOUNS, MAX_RULES_BEHIND, percent
from mrtool.mining.findings.scope import Scope
from mrtool.mining.results.schema import NEXT_EVIDENCE_OPENING

_MIN_ECHO_SHARE = 0.25
_MIN_COMPANION_SHARE = 0.1
"""Two items sell together if this share of the rarer one's baskets have the other."""


def find_families(
    leads: Leads, companions: Iterable[pa.RecordBatch], scope: Scope
) -> list[list[int]]:
    """Return each family as positions in `leads`, which are best first. Its own lead is first."""
    x, y = leads.antecedent[:, 0], leads.consequent[:, 0]
    shares = _companion_shares(np.append(x, y), companions, scope)
    excesses = leads.counts - leads.expected
    is_free = np.ones(len(x), np.bool_)
    families = []

    def shares_with(item: int) -> Floats:
        row = np.zeros(len(scope.items))
        row[list(shares[item])] = list(shares[item].values())
        row[item] = 1
        return row

    for lead in range(len(x)):
        if is_free[lead]:
            echoed = excesses[lead] * shares_with(x[lead])[x] * shares_with(y[lead])[y]
            is_echo = is_free & (echoed >= _MIN_ECHO_SHARE * excesses)
            is_member = is_free & np.isin(x, x[is_echo]) & np.isin(y, y[is_echo])
            families.append(np.flatnonzero(is_member).tolist())
            is_free &= ~is_member
    return families


def _companion_shares(
    items: np.ndarray, companions: Iterable[pa.RecordBatch], scope: Scope
) -> dict[int, dict[int, float]]:
    """Return, for each of some items, the share of its baskets that have each of its companions."""
    counts = scope.all_counts
    is_wanted = np.zeros(len(counts), np.bool_)
    is_wanted[items] = True
    shares: dict[int, dict[int, float]] = defaultdict(dict)
    for batch in companions:
        ones, others, both = map(to_numpy, batch.columns)
        is_kept = both >= _MIN_COMPANION_SHARE * np.minimum(counts[ones], counts[others])
        is_kept &= is_wanted[ones] & is_wanted[others]
        for one, other, count in zip(ones[is_kept], others[is_kept], both[is_kept], strict=True):
            shares[one][other] = count / counts[one]
            shares[other][one] = count / counts[other]
    return shares


def sequences_batch(families: list[list[int]], all_leads: Leads, scope: Scope) -> pa.RecordBatch:
    """Return the families as a batch of findings, which `mining.findings` describes."""
    leads = all_leads.select(np.array([family[0] for family in families]))
    names = scope.items.names
    groups = []
    for family in families:
        # An item may be on both sides of a family, under two name indexes.
        by_name: dict[str, int] = {}
        for item in all_leads.items[family].ravel().tolist():
            by_name.setdefault(names[item], item)
        groups.append(list(by_name.values()))
    behind = [family[:MAX_RULES_BEHIND] for family in families]
    rules = (
        all_leads.select(np.concatenate(behind)).to_batch().drop_columns(["expected", "surprise"])
    )

    noun = BASKET_NOUNS.get(scope.dataset.plan.layout, "baskets")
    sentences = (
        f"{NEXT_EVIDENCE_OPENING}{x_count:,} {noun} with {names[x]}, the customer's next one "
        f"had {names[y]} {percent(count, x_count)} of the time, against "
        f"{percent(y_count, scope.all_baskets)} after all {noun}"
        for (x,), (y,), count, x_count, y_count, _, _ in zip(*leads, strict=True)
    )
    members = np.fromiter(chain.from_iterable(groups), np.int32)
    return (
        leads.to_batch()
        .append_column("group", from_lists(_offsets(groups), members))
        .append_column("evidence", Names.from_iterable(map(str.encode, sentences)).to_arrow())
        .append_column("rules", from_lists(_offsets(behind), rules.to_struct_array()))
    )


def _offsets(lists: list[list[int]]) -> np.ndarray:
    return offsets_of([len(one) for one in lists]).astype(np.int32)
