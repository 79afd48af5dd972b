"""Grouping leads into findings, so that each discovery is said once.

The leads are taken most surprising first. One that says something new starts a family, which then
grows: an item joins if it is tied to most of the members about as strongly as the lead's two sides
are. Five herb markers that sell as a set thus make one finding, and not 180 rules.

A lead starts no family in these cases:

- All of its items are in earlier families, or one family has two of them. Related items count too.
- It is an *echo*: all of its items belong with one earlier family, by ties about as strong as its
  own. An item belongs if it is tied to most of the members, or to the same items as some member is,
  as any syrup goes with any coffee. An echo's new items join that family, unless it is slight.
- It has a *hub*, an item that is in two families already, as milk soon is. Only a strong lead may
  then start a third. If it is just one more item that goes with the hub, it joins such a family.
- In a table, its columns have already had all of their findings.

An item that the query asks about is in every finding, so these cases overlook it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from mrtool.mining.findings.column_facts import ColumnFacts
from mrtool.mining.findings.counting import NO_ITEM
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.redundancy import Redundancy
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.standard import COMPARABLE_STRENGTH, STRONG_RATIO
from mrtool.mining.findings.ties import TieGraph

MAX_MEMBERS = 50
_FAMILIES_OF_A_HUB = 2
_MIN_ECHO_STRENGTH = 0.25
"""An echo is slight if its excess is under this share of that of its family's lead."""
_MIN_SHARED_PARTNERS = 2
"""An item can replace another if they have this many partners in common, and that is most."""
_MAX_PARTNERS_TO_COMPARE = 16  # An item with more goes with too much to replace anything.
_LEADS_PER_BLOCK = 1024


@dataclass
class Family:
    """One finding: the position of its lead, and its items, of which the lead's are first."""

    lead: int
    members: list[int]
    excess: float = 0.0
    """The lead's count, less what was expected."""
    longer_leads: list[int] = field(default_factory=list)
    """The positions of the leads that have added an item to several members."""
    restated: list[int] = field(default_factory=list)
    """If the finding is that some columns restate another, this has that one and then them."""


class _Lead(NamedTuple):
    position: int
    left: list[int]
    right: list[int]
    excess: float
    confidence: float
    is_strong: bool
    is_restatement: bool

    @property
    def items(self) -> list[int]:
        return self.left + self.right

    @property
    def min_excess(self) -> float:
        """Return the excess of a tie that is about as strong as this lead."""
        return COMPARABLE_STRENGTH * self.excess


