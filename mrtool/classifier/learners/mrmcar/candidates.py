"""The candidates for a list that is chosen by likelihood: the antecedents that are some row's best.

Rows pick by an m-estimate rather than by confidence, which would lead the search to rules that are
pure only because they have few rows.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.data.vertical import NO_CONDITION, pack_antecedents, select_conditions
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.learners.mrmcar.guided import (
    MAX_SEARCH_ROWS,
    Guide,
    guided_levels,
    sample_search,
)
from mrtool.classifier.learners.mrmcar.open_rows import PricedRows, RuleTerm, Terms
from mrtool.classifier.learners.mrmcar.prices import condition_prices
from mrtool.classifier.learners.mrmcar.prune import min_support_counts
from mrtool.classifier.learners.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.learners.mrmcar.search import SearchHooks
from mrtool.jit import Ints, Longs
from mrtool.options.learners import TrainingOptions

MAX_CANDIDATES = 20_000
"""Of a level. They can be few, since covering refines the rules that it takes."""
MAX_CONDITIONS = 2000
"""Covering holds a bitset for each condition, so it keeps those of only the best features."""
PRIOR_SHARE = 0.015
"""The m of the m-estimate, as a share of an average class's rows."""
MANY_VALUES = 100
FEW_ROWS_PER_VALUE = 5
MIN_NAME_ROWS = 10
"""In a feature with many values, or with few rows for each, a value may be a person's name. A rule
may then test for it only if this many rows have it."""


class Candidates:
    """A padded matrix of mined antecedents, with the rows that they were mined in."""

    def __init__(
        self, antecedents: Ints, rows: PricedRows, sample: EncodedRows, notes: list[str]
    ) -> None:
        self.rows = rows
        self.sample = sample
        self.notes = notes
        self._antecedents = antecedents
        self._packed = pack_antecedents(antecedents)
        is_condition = antecedents != NO_CONDITION
        self.lengths = is_condition.sum(axis=1)
        self.prices = (rows.prices.prices[antecedents] * is_condition).sum(axis=1)
        self.counts = self.count(rows.vertical.all_rows)

    def count(self, among: Longs) -> Ints:
        """Return a matrix of the class counts that each antecedent has in a bitset of rows."""
        return self.rows.vertical.count(self._packed, among)

    def take(self, numbers: Longs) -> "Candidates":
        return Candidates(self._antecedents[numbers], self.rows, self.sample, self.notes)

    def terms(self, number: int) -> Terms:
        ids = self._antecedents[number, : self.lengths[number]].tolist()
        return [RuleTerm((one,), self.rows.prices.prices[one]) for one in ids]


def mine_candidates(rows: EncodedRows, training: TrainingOptions, hooks: SearchHooks) -> Candidates:
    """Mine the candidates of a setting that has a support and a length."""
    assert training.max_length is not None
    min_counts = min_support_counts(training, rows)
    conditions, notes = split_conditions(rows, int(min_counts.min()))
    conditions = select_conditions(conditions, ~_may_be_names(rows, conditions))
    bitset_bytes = min(len(conditions.features), MAX_CONDITIONS) // 8
    sample = rows.sample(MAX_SEARCH_ROWS, extra_row_bytes=bitset_bytes)
    search, min_counts, sample_notes = sample_search(rows, sample, conditions, min_counts, hooks)
    guide = Guide(partial(_ranked_by_estimate, sample), training.match, MAX_CANDIDATES)
    levels = guided_levels(search, min_counts, training.max_length, guide)
    picked = _ranked_by_estimate(sample, Ruleitems.concatenate([one.picked for one in levels]))

    is_kept = _are_of_best_features(conditions, picked.antecedents)
    singles = np.full((len(is_kept), picked.length), NO_CONDITION, np.int32)
    singles[:, 0] = np.arange(len(is_kept))
    antecedents = _renumbered(np.vstack([singles, picked.antecedents]), is_kept)
    prices = condition_prices(sample, conditions, is_kept)
    priced_rows = PricedRows(sample, select_conditions(conditions, is_kept), prices)
    return Candidates(antecedents, priced_rows, sample, notes + sample_notes)


def _may_be_names(rows: EncodedRows, conditions: ConditionTable) -> NDArray[np.bool_]:
    """Tell for each condition whether it tests for a value that may be a person's name."""
    are_names = np.zeros(len(conditions.features), bool)
    max_values = min(MANY_VALUES, max(MIN_NAME_ROWS, rows.size // FEW_ROWS_PER_VALUE))
    for feature, counts in enumerate(rows.code_counts):
        is_nominal = not rows.schema.features[feature].is_numeric
        if is_nominal and np.count_nonzero(counts) > max_values:
            is_value = (conditions.features == feature) & (conditions.lows != MISSING_CODE)
            are_names[is_value] = counts[conditions.lows[is_value]] < MIN_NAME_ROWS
    return are_names


def _ranked_by_estimate(rows: EncodedRows, ruleitems: Ruleitems) -> Ruleitems:
    """Return ruleitems best first, by how far their m-estimates go from the base rate towards 1."""
    prior_rows = max(1.0, PRIOR_SHARE * rows.size / np.count_nonzero(rows.class_counts))
    base_rates = (rows.class_counts / (rows.size + 1))[ruleitems.labels]
    excess = ruleitems.support_counts - base_rates * ruleitems.match_counts
    scores = excess / (ruleitems.match_counts + prior_rows) / (1 - base_rates)
    return ruleitems.take(np.argsort(-scores, kind="stable"))


def _are_of_best_features(conditions: ConditionTable, ranked: Ints) -> NDArray[np.bool_]:
    """Select at most MAX_CONDITIONS, by whole features, in the order that antecedents use them."""
    in_order = np.append(conditions.features[ranked[ranked != NO_CONDITION]], conditions.features)
    _, first_uses = np.unique(in_order, return_index=True)
    features = in_order[np.sort(first_uses)]
    fits = np.bincount(conditions.features)[features].cumsum() <= MAX_CONDITIONS
    return np.isin(conditions.features, features[fits])


def _renumbered(antecedents: Ints, is_kept: NDArray[np.bool_]) -> Ints:
    """Return the distinct antecedents that have only kept conditions, with those numbered anew."""
    # NO_CONDITION is -1, so it finds the last entry.
    is_whole = np.append(is_kept, True)[antecedents].all(axis=1)
    new_ids = np.append(np.cumsum(is_kept) - 1, NO_CONDITION).astype(np.int32)
    return np.unique(new_ids[antecedents[is_whole]], axis=0)
