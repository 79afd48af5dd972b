"""The rules to compare: those of a file, or every item and the pairs that matter.

They are chosen from all baskets together. Where the segments do not differ, that says nothing of
which segment a basket is in, so the choice cannot favour a chance difference.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.comparison.events import RuleItemsMissing
from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, to_lists
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.mining.findings.counting import NO_ITEM, distinct_rows
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.ties import find_ties
from mrtool.mining.query.input import MiningInput
from mrtool.mining.recode import RankJob, Recoder
from mrtool.mining.saved.load import SavedResults
from mrtool.options.query import QueryOptions
from mrtool.readers.naming.shown import find_codes

MIN_COUNT = 5
"""An item in fewer baskets is not tested."""
_COMMON_ITEMS = 150
"""Every pair of so many of the commonest items is tested, whether or not they go together."""
_MAX_TESTED_TIES = 10_000
_MAX_TIES = 64_000


class CandidateRules(NamedTuple):
    """Each side is a matrix with a row of item ids for each rule, filled up with `NO_ITEM`."""

    antecedents: Ints
    consequents: Ints

    @classmethod
    def of_items(cls, items: NDArray[Any]) -> "CandidateRules":
        """Return the rules whose confidences are the shares of some items."""
        return cls(np.full((len(items), 1), NO_ITEM, np.int32), items.astype(np.int32)[:, None])

    @classmethod
    def concatenate(cls, pieces: Iterable["CandidateRules"]) -> "CandidateRules":
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    @property
    def size(self) -> int:
        return len(self.consequents)

    @property
    def has_antecedent(self) -> NDArray[np.bool_]:
        is_filled: NDArray[np.bool_] = self.antecedents[:, 0] != NO_ITEM
        return is_filled

    def select(self, selection: NDArray[Any] | slice) -> "CandidateRules":
        return CandidateRules(self.antecedents[selection], self.consequents[selection])

    def itemsets(self) -> tuple[Ints, Ints, Ints]:
        """Return all items of each rule, its antecedent and its consequent, in one width."""
        no_antecedents, no_consequents = (np.full_like(side, NO_ITEM) for side in self)
        return (
            np.hstack([self.antecedents, self.consequents]),
            np.hstack([self.antecedents, no_consequents]),
            np.hstack([no_antecedents, self.consequents]),
        )


def worth_testing(dataset: Dataset) -> NDArray[np.bool_]:
    """Return whether each item may be a consequent.

    Of a table's column with two values, such as yes and no, the rarer stands for both.
    """
    is_tested: NDArray[np.bool_] = dataset.counts >= MIN_COUNT
    if dataset.plan.layout == "table":
        columns = defaultdict(list)
        for item, name in enumerate(dataset.names):
            columns[name.partition(b"=")[0]].append(item)
        for items in columns.values():
            if len(items) == 2 and dataset.counts[items].sum() == dataset.baskets:
                is_tested[items[dataset.counts[items].argsort(kind="stable")[1]]] = False
    return is_tested


def find_tied_pairs(dataset: Dataset, runner: Runner) -> Ints:
    """Return the pairs of items that go together, as findings judge that, strongest first."""
    query = QueryOptions.from_options(target="findings", max_length=2)
    mining_input = MiningInput.from_dataset(dataset, query, runner, ignore_case=False)
    scope = Scope.from_query(query, mining_input, runner)
    if len(scope.items) < 2:
        return np.empty((0, 2), np.int32)
    recoder = Recoder.for_counting(scope.items, runner)
    ranked = runner.run(RankJob(recoder), scope.dataset.parts)
    ties = find_ties(scope, recoder, ranked, _MAX_TIES, runner)
    pairs: Ints = scope.items.ids[np.column_stack([ties.rarer, ties.commoner])].astype(np.int32)
    return pairs


def pair_rules(counts: Longs, tied_pairs: Ints) -> CandidateRules:
    """Return both rules of the strongest ties, and of each pair of common items."""
    common = np.argsort(-counts, kind="stable")[:_COMMON_ITEMS].astype(np.int32)
    common = common[counts[common] >= MIN_COUNT]
    common_pairs = common[np.column_stack(np.triu_indices(len(common), 1))]
    pairs, _ = distinct_rows(np.sort(np.vstack([tied_pairs[:_MAX_TESTED_TIES], common_pairs])))
    return CandidateRules(pairs.reshape(-1, 1), pairs[:, ::-1].reshape(-1, 1))


def saved_rules(
    saved: SavedResults, names: Names, runner: Runner
) -> tuple[CandidateRules, dict[int, str]]:
    """Return the rules of a file, and the names of the ids that its unknown items were given."""
    ids = find_codes(Names.from_iterable(map(str.encode, saved.names)), names).astype(np.int32)
    unknown = np.flatnonzero(ids < 0)
    if len(unknown) == len(ids):
        problem = "no item that is in the baskets" if len(saved) else "no rules"
        raise InputError(f"{saved.source} has {problem}; give rules that were mined from such data")
    ids[unknown] = len(names) + 1 + np.arange(len(unknown))  # after the item for large baskets
    unknown_names = {int(ids[position]): saved.names[position] for position in unknown}
    if unknown_names:
        runner.emit(RuleItemsMissing(list(unknown_names.values())))
    sides = (_as_matrix(saved.sides[side], ids) for side in ("antecedent", "consequent"))
    return CandidateRules(*sides), unknown_names


def _as_matrix(lists: Array, ids: Ints) -> Ints:
    offsets, positions = to_lists(lists)
    lengths = np.diff(offsets)
    matrix = np.full((len(lengths), max(1, lengths.max())), NO_ITEM, np.int32)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = ids[positions[: offsets[-1]]]
    return matrix
