"""The steps from segments to changes. The package's docstring has the map."""

from dataclasses import dataclass

import numpy as np

from mrtool.comparison.candidates import (
    CandidateRules,
    find_tied_pairs,
    pair_rules,
    saved_rules,
    worth_testing,
)
from mrtool.comparison.customers import design_effects
from mrtool.comparison.distinct import find_families
from mrtool.comparison.events import ComparisonFinished
from mrtool.comparison.kernels.counting import THE_REST
from mrtool.comparison.result import Change, SegmentSummary
from mrtool.comparison.screening import NEITHER, Differences, Screen, min_surprise, p_values
from mrtool.comparison.segments import Segments
from mrtool.comparison.tallies import tally_in_slices
from mrtool.engine import Runner
from mrtool.errors import LimitError
from mrtool.jit import Floats
from mrtool.mining.findings.counting import NO_ITEM
from mrtool.mining.saved.load import SavedResults
from mrtool.sizes import format_size

MAX_DIFFERENCES = 30_000
"""Only so many of the strongest are checked against the customers and gathered into families."""
_LEVEL_SHARES = (0.1, 0.45, 0.45)
"""How the level is shared among the tests of sizes, of items and of rules."""
_BYTES_PER_CHANGE = 2000


@dataclass(frozen=True)
class Comparer:
    """Compares segments, so that at most `level` of runs report anything where nothing differs."""

    segments: Segments
    level: float
    runner: Runner

    def seek(self) -> tuple[list[Change], ComparisonFinished]:
        """Return the distinct differences in the baskets' sizes, the items and the pairs."""
        segments, dataset = self.segments, self.segments.dataset
        tied_pairs = find_tied_pairs(dataset, self.runner)
        is_tested = worth_testing(dataset)
        pairs = pair_rules(dataset.counts, tied_pairs)
        kinds = [
            CandidateRules.of_items(np.array([segments.large_item.item])),
            CandidateRules.of_items(np.flatnonzero(is_tested)),
            pairs.select(is_tested[pairs.consequents[:, 0]]),
        ]
        rules = CandidateRules.concatenate(kinds)
        numbers = np.array([kind.size for kind in kinds])
        corrections = np.maximum(numbers, 1) * self._comparisons / np.array(_LEVEL_SHARES)
        thresholds = np.array([min_surprise(self.level / x) for x in corrections]).repeat(numbers)

        screened = self._screen(rules, thresholds)
        weighed = self._weigh(screened, rules)
        found = weighed.select(weighed.surprise >= thresholds[weighed.rule]).strongest_first()
        families = find_families(found, rules, tied_pairs, segments, self.runner)

        leads = found.select(np.array([family.lead for family in families], np.int64))
        changes = self._changes(leads, rules, corrections.repeat(numbers)[leads.rule], {})
        for change, family in zip(changes, families, strict=True):
            own = len(change.antecedent + change.consequent)
            change.family.extend(dataset.names[item] for item in family.members[own:])
        return changes, ComparisonFinished(
            tests=rules.size * self._comparisons,
            level=self.level,
            found=len(changes),
            has_given_rules=False,
            has_customers=segments.has_customers,
            from_few_customers=screened.size - found.size,
            is_capped=screened.size == MAX_DIFFERENCES,
        )

    def check(self, saved: SavedResults) -> tuple[list[Change], ComparisonFinished]:
        """Return every given rule in every tested segment, with those that have moved first."""
        segments = self.segments
        rules, unknown_names = saved_rules(saved, segments.dataset.names, self.runner)
        size_bytes = rules.size * len(segments.tested) * _BYTES_PER_CHANGE
        if size_bytes > self.runner.settings.memory_bytes:
            raise LimitError(
                f"a row for each of {rules.size:,} rules in each segment must fit in memory; give "
                f"at least --memory {format_size(size_bytes + 1)}, fewer rules or a --segment"
            )
        pieces = []
        for span, tallies in tally_in_slices(rules, segments, self.runner):
            piece = Screen(rules.select(span), tallies, segments).everything()
            pieces.append(piece._replace(rule=piece.rule + span.start))
        everything = Differences.concatenate(pieces)

        tests = rules.size * self._comparisons
        threshold = min_surprise(self.level / tests)
        is_screened = everything.surprise >= threshold
        weighed = self._weigh(everything.select(is_screened), rules)
        everything = Differences.concatenate([weighed, everything.select(~is_screened)])
        everything = everything.strongest_first()
        has_moved = everything.is_large & (everything.surprise >= threshold)
        everything = everything._replace(sign=everything.sign * has_moved)
        everything = everything.select(np.argsort(~has_moved, kind="stable"))
        changes = self._changes(everything, rules, np.full(everything.size, tests), unknown_names)
        return changes, ComparisonFinished(
            tests=tests,
            level=self.level,
            found=int(has_moved.sum()),
            has_given_rules=True,
            has_customers=segments.has_customers,
            from_few_customers=int((weighed.is_large & (weighed.surprise < threshold)).sum()),
            is_capped=False,
        )

    def summaries(self) -> dict[int, SegmentSummary]:
        """Return the tested segments by their numbers."""
        segments = self.segments
        sizes, baseline_sizes = segments.mean_sizes
        baseline_baskets = segments.in_baseline(segments.baskets)

        def baseline_name(number: int) -> str | None:
            if segments.are_mirrored:
                return segments.names[1 - number]
            return None if segments.baseline == THE_REST else segments.names[segments.baseline]

        return {
            number: SegmentSummary(
                segments.names[number],
                int(segments.baskets[number]),
                float(sizes[number]),
                baseline_name(number),
                int(baseline_baskets[number]),
                float(baseline_sizes[number]),
            )
            for number in segments.tested.tolist()
        }

    @property
    def _comparisons(self) -> int:
        return 1 if self.segments.are_mirrored else len(self.segments.tested)

    def _screen(self, rules: CandidateRules, thresholds: Floats) -> Differences:
        """Return the strongest significant differences, but for rules that an item explains."""
        pieces: list[Differences] = []
        for span, tallies in tally_in_slices(rules, self.segments, self.runner):
            found = Screen(rules.select(span), tallies, self.segments).significant(thresholds[span])
            pieces.append(
                found._replace(rule=found.rule + span.start).select(found.cause == NEITHER)
            )
            pieces = [
                Differences.concatenate(pieces).strongest_first().select(slice(MAX_DIFFERENCES))
            ]
        return pieces[0]

    def _weigh(self, found: Differences, rules: CandidateRules) -> Differences:
        effects = design_effects(found, rules, self.segments, self.runner)
        return found._replace(surprise=found.surprise / effects)

    def _changes(
        self,
        found: Differences,
        rules: CandidateRules,
        corrections: Floats,
        unknown_names: dict[int, str],
    ) -> list[Change]:
        segments = self.segments
        summaries = self.summaries()

        def names(items: list[int]) -> list[str]:
            shown = (item for item in items if item not in (NO_ITEM, segments.large_item.item))
            return [unknown_names.get(item) or segments.dataset.names[item] for item in shown]

        p = np.minimum(1, p_values(found.surprise) * corrections)
        columns = (
            *rules.select(found.rule),
            found.segment,
            found.counts,
            p,
            found.sign,
            found.cause,
        )
        changes = []
        for left, right, segment, counts, p_value, sign, cause in zip(
            *(x.tolist() for x in columns), strict=True
        ):
            summary = summaries[segment]
            antecedent, consequent = names(left), names(right)
            if not consequent:  # All baskets hold the empty set.
                counts = [summary.baskets] * 2 + [summary.baseline_baskets] * 2
            causes = ([], antecedent, consequent)[cause if sign else NEITHER]
            hits, baskets, baseline_hits, baseline_baskets = counts
            changes.append(
                Change(
                    summary,
                    antecedent,
                    consequent,
                    hits,
                    baskets,
                    baseline_hits,
                    baseline_baskets,
                    p_value,
                    sign,
                    [],
                    causes,
                )
            )
        return changes
