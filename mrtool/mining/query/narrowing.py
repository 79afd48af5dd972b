"""How much of a query can be pushed into the search, with every count still exact."""

from dataclasses import dataclass

import numpy as np

from mrtool.jit import Bytes
from mrtool.mining.frequent_items import BARRED, DROPPED, REQUIRED
from mrtool.mining.kernels.state import ALL, CLOSED, GENERATORS, MAXIMAL
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.spec import ResultLimit, SearchSpec
from mrtool.mining.results.filters import has_filters
from mrtool.options.query import DEFAULT_MAX_RESULTS, UNLIMITED, QueryOptions

THINGS = {"closed": "closed itemsets", "maximal": "maximal itemsets"}


@dataclass(frozen=True)
class Narrowing:
    ground: MiningInput
    query: QueryOptions
    max_itemsets: int | None

    @property
    def mode(self) -> int:
        """With a taxonomy, closed and maximal are judged among itemsets that have no ancestor."""
        modes = {"generators": GENERATORS}
        if not self.ground.ancestors:
            modes |= {"closed": CLOSED, "maximal": MAXIMAL}
        return modes.get(self.query.target, ALL) if self.query.algorithm == "hybrid" else ALL

    @property
    def overshoots(self) -> bool:
        """Whether the results are picked out of all itemsets by their supersets."""
        return self.query.target in THINGS and self.mode == ALL

    def ceiling(self) -> ResultLimit:
        """On the results."""
        query = self.query
        return ResultLimit(THINGS.get(query.target, query.target), query.max_results, is_final=True)

    def goal(self) -> SearchSpec:
        query, mode = self.query, self.mode
        is_direct = query.target == "itemsets" or mode >= CLOSED
        shortest = query.lengths.start if is_direct and query.algorithm == "hybrid" else 1
        lengths = range(shortest, min(query.lengths.stop + self.overshoots, UNLIMITED))
        ceiling, rule_ceiling = self.ceiling(), None
        if not is_direct or has_filters(query):
            most = self.max_itemsets or max(query.max_results, DEFAULT_MAX_RESULTS)
            things = ceiling.things if is_direct else "itemsets"
            ceiling = ResultLimit(things, most, is_final=False)
        if query.kind == "rules" and not has_filters(query) and self.max_itemsets is None:
            rule_ceiling = self.ceiling()
        min_count = query.lowest_count(self.ground.dataset.baskets)
        return SearchSpec(
            mode, min_count, lengths, ceiling, rule_ceiling, query.max_consequent, query.trace
        )

    def roles(self) -> Bytes:
        """By item id. Of several requirements, the search takes the one with the fewest baskets."""
        marks, counts = self.ground.marks, self.ground.dataset.counts
        roles = np.zeros(len(counts), np.uint8)
        if self.overshoots:
            return roles
        is_unwanted = marks.has(marks.bits["exclude"])
        is_unwanted |= marks.has(marks.bits["exclude_antecedent"]) & (self.may_follow() == 0)
        wanted = [marks.has(bit) & ~is_unwanted for bit in marks.requirements()]
        if wanted and self.query.algorithm == "hybrid":
            is_required = min(wanted, key=lambda chosen: counts[chosen].sum())
            if counts[is_required].sum() < counts.sum() / 2:  # else counting again costs more
                roles[is_required] = REQUIRED
        roles[is_unwanted] = BARRED if self.mode >= CLOSED else DROPPED
        return roles

    def may_follow(self) -> Bytes:
        """By item id, whether an item can be on the right of a rule."""
        marks = self.ground.marks
        may_follow = ~marks.has(marks.bits["exclude_consequent"])
        if self.query.max_consequent == 1 and self.query.consequent:
            may_follow &= marks.has(marks.bits["consequent"])
        return may_follow.view(np.uint8)
