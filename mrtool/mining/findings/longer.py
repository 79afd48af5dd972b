"""Leads of three items or more, found a length at a time.

The candidates of each length are the best itemsets of the length before, each with one more item
that is tied to one of theirs, and the unions of two such itemsets, as in Apriori's join. Triples
also come from the screen of `triples`. One job counts them all.

Left to itself, the search wants only rules that no pair explains. So it skips an itemset whose
items are all tied to each other about equally, which a family describes better. Up to the length
that a query demands, by its limits or by the items that it names, it takes the best there are.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.findings.counting import distinct_rows
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.redundancy import Redundancy
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.splits import SplitTester, all_subsets
from mrtool.mining.findings.standard import COMPARABLE_STRENGTH
from mrtool.mining.findings.ties import TieGraph
from mrtool.options.query import MAX_LEAD_LENGTH, QueryOptions

_MAX_SEEDS = 400
_PARTNERS = 3
"""So many partners of each item are tried, or `_DEMANDED_PARTNERS` up to the demanded length."""
_DEMANDED_PARTNERS = 32
_MAX_SUBSETS = 1 << 15  # to be counted at one length


@dataclass(frozen=True)
class LongerLeads:
    """A search for the longer leads that a query allows."""

    scope: Scope
    query: QueryOptions
    graph: TieGraph
    redundancy: Redundancy
    count: Callable[[Ints], Longs]
    """It returns the count of each itemset, a row of name indexes."""

    def find(self, screened_triples: Ints) -> list[Leads]:
        """Return the leads of each length."""
        query = self.query
        named = self._named_itemsets()
        seeds, strengths = self._seed_pairs()
        found = []
        for length in range(3, min(query.lengths[-1], MAX_LEAD_LENGTH) + 1):
            is_demanded = length <= query.shortest_lead
            pieces = [self._extend(seeds, strengths, is_demanded)]
            if length == 3:
                pieces.append(screened_triples)
            elif length == 4:  # The parts of a true rule may each fall short of the standard.
                pieces.append(_join(np.concatenate([seeds, screened_triples[:_MAX_SEEDS]])))
            else:
                pieces.append(_join(seeds))
            if length == named.shape[1]:
                pieces.insert(0, named)
            if length == named.shape[1] + 1:
                tied = self._extend(named, np.zeros(len(named)), is_demanded)
                pieces = [tied, self._with_commonest(named), *pieces]
            candidates = self._choose(np.concatenate(pieces), is_demanded)
            seeds, strengths = candidates, np.zeros(len(candidates))
            if len(candidates) == 0:
                continue
            tester = SplitTester(self.scope, candidates, self.count(all_subsets(candidates)))
            consequent_length = min(length - 1, max(query.min_consequent, len(query.consequent)))
            leads = tester.leads(consequent_length, must_beat_parts=not is_demanded).best_first()
            found.append(leads)
            best = leads.select(np.arange(len(leads.counts))[:_MAX_SEEDS])
            seeds, strengths = best.items, best.counts - best.expected
        return found

    def _seed_pairs(self) -> tuple[Ints, Floats]:
        """Return the best of the ties that are some item's first, and their strengths."""
        ties = self.graph.ties
        pairs = np.column_stack([ties.rarer, ties.commoner])
        _, firsts = np.unique(pairs, return_index=True)
        chosen = np.flatnonzero(np.bincount(firsts // 2))
        if self.scope.requirements:
            chosen = chosen[self.scope.is_required[pairs[chosen]].any(axis=1)]
        chosen = chosen[:_MAX_SEEDS]
        return pairs[chosen], (ties.counts - ties.expected)[chosen]

    def _named_itemsets(self) -> Ints:
        """Return itemsets with one of the commonest matches of each required pattern."""
        requirements = self.scope.requirements
        if len(requirements) < 2:
            return np.empty((0, 0), np.int32)
        per_pattern = int(_MAX_SEEDS ** (1 / len(requirements)))
        by_rank = self.scope.items.name_indices
        matches = [by_rank[is_match[by_rank]][:per_pattern] for is_match in requirements]
        return np.array(list(product(*matches)), np.int32).reshape(-1, len(requirements))

    def _extend(self, seeds: Ints, strengths: Floats, is_demanded: bool) -> Ints:
        """Return each seed with each of its items' best partners, in the order of the seeds."""
        number = _DEMANDED_PARTNERS if is_demanded else _PARTNERS + seeds.shape[1] - 1
        partners, excesses = self.graph.best_partners(seeds.ravel(), number)
        shape = (len(seeds), seeds.shape[1] * number)
        min_excesses = 0 if is_demanded else COMPARABLE_STRENGTH * strengths[:, None]
        is_tried = excesses.reshape(shape) >= min_excesses
        return np.column_stack([seeds[np.nonzero(is_tried)[0]], partners.reshape(shape)[is_tried]])

    def _with_commonest(self, named: Ints) -> Ints:
        """Return some named itemsets with each of the commonest items, which need no tie."""
        commonest = self.scope.items.name_indices[: _MAX_SEEDS // max(1, len(named))]
        added = np.tile(commonest, len(named))
        return np.column_stack([named.repeat(len(commonest), axis=0), added])

    def _choose(self, itemsets: Ints, is_demanded: bool) -> Ints:
        """Return the first of some itemsets that are worth counting, each once and sorted."""
        itemsets = np.sort(itemsets, axis=1)
        length = itemsets.shape[1]
        _, firsts = np.unique(distinct_rows(itemsets)[1], return_index=True)
        itemsets = itemsets[np.sort(firsts)]

        pairs = list(combinations(itemsets.T, 2))
        is_kept = ~np.any([self.redundancy.clash(*pair) for pair in pairs], axis=0)
        if length >= self.query.shortest_lead:
            for is_match in self.scope.requirements:
                is_kept &= is_match[itemsets].any(axis=1)
        if not is_demanded:
            is_kept &= ~self._is_evenly_tied(pairs)
        chosen: Ints = itemsets[is_kept][: _MAX_SUBSETS >> length]
        return chosen

    def _is_evenly_tied(self, pairs: list[tuple[Ints, Ints]]) -> NDArray[np.bool_]:
        excesses = np.array([self.graph.excesses(*pair) for pair in pairs])
        is_even: NDArray[np.bool_] = excesses.min(0) > COMPARABLE_STRENGTH * excesses.max(0)
        return is_even


def _join(itemsets: Ints) -> Ints:
    """Return the union of each itemset with the first few earlier ones that differ in one item.

    >>> _join(np.array([[1, 2, 7], [5, 6, 8], [7, 3, 2]])).tolist()
    [[2, 3, 7, 1]]
    """
    others: dict[tuple[int, ...], list[int]] = defaultdict(list)
    unions = []
    for itemset in np.sort(itemsets).tolist():
        for item in itemset:
            differing = others[tuple(one for one in itemset if one != item)]
            if item not in differing:
                unions += [[*itemset, other] for other in differing[:_PARTNERS]]
                differing.append(item)
    return np.array(unions, np.int32).reshape(-1, itemsets.shape[1] + 1)
