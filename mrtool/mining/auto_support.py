"""Choosing a support when the user gives none, and advising on thresholds after an empty result.

Both look for the highest minimum count that gives enough results: see `count_search`.

No count may give about the number wanted. If 16 items always come together in 57 baskets, 43
million rules tie at 57. So the items that are in every basket are left out first. If the answer
still leaps, the first of these that comes near the number is taken:

1. The count just above the tie.
2. The shortest limit on the length, with a count that is chosen afresh for it.
3. The best of the results that tie.

A query that seeks high values is another matter. Dear items sell rarely, so the results that earn
most need not be among the most frequent. It gets about the lowest count that is quick to search.
No count short of 1 could prove that nothing rarer earns more, so the user is told that too.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mrtool.engine import Runner
from mrtool.mining.count_search import Deadline, MinCountSearch, Outcome
from mrtool.mining.events import (
    ConstantItemsLeftOut,
    RareResultsLeftOut,
    SupportChosen,
    ThresholdsAdvised,
)
from mrtool.mining.frequent_items import name_order
from mrtool.mining.kernels.state import MAX_ITEMSET_LENGTH
from mrtool.mining.measures import VALUE_MEASURES
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import value_conditions
from mrtool.mining.query.result_limit import NO_RESULT_LIMIT
from mrtool.mining.query.spec import has_filters
from mrtool.mining.trial import run_trial
from mrtool.options.query import QueryOptions

WANTED_RESULTS = 1000
LIGHT_ITEMSETS = 300_000
"""A quick trial may look through this many itemsets."""
HEAVY_ITEMSETS = 10_000_000
"""If quick trials are not enough to choose a support, a trial may look through this many."""

_LOWEST_CHOSEN_COUNT = 2
_FIRST_TRIAL_ITEMS = 8  # The first trial is at the highest count that so many items reach.
_MIN_ADVICE_SECONDS = 5
_RESULTS_TO_VALUE = 30_000  # The highest values are sought among so many results, if that is quick.
_LOW_COUNT_TOLERANCE = 0.5

# An answer is near the number wanted if it is between these multiples of it.
_NEAR_BELOW = 0.5
_NEAR_ABOVE = 3
_NEAR_ABOVE_WITH_TOP = 20  # A large --top cuts the answer itself, so only time is at stake.

# Work has leapt, and not just grown, if the last trial to end used under this share of its limit.
_LEAP_SHARE = 0.1
_LEAP_SHARE_WITH_FILTERS = 0.01  # Their trials also give up on rules, which outgrow itemsets.
_NEARLY_ALL = 0.95  # Too much work above this support comes from items that are all but constant.


def choose_support(
    mining_input: MiningInput, query: QueryOptions, runner: Runner
) -> tuple[MiningInput, QueryOptions]:
    """Return the input and the query to mine, with a minimum count that gives enough results.

    Enough is `WANTED_RESULTS`, or `--top` if that is more. The event `SupportChosen` tells if no
    such count was found, and what else had to be limited to stay near that number.
    """
    mining_input = _without_constant_items(mining_input, query, runner)
    mining_input = _with_fixed_tests(mining_input, query, _LOWEST_CHOSEN_COUNT)
    wanted = max(WANTED_RESULTS, query.top or 0)
    seeks_value = _seeks_value(query)
    if seeks_value:
        where = tuple(one for one in query.where if one.measure not in VALUE_MEASURES)
        choice = _Chooser(mining_input, replace(query, where=where), runner, wanted).choose_low()
    else:
        choice = _Chooser(mining_input, query, runner, wanted).choose()
    outcome, max_length, is_cut = choice
    top = wanted if is_cut and not query.top else None
    count, baskets = outcome.min_count, mining_input.dataset.baskets
    runner.emit(
        SupportChosen(count, baskets, query.target, wanted, outcome.stopped_by, max_length, top)
    )
    if seeks_value:
        is_confidence_default = query.kind == "rules" and not query.is_set("confidence")
        confidence = float(query.confidence) if is_confidence_default else None
        runner.emit(RareResultsLeftOut(query.target, count, confidence))
    if query.sort in VALUE_MEASURES:
        top = query.top or wanted
    max_length = max_length or query.max_length
    return mining_input, replace(
        query, min_count=count, max_length=max_length, top=top or query.top
    )


def advise(mining_input: MiningInput, query: QueryOptions, seconds: float, runner: Runner) -> None:
    """Emit the thresholds at which a query with no results would have some, by quick trials.

    The advice takes a few seconds, or about as long as the `seconds` that the run itself took.
    """
    deadline = Deadline(max(_MIN_ADVICE_SECONDS, seconds))
    confidence = _highest_confidence(mining_input, query, runner)
    min_count = _highest_count_with_a_result(mining_input, query, runner, deadline)
    if mining_input.has_lost_constant_items and min_count is None and confidence is None:
        return  # Any support would bring those items back, and may well give results.
    runner.emit(ThresholdsAdvised(min_count, mining_input.dataset.baskets, confidence))


def _seeks_value(query: QueryOptions) -> bool:
    """Return whether a query asks for the results whose values are high."""
    has_minimum = any(one.relation in (">", ">=") for one in value_conditions(query))
    return has_minimum or query.sort in VALUE_MEASURES


def _without_constant_items(
    mining_input: MiningInput, query: QueryOptions, runner: Runner
) -> MiningInput:
    """Ban the items that are in every basket, except those that the query asks for.

    Each would double the itemsets and triple the rules. It adds nothing to the other targets.
    """
    dataset, constraints = mining_input.dataset, mining_input.constraints
    if query.target not in ("rules", "itemsets") or dataset.baskets < _LOWEST_CHOSEN_COUNT:
        return mining_input
    is_named = constraints.items_matching(constraints.bits.required | constraints.bits.exclude)
    ids = np.flatnonzero((dataset.counts == dataset.baskets) & ~is_named)
    if len(ids) == 0:
        return mining_input
    names = dataset.names.take(ids)
    runner.emit(ConstantItemsLeftOut([names[index] for index in name_order(names)]))
    item_masks = constraints.item_masks.copy()
    item_masks[ids] |= constraints.bits.exclude
    constraints = replace(constraints, item_masks=item_masks)
    return replace(mining_input, constraints=constraints, has_lost_constant_items=True)


def _with_fixed_tests(mining_input: MiningInput, query: QueryOptions, floor: int) -> MiningInput:
    """Charge `--significant` for every rule that any count from `floor` up could bring."""
    return replace(mining_input, tested_query=replace(query, support=None, min_count=floor))


class _Choice(NamedTuple):
    outcome: Outcome
    max_length: int | None = None
    is_cut: bool = False
    """Whether there may be far too many results, so that only the best are to be given."""

    @property
    def results(self) -> int:
        return self.outcome.results or 0


@dataclass(frozen=True)
class _Chooser:
    """Chooses the limits at which a query gives about `wanted` results."""

    mining_input: MiningInput
    query: QueryOptions
    runner: Runner
    wanted: int

    def choose(self) -> _Choice:
        """Search for a count, and get round a tie if it ends at one."""
        search, first_count = self._first_search()
        max_itemsets = self._light_itemsets
        outcome = search.run(first_count, max_itemsets=max_itemsets)
        if outcome.stopped_by == "work" and not self._has_leapt(search, max_itemsets):
            max_itemsets = self._heavy_itemsets
            outcome = search.run(outcome.min_count, max_itemsets=max_itemsets)

        choice = self._settle(search, outcome)
        if outcome.stopped_by == "work":
            # An order that was entered twice must not displace the results of the others.
            is_duplicate = outcome.min_count == search.floor and search.results_at_high > 0
            is_tie = self._has_leapt(search, max_itemsets) and not is_duplicate
            if is_tie and not self._is_enough(choice):
                return self._shorten(outcome, search.high, choice)
        elif choice.is_cut and self._can_shorten:
            return self._shorten(outcome, search.high, choice)
        return choice

    def choose_low(self) -> _Choice:
        """Return about the lowest count that is quick to search, or else the usual choice."""
        if self.query.target == "maximal":  # A lower count would replace results, not add some.
            return self.choose()
        search, first_count = self._first_search()
        search.wanted = max(self.wanted, _RESULTS_TO_VALUE)
        search.tolerance = _LOW_COUNT_TOLERANCE
        outcome = search.run(first_count, max_itemsets=self._light_itemsets)
        if outcome.results is not None:
            return _Choice(Outcome(outcome.min_count, "value"))
        if search.results_at_high >= self.wanted:
            return _Choice(Outcome(search.high, "value"))
        return self.choose()

    def _first_search(self) -> tuple[MinCountSearch, int]:
        """Return a search that knows nothing yet, and the count of its first trial."""
        constraints = self.mining_input.constraints
        is_excluded = constraints.items_matching(constraints.bits.exclude)
        top_counts = np.sort(self.mining_input.dataset.counts[~is_excluded])[-_FIRST_TRIAL_ITEMS:]
        max_count = int(top_counts.max(initial=1))
        search = self._new_search(self.query, high=max_count + 1)
        return search, int(top_counts.min(initial=max_count))

    def _shorten(self, tie: Outcome, high: int, fallback: _Choice) -> _Choice:
        """Return the choice at the shortest limit on the length that gives enough results."""
        shortest = max(2, self.query.lengths.start)
        longest = min(self.query.lengths[-1], MAX_ITEMSET_LENGTH)
        for max_length in range(shortest, longest):
            search = self._new_search(replace(self.query, max_length=max_length), high)
            outcome = search.run(tie.min_count, max_itemsets=self._light_itemsets)
            choice = self._settle(search, outcome)._replace(max_length=max_length)
            if self._is_enough(choice):
                return choice
            if outcome.stopped_by == "work" and max_length == shortest and search.high >= high:
                return self._cut_shortest(search, outcome, fallback)
            is_stuck = outcome.stopped_by == "work"
            if is_stuck and choice.results <= fallback.results:
                break  # A longer limit would only meet too much work sooner.
            if not fallback.is_cut and choice.results >= fallback.results:
                fallback = choice
        return fallback

    def _cut_shortest(self, search: MinCountSearch, tie: Outcome, fallback: _Choice) -> _Choice:
        """Look harder at a tie whose shortest results are too many for a quick trial."""
        outcome = search.run(tie.min_count, max_itemsets=self._heavy_itemsets)
        choice = self._settle(search, outcome)._replace(max_length=search.query.max_length)
        return choice if self._is_enough(choice) else fallback

    def _settle(self, search: MinCountSearch, outcome: Outcome) -> _Choice:
        """Return the choice that a search comes to, with no further limit on the length."""
        above = Outcome(search.high, outcome.stopped_by or "tie", search.results_at_high)
        if outcome.stopped_by == "work":
            return _Choice(above)  # A few results are better than a run that may not end.
        if outcome.results is not None and outcome.results <= self._most_results:
            return _Choice(outcome)
        return _Choice(above) if self._is_enough(_Choice(above)) else _Choice(outcome, is_cut=True)

    def _new_search(self, query: QueryOptions, high: int) -> MinCountSearch:
        return MinCountSearch(
            self.mining_input,
            query,
            self.runner,
            wanted=self.wanted,
            max_results=max(LIGHT_ITEMSETS + 4 * self.wanted, self._most_results),
            floor=_LOWEST_CHOSEN_COUNT,
            high=high,
        )

    def _is_enough(self, choice: _Choice) -> bool:
        return choice.is_cut or choice.results >= _NEAR_BELOW * self.wanted

    def _has_leapt(self, search: MinCountSearch, max_itemsets: int) -> bool:
        """Return whether a search that met too much work met a tie, which is better shortened."""
        share = _LEAP_SHARE_WITH_FILTERS if has_filters(self.query) else _LEAP_SHARE
        is_sudden = search.itemsets_at_high < share * max_itemsets
        is_nearly_constant = search.high > _NEARLY_ALL * self.mining_input.dataset.baskets
        return self._can_shorten and (is_sudden or is_nearly_constant)

    @property
    def _can_shorten(self) -> bool:
        """Whether a limit on the length helps. It would just hide a closed or maximal itemset."""
        is_condensed = self.query.target in ("closed", "maximal")
        return not is_condensed and self.query.lengths[-1] > max(2, self.query.lengths.start)

    @property
    def _light_itemsets(self) -> int:
        return LIGHT_ITEMSETS + 2 * self.wanted

    @property
    def _heavy_itemsets(self) -> int:
        return HEAVY_ITEMSETS + 20 * self.wanted

    @property
    def _most_results(self) -> int:
        return self.wanted * (_NEAR_ABOVE_WITH_TOP if self.wanted > WANTED_RESULTS else _NEAR_ABOVE)


def _highest_confidence(
    mining_input: MiningInput, query: QueryOptions, runner: Runner
) -> float | None:
    """Return the highest confidence of a rule that meets the rest of the query, if one is found."""
    if query.kind != "rules" or query.confidence == 0:
        return None
    query = replace(query, confidence=Fraction(0))
    if not has_filters(query):
        # Moving an item to the consequent never raises confidence, so the best rule has only one.
        query = replace(query, max_consequent=1)
    trial = run_trial(
        mining_input, query, runner, max_results=NO_RESULT_LIMIT, max_itemsets=LIGHT_ITEMSETS
    )
    return trial.best_confidence if trial.results else None


def _highest_count_with_a_result(
    mining_input: MiningInput, query: QueryOptions, runner: Runner, deadline: Deadline
) -> int | None:
    dataset = mining_input.dataset
    high = min(query.lowest_count(dataset.baskets), int(dataset.counts.max(initial=0)) + 1)
    if high <= 1 or query.support_at:
        return None
    query = replace(query, support=None)
    mining_input = _with_fixed_tests(mining_input, query, floor=1)
    search = MinCountSearch(
        mining_input, query, runner, wanted=1, max_results=LIGHT_ITEMSETS, floor=1, high=high
    )
    outcome = search.run(high // 2, max_itemsets=LIGHT_ITEMSETS, deadline=deadline)
    return outcome.min_count if outcome.stopped_by is None else None