class FamilyFinder:
    """Makes the families of one list of leads."""

    def __init__(self, scope: Scope, graph: TieGraph, redundancy: Redundancy) -> None:
        self._graph = graph
        self._redundancy = redundancy
        self._required = set(np.flatnonzero(scope.is_required).tolist())
        self._facts = ColumnFacts(redundancy)
        self._families: list[Family] = []
        self._homes: dict[int, list[int]] = defaultdict(list)
        """The families of which each item is a member."""
        self._covers: dict[int, set[int]] = defaultdict(set)
        """The families that have each item, or one that is related to it."""
        self._last_pair_with: dict[int, int] = {}
        """For an item, the last family that began as only a pair with it on the right."""
        # These two are arrays, to skip whole blocks of leads. The last place is `NO_ITEM`'s.
        self._is_new = np.append(np.ones(len(scope.items), np.bool_), False)
        self._is_hub = np.zeros(len(scope.items) + 1, np.bool_)

    def families(self, leads: Leads) -> Iterator[Family]:
        """Yield the families in the order of their leads, which must be best first.

        A family that has been yielded may still gain members.
        """
        for lead in self._open_leads(leads):
            if lead.is_restatement:
                if columns := self._facts.restatement(*lead.items):
                    yield Family(lead.position, lead.items, restated=columns)
            elif self._is_new_lead(lead) and not self._absorb(lead) and not self._echo(lead):
                members = self._grow(lead)
                if not self._join_hub(lead, members):
                    yield self._start(lead, members)

    def _open_leads(self, leads: Leads) -> Iterator[_Lead]:
        """Yield the leads, less most of those that the families so far have made old."""
        is_restatement = self._redundancy.is_restatement(
            leads.antecedent[:, 0], leads.consequent[:, 0]
        )
        is_strong = leads.counts >= STRONG_RATIO * leads.expected
        excesses = leads.counts - leads.expected
        confidences = leads.counts / leads.antecedent_counts
        columns = (
            leads.antecedent,
            leads.consequent,
            excesses,
            confidences,
            is_strong,
            is_restatement,
        )
        items = leads.items
        for start in range(0, len(items), _LEADS_PER_BLOCK):
            block = slice(start, start + _LEADS_PER_BLOCK)
            is_open = self._is_new[items[block]].any(axis=1) | is_restatement[block]
            positions = start + np.flatnonzero(is_open)
            rows = zip(
                positions.tolist(), *(one[positions].tolist() for one in columns), strict=True
            )
            for position, left, right, *figures in rows:
                sides = ([item for item in side if item != NO_ITEM] for side in (left, right))
                yield _Lead._make([position, *sides, *figures])

    def _free(self, items: list[int]) -> list[int]:
        """Return the items without those that the query asks about, once they have an answer."""
        return [item for item in items if item not in self._required or item not in self._homes]

    def _is_new_lead(self, lead: _Lead) -> bool:
        free = self._free(lead.items)
        if free and not any(self._is_new[item] for item in free):
            return False
        if not free and set.intersection(*(self._covers[item] for item in lead.items)):
            return False
        across = [pair for pair in product(lead.left, lead.right) if self._free(list(pair))]
        if any(self._covers[one] & self._covers[other] for one, other in across):
            return False
        return all(
            self._facts.has_any_left(*pair) for pair in across if self._required.isdisjoint(pair)
        )

    def _absorb(self, lead: _Lead) -> bool:
        """Return whether a family has two of a lead's conditions. If it has all, the rest joins."""
        pairs = combinations(self._free(lead.left), 2)
        if not any(self._covers[one] & self._covers[other] for one, other in pairs):
            return False
        homes = (set(self._homes.get(item, ())) for item in lead.left)
        for number in sorted(set.intersection(*homes)):
            family = self._families[number]
            if all(self._is_new[item] and self._fits(item, family.members) for item in lead.right):
                family.longer_leads.append(lead.position)
                for item in lead.right:
                    self._enrol(item, number)
                break
        return True

    def _echo(self, lead: _Lead) -> bool:
        """Return whether a lead is an echo, and if so let its new items join their family."""
        free = self._free(lead.items)
        partners = {item: set(self._graph.partners(item, lead.min_excess)) for item in free}
        touched = [
            self._covers[item].union(*(self._homes.get(one, ()) for one in partners[item]))
            for item in free
        ]
        for number in sorted(set.intersection(*touched)) if free else ():
            if all(self._belongs(item, partners[item], number, lead.min_excess) for item in free):
                self._add_to(number, lead)
                return True
        return False

    def _belongs(self, item: int, partners: set[int], number: int, min_excess: float) -> bool:
        """Return whether an item is in a family, is tied to most of it, or can replace a member."""
        members = self._families[number].members
        if number in self._covers[item] or 2 * len(partners.intersection(members)) > len(members):
            return True
        if not _MIN_SHARED_PARTNERS <= len(partners) <= _MAX_PARTNERS_TO_COMPARE:
            return False
        for member in members:
            if member not in partners:
                others = set(self._graph.partners(member, min_excess))
                shared = len(partners & others)
                if shared >= _MIN_SHARED_PARTNERS and 2 * shared > len(partners | others):
                    return True
        return False

    def _add_to(self, number: int, lead: _Lead) -> None:
        """Let a lead's new items join a family, unless it is slight. They are no longer new."""
        family = self._families[number]
        is_slight = lead.excess < _MIN_ECHO_STRENGTH * family.excess
        for item in self._free(lead.items):
            if self._is_new[item] and not is_slight and self._may_join(item, family.members):
                self._enrol(item, number)
            elif item not in self._required:
                self._is_new[item] = False

    def _join_hub(self, lead: _Lead, members: list[int]) -> bool:
        """Return whether a lead has a hub and gets no family of its own. It may join the hub's."""
        if not any(self._is_hub[item] for item in lead.items):
            return False
        number = self._last_pair_with.get(lead.right[0]) if len(members) == 2 else None
        if number is not None and lead.excess >= _MIN_ECHO_STRENGTH * self._families[number].excess:
            self._add_to(number, lead)
            return True
        return not lead.is_strong

    def _grow(self, lead: _Lead) -> list[int]:
        """Add items, first those that are tied to the most members, and then the most strongly."""
        members = lead.items
        votes: Counter[int] = Counter()
        for member in members:
            votes.update(self._graph.partners(member, lead.min_excess))
        tried = set(members)
        while (joiner := self._next_member(members, votes, tried)) is not None:
            members.append(joiner)
            votes.update(self._graph.partners(joiner, lead.min_excess))
        return members

    def _next_member(self, members: list[int], votes: Counter[int], tried: set[int]) -> int | None:
        """Return the best item that is tied to most of the members and may join, if any is left."""
        for item, ties in votes.most_common():
            if 2 * ties <= len(members):
                break
            if item not in tried:
                tried.add(item)
                if self._may_join(item, members):
                    return item
        return None

    def _may_join(self, item: int, members: list[int]) -> bool:
        """A member needs a significant tie to another. A hub needs a strong one to the first."""
        if not self._fits(item, members):
            return False
        if self._is_hub[item]:
            return item in self._graph.strong_partners(members[0])
        return not set(members).isdisjoint(self._graph.significant_partners(item))

    def _fits(self, item: int, members: list[int]) -> bool:
        """Two families may share only one item, apart from those that the query asks about."""
        if len(members) >= MAX_MEMBERS or not self._redundancy.related(item).isdisjoint(members):
            return False
        if self._facts.shares_column(item, members):
            return False
        others = (member for member in members if member not in self._required)
        return not any(self._covers[item] & self._covers[member] for member in others)

    def _start(self, lead: _Lead, members: list[int]) -> Family:
        number = len(self._families)
        self._families.append(Family(lead.position, [], lead.excess))
        for item in members:
            self._enrol(item, number)
        if len(members) == 2:
            self._last_pair_with[lead.right[0]] = number
        if len(lead.items) == 2:
            self._facts.note_confidence(lead.left[0], lead.right[0], lead.confidence)
        return self._families[number]

    def _enrol(self, item: int, number: int) -> None:
        members = self._families[number].members
        self._facts.use(item, members)
        members.append(item)
        self._homes[item].append(number)
        for covered in (item, *self._redundancy.related(item)):
            self._covers[covered].add(number)
        if item not in self._required:
            self._is_new[item] = False
            self._is_hub[item] = len(self._homes[item]) >= _FAMILIES_OF_A_HUB
