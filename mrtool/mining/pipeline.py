"""The steps that every run shares: search, condense or extract rules, and filter.

    frequent itemsets -> closed, maximal or generator itemsets -> filter -> encode
                      -> rules                                 ->

Each step returns a `ResultPlan`: a map function and its splits, which have not been run yet. A
step that needs all of its input at once, as rule extraction does, runs the plan before it and
stores the output. The last plan becomes a job that the caller runs, so results stream and are
never all held.

The pipeline chooses no limits. `miner` gives it those of a real run, and `trial` tighter ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mrtool.engine import Listener, Part, Runner, SideData, Split
from mrtool.errors import LimitError
from mrtool.mining.apriori.plan import plan_apriori
from mrtool.mining.closed_maximal import plan_condensed
from mrtool.mining.count_joins import CountJoins
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.plan import plan_hybrid
from mrtool.mining.mrapriori.plan import plan_mrapriori
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.query.spec import (
    SearchSpec,
    allowed_in_consequent,
    has_filters,
    item_roles,
    needs_supersets,
)
from mrtool.mining.recount import (
    UnpackHoldoutCounts,
    add_holdout_counts,
    count_without_required_items,
)
from mrtool.mining.results.filters import ResultFilter, WithoutAncestors
from mrtool.mining.results.job import Encoder, ResultJob, ResultPlan, stored_plan
from mrtool.mining.rules.count_table import min_memory_for_table, share_count_table
from mrtool.mining.rules.generate import GenerateRules, rule_limits
from mrtool.mining.rules.jobs import plan_rule_jobs
from mrtool.mining.significance import CriticalValues
from mrtool.mining.value import valuer_for
from mrtool.options.query import QueryOptions
from mrtool.sizes import format_size

CANDIDATE_RULES_PER_ITEMSET = 20
"""A run that may find n itemsets is allowed to filter this many times n rules."""

_PLANNERS = {"hybrid": plan_hybrid, "mrapriori": plan_mrapriori, "apriori": plan_apriori}


class MiningPipeline:
    """The jobs that answer one query at one threshold.

    Three limits apply, and passing one raises a `LimitError`. `query.max_results` bounds the
    results, `spec` bounds the itemsets that the search finds, and `max_candidate_rules` bounds the
    rules that reach the filter.
    """

    items: FrequentItems
    itemsets_found: int | None = None
    """In a query for rules, this is the number of frequent itemsets, once the search has ended."""

    def __init__(
        self,
        mining_input: MiningInput,
        query: QueryOptions,
        spec: SearchSpec,
        runner: Runner,
        *,
        max_candidate_rules: int,
    ) -> None:
        self._input = mining_input
        self._query = query
        self._spec = spec
        self._runner = runner
        self._result_limit = ResultLimit.from_query(query)
        if query.kind == "rules":
            self._candidate_limit = ResultLimit("rules", max_candidate_rules, is_final=False)
        else:
            self._candidate_limit = spec.itemset_limit

        roles = item_roles(query, mining_input)
        self.items = FrequentItems.from_dataset(
            mining_input.dataset, spec.min_count, roles, mining_input.ancestors
        )
        constraints = mining_input.constraints
        item_masks = constraints.item_masks[self.items.ids]
        may_be_consequent = allowed_in_consequent(query, constraints)[self.items.ids].view(np.uint8)
        self._item_data = runner.share(item_masks=item_masks, may_be_consequent=may_be_consequent)
        self._filter = ResultFilter(query, mining_input.totals, self._item_data, constraints.bits)
        self.valuer = valuer_for(query, mining_input, self.items, runner)

    def prepare_last_job(
        self, encode: Encoder, listener: Listener | None = None
    ) -> tuple[ResultJob, Sequence[Split]]:
        """Run every job but the last, and return that one with its splits.

        The job gives the results, unsorted and encoded. `listener` is told of `SignificanceSet`.
        """
        query = self._query
        if query.kind == "rules":
            plan, result_filter = self._plan_rules(listener)
        else:
            plan, result_filter = self._plan_itemsets(), self._filter
        produce = UnpackHoldoutCounts(plan.produce) if self._input.held_out else plan.produce
        job = ResultJob(query.kind, produce, self._result_limit, encode)
        if has_filters(query) or needs_supersets(query, self._input):
            job = replace(job, select=result_filter, candidate_limit=self._candidate_limit)
        return job, plan.splits

    def _plan_search(self) -> ResultPlan:
        """Plan the itemsets of the search spec, less any that hold an item with its ancestor."""
        items = self.items
        if not items.roots and not self._spec.trace:
            return stored_plan([])
        planner = _PLANNERS[self._query.algorithm]
        plan = planner(self._input.dataset, items, self._spec, self._runner)
        if not items.ancestors:
            return plan
        produce = WithoutAncestors(plan.produce, items.ancestors.share(self._runner))
        return ResultPlan(produce, plan.splits)

    def _store(self, itemsets: ResultPlan) -> list[Part]:
        job = ResultJob("itemsets", itemsets.produce, self._spec.itemset_limit)
        return self._runner.run(job, itemsets.splits).parts()

    def _find_itemsets_and_subsets(self) -> tuple[list[Part], list[Part]]:
        """Run the search, and return its itemsets and those of their subsets that it skipped.

        A search skips subsets if it visits only the itemsets that have a required item.
        """
        itemsets = self._store(self._plan_search())
        if self.items.roots.start == 0:
            return itemsets, []
        subsets = count_without_required_items(
            itemsets, self._input.dataset, self.items, self._runner
        )
        return itemsets, subsets

    def _plan_itemsets(self) -> ResultPlan:
        """Plan the frequent, closed, maximal or generator itemsets."""
        target = self._query.target
        if target == "itemsets" or self._spec.is_condensed:
            plan = self._plan_search()
        else:
            itemsets, subsets = self._find_itemsets_and_subsets()
            baskets = self._input.dataset.baskets
            plan = plan_condensed(target, itemsets, subsets, len(self.items), baskets, self._runner)
        if self._input.held_out:
            stored = self._store(plan)
            (recounted,) = add_holdout_counts(
                [stored], self._input.held_out, self.items, self._runner
            )
            plan = stored_plan(recounted)
        return plan

    def _plan_rules(self, listener: Listener | None) -> tuple[ResultPlan, ResultFilter]:
        """Plan the confident rules, and complete their filter, which depends on the itemsets."""
        query = self._query
        itemsets, subsets = self._find_itemsets_and_subsets()
        self.itemsets_found = sum(part.records for part in itemsets)

        log_max_p = None
        if query.significant is not None:
            critical_values = CriticalValues.from_query(
                self._input.tested_query or query, self._input.dataset, self._input.constraints
            )
            log_max_p = critical_values.log_max_p()
            if listener is not None:
                listener(critical_values.event())
        if self._input.held_out:
            itemsets, subsets = add_holdout_counts(
                [itemsets, subsets], self._input.held_out, self.items, self._runner
            )
        count_table = self._share_count_table(itemsets + subsets)
        plan = self._plan_rule_extraction(itemsets, subsets, count_table)
        return plan, replace(self._filter, log_max_p=log_max_p, count_table=count_table)

    def _share_count_table(self, itemsets: list[Part]) -> SideData | None:
        """Return a hash table of the itemsets' counts, or None if it is unneeded or too large."""
        query = self._query
        if query.algorithm == "mrapriori" and not query.non_redundant:
            return None
        count_table = share_count_table(itemsets, len(self.items), self._runner)
        if count_table is None and query.non_redundant:
            raise LimitError(
                "--non-redundant needs the counts of all itemsets in memory; give at least "
                f"--memory {format_size(min_memory_for_table(itemsets))}, or raise --support"
            )
        return count_table

    def _plan_rule_extraction(
        self, itemsets: list[Part], subsets: list[Part], count_table: SideData | None
    ) -> ResultPlan:
        """Look the counts of a rule's sides up in the table, or else join them in the shuffle.

        MRApriori always joins, as the thesis does.
        """
        query = self._query
        follows_thesis = query.algorithm == "mrapriori"
        thresholds = rule_limits(query, self._input.dataset.baskets)
        if count_table is not None and not follows_thesis:
            extract = GenerateRules(count_table, thresholds, self._item_data)
            return ResultPlan(extract, stored_plan(itemsets).splits)
        limit = self._candidate_limit if has_filters(query) else self._result_limit
        joins = CountJoins(itemsets, subsets, len(self.items), self._runner)
        return plan_rule_jobs(joins, thresholds, limit, self._runner, in_rounds=not follows_thesis)
