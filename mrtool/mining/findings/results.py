"""The batch of findings: each family's lead, its items, its evidence in words and its rules."""

from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, from_lists, offsets_of
from mrtool.mining.findings.counting import NO_ITEM
from mrtool.mining.findings.families import Family
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.ties import TieGraph, select_pairs

MAX_RULES_BEHIND = 30
BASKET_NOUNS = {"long": "orders", "table": "rows"}
"""What the owner of the data calls its baskets, by the input's layout."""


def findings_batch(
    families: list[Family],
    all_leads: Leads,
    scope: Scope,
    graph: TieGraph,
    column_names: list[str],
    layout: str,
) -> pa.RecordBatch:
    """Return the findings. `all_leads` are those that the families were made from."""
    leads = all_leads.select(np.array([family.lead for family in families]))
    members = np.fromiter(chain.from_iterable(family.members for family in families), np.int32)
    sizes = [len(family.members) for family in families]
    noun = BASKET_NOUNS.get(layout, "baskets")
    sentences = [
        sentence + _restatement_words([column_names[column] for column in family.restated])
        for family, sentence in zip(families, _rule_words(leads, scope, noun), strict=True)
    ]
    return (
        leads.to_batch()
        .append_column("group", from_lists(offsets_of(sizes).astype(np.int32), members))
        .append_column("evidence", Names.from_iterable(map(str.encode, sentences)).to_arrow())
        .append_column("rules", _rules_behind(families, all_leads, scope, graph))
    )


def percent(part: int, whole: int) -> str:
    """Return a share as a manager would say it. Only all is 100%, and only none is 0%.

    >>> [percent(part, 10_000) for part in (7612, 520, 46, 1, 9999, 10_000)]
    ['76%', '5.2%', '0.46%', '0.01%', 'over 99%', '100%']
    """
    text = np.format_float_positional(100 * part / whole, 2, fractional=False, trim="-")
    if text == "100" and part < whole:
        return "over 99%"
    return f"{text}%"


def join_words(words: list[str]) -> str:
    """Return a list in words, such as "tea, jam and milk"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _rule_words(leads: Leads, scope: Scope, noun: str) -> Iterator[str]:
    """Yield each lead's confidence in words, beside the share that it is to be compared with.

    Where baskets of one item hide the difference, the sentence is about the other baskets.
    """
    columns = (column.tolist() for column in leads)
    for left, right, count, left_count, right_count, _, _ in zip(*columns, strict=True):
        left, right = ([item for item in side if item != NO_ITEM] for side in (left, right))
        antecedent, consequent = (
            join_words([scope.items.names[item] for item in side]) for side in (left, right)
        )
        claim = f"with {antecedent} also have {consequent}"
        if count * scope.all_baskets >= scope.standard.min_pair_ratio * left_count * right_count:
            yield (
                f"{percent(count, left_count)} of the {left_count:,} {noun} {claim}, "
                f"against {percent(right_count, scope.all_baskets)} of all {noun}"
            )
            continue
        left_count = int(scope.counts[left[0]]) if len(left) == 1 else left_count
        right_count = int(scope.counts[right[0]]) if len(right) == 1 else right_count
        yield (
            f"Among {noun} of two or more items, {percent(count, left_count)} of the "
            f"{left_count:,} {claim}, against {percent(right_count, scope.baskets)} of them all"
        )


def _restatement_words(columns: list[str]) -> str:
    if not columns:
        return ""
    source, *others = columns
    subject = "column {} only restates" if len(others) == 1 else "columns {} only restate"
    return f". The {subject.format(join_words(others))} {source}"


def _rules_behind(families: list[Family], all_leads: Leads, scope: Scope, graph: TieGraph) -> Array:
    """Return a list for each family: its lead, and then the best other rules among its members."""
    leads = all_leads.select(np.array([family.lead for family in families]))
    longer = [(number, lead) for number, one in enumerate(families) for lead in one.longer_leads]
    longer_owners, longer_leads = np.array(longer, np.int64).reshape(-1, 2).T
    pairs = [
        (number, *pair)
        for number, family in enumerate(families)
        for pair in combinations(family.members, 2)
    ]
    owners, first, second = np.array(pairs, np.int64).reshape(-1, 3).T
    positions = graph.find(first, second)
    is_pair_lead = (leads.items != NO_ITEM).sum(axis=1) == 2
    is_lead = is_pair_lead[owners] & (np.diff(owners, prepend=-1) > 0)
    is_listed = graph.are_significant(positions) & ~is_lead
    ties = Leads.from_ties(select_pairs(graph.ties, positions[is_listed]), scope.all_counts)

    rules = Leads.concatenate([leads, all_leads.select(longer_leads), ties])
    owners = np.concatenate([np.arange(len(families)), longer_owners, owners[is_listed]])
    is_behind = np.arange(len(owners)) >= len(families)
    order = np.lexsort((-rules.surprises, is_behind, owners))
    order = order[
        np.arange(len(order)) - owners[order].searchsorted(owners[order]) < MAX_RULES_BEHIND
    ]
    batch = rules.select(order).to_batch().drop_columns(["expected", "surprise"])
    offsets = offsets_of(np.bincount(owners[order], minlength=len(families))).astype(np.int32)
    return from_lists(offsets, batch.to_struct_array())
