"""Saying each difference once.

The differences of a segment are taken strongest first. Each leads a new *family*, joins an earlier
one, or is dropped because it says the same again:

- An item joins a family that moved the same way, if it is *linked* to the leading item or to two
  members. Two items are linked if they go together on the side where they are commoner.
- An item is dropped if an earlier rule accounts for most of its change.
- A rule is dropped if one of its items has been reported. It joins the family of an earlier rule
  that has one of its items, if its other item is linked to that family, or if it is much weaker.
- The sizes of the baskets are dropped if the strongest family accounts for their change.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mrtool.comparison.candidates import MIN_COUNT, CandidateRules
from mrtool.comparison.screening import Differences
from mrtool.comparison.segments import Segments
from mrtool.comparison.tallies import RuleTallies, tally_in_slices
from mrtool.engine import Runner
from mrtool.jit import Ints, Longs
from mrtool.mining.findings.counting import NO_ITEM

MIN_SIZE_RATIO = 1.1
"""The mean sizes of baskets must differ by this much to be reported."""
_MIN_CORRELATION = 0.2
_LINKS_TO_JOIN = 2
_EXPLAINED_SHARE = 0.5
_ECHO_SHARE = 0.5
"""A change in one rule shows more faintly in others, since their baskets overlap."""

_Links = dict[int, list[int]]


@dataclass
class MovedFamily:
    """A leading difference, by its position, and all items that moved with it, its own first."""

    lead: int
    sign: int
    surprise: float
    members: list[int] = field(default_factory=list)


def find_families(
    found: Differences, rules: CandidateRules, tied_pairs: Ints, segments: Segments, runner: Runner
) -> list[MovedFamily]:
    """Return the families of some differences in items and pairs, which are strongest first."""
    links = _find_links(found, rules, tied_pairs, segments, runner)
    shares = found.shares
    excesses = shares.count - shares.baskets * (shares.baseline_count / shares.baseline_baskets)
    finders = {segment: _FamilyFinder(links[segment]) for segment in segments.tested.tolist()}
    sizes = []
    sides = (side[found.rule, 0] for side in rules)
    columns = (found.segment, found.sign, found.surprise, *sides, excesses)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for position, (segment, sign, surprise, antecedent, consequent, excess) in enumerate(rows):
        own = MovedFamily(position, sign, surprise)
        if consequent == segments.large_item.item:
            sizes.append((own, segment))
        elif antecedent == NO_ITEM:
            finders[segment].add_item(own, consequent, excess)
        else:
            finders[segment].add_rule(own, antecedent, consequent, excess)

    families = [family for finder in finders.values() for family in finder.families]
    for family, segment in sizes:
        size, baseline_size = (means[segment] for means in segments.mean_sizes)
        explained = finders[segment].excess_of_first_family() / segments.baskets[segment]
        if family.sign > 0:
            is_material = size - max(0, explained) >= MIN_SIZE_RATIO * baseline_size
        else:
            is_material = MIN_SIZE_RATIO * (size - min(0, explained)) <= baseline_size
        if is_material:
            families.append(family)
    return sorted(families, key=lambda family: family.lead)


class _FamilyFinder:
    """Makes the families of one segment. An *excess* is a count, less the baseline's equivalent."""

    def __init__(self, links: dict[int, _Links]) -> None:
        self.families: list[MovedFamily] = []
        self._links = links
        self._item_families: dict[int, MovedFamily] = {}
        self._rule_families: dict[int, list[MovedFamily]] = defaultdict(list)
        self._item_excesses: dict[int, float] = {}
        self._rule_excesses: dict[int, float] = {}

    def add_item(self, own: MovedFamily, item: int, excess: float) -> None:
        self._item_excesses[item] = excess
        if self._rule_excesses.get(item, 0) / excess >= _EXPLAINED_SHARE:
            return
        family = next(self._linked_families(item, own.sign), own)
        self._item_families[item] = family
        self._join(family, own, [item])

    def add_rule(self, own: MovedFamily, antecedent: int, consequent: int, excess: float) -> None:
        items = [antecedent, consequent]
        if any(item in self._item_families for item in items):
            return
        related = (
            family
            for item, other in (items, items[::-1])
            for family in self._rule_families[item]
            if other in family.members
            or self._is_linked(other, family, own.sign)
            or own.surprise < _ECHO_SHARE * family.surprise
        )
        family = next(related, own)
        self._rule_excesses.setdefault(consequent, excess)
        for item in set(items).difference(family.members):
            self._rule_families[item].append(family)
        self._join(family, own, items)

    def excess_of_first_family(self) -> float:
        members = self.families[0].members if self.families else []
        return sum(self._item_excesses.get(item, 0) for item in members)

    def _join(self, family: MovedFamily, own: MovedFamily, items: list[int]) -> None:
        if family is own:
            self.families.append(own)
        family.members += [item for item in items if item not in family.members]

    def _linked_families(self, item: int, sign: int) -> Iterator[MovedFamily]:
        """Yield the families of items that an item may join, by the strength of its links."""
        partners = [x for x in self._links[sign][item] if x in self._item_families]
        links = Counter(self._item_families[partner].lead for partner in partners)
        for partner in partners:
            family = self._item_families[partner]
            is_close = partner == family.members[0] or links[family.lead] >= _LINKS_TO_JOIN
            if is_close and family.sign == sign:
                yield family

    def _is_linked(self, item: int, family: MovedFamily, sign: int) -> bool:
        return family.sign == sign and not set(self._links[sign][item]).isdisjoint(family.members)


def _find_links(
    found: Differences, rules: CandidateRules, tied_pairs: Ints, segments: Segments, runner: Runner
) -> dict[int, dict[int, _Links]]:
    """Return each item's links to others that moved, by segment and direction, strongest first.

    Pairs are counted within a side. Among all baskets, any two items that one segment favours
    would seem to go together.
    """
    moves: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for side in rules:
        rows = np.column_stack([side[found.rule, 0], found.segment, found.sign])
        for item, segment, sign in rows.tolist():
            moves[item].add((segment, sign))
    tied_pairs = tied_pairs[np.isin(tied_pairs, list(moves)).all(axis=1)]
    pairs = CandidateRules(tied_pairs[:, :1], tied_pairs[:, 1:])

    links: dict[int, dict[int, _Links]] = {
        segment: {1: defaultdict(list), -1: defaultdict(list)}
        for segment in segments.tested.tolist()
    }
    for span, tallies in tally_in_slices(pairs, segments, runner):
        are_linked = {
            1: _are_correlated(tallies, tallies.by_segment, segments.baskets),
            -1: _are_correlated(
                tallies,
                segments.in_baseline(tallies.by_segment),
                segments.in_baseline(segments.baskets),
            ),
        }
        for number, (first, second) in enumerate(tied_pairs[span].tolist()):
            for segment, sign in moves[first] & moves[second]:
                if are_linked[sign][number, segment]:
                    links[segment][sign][first].append(second)
                    links[segment][sign][second].append(first)
    return links


def _are_correlated(tallies: RuleTallies, counts: Longs, baskets: Longs) -> NDArray[np.bool_]:
    """Return whether each pair is correlated in each column of `counts`, by Pearson's phi."""
    shares = counts / np.maximum(baskets, 1)
    both, first, second = (
        shares[tallies.whole],
        shares[tallies.antecedent],
        shares[tallies.consequent],
    )
    spread = np.sqrt(first * (1 - first) * second * (1 - second))
    is_strong: NDArray[np.bool_] = both - first * second >= _MIN_CORRELATION * spread
    return is_strong & np.greater_equal(counts[tallies.whole], MIN_COUNT)
