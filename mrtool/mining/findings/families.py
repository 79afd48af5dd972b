"""Grouping leads into findings, so that each discovery is said once.

The leads are taken most surprising first. One that says something new starts a family, which then
grows: an item joins if it is tied to most of the members about as strongly as the lead's two sides
are. Five herb markers that sell as a set thus make one finding, and not 180 rules.

A lead says nothing new in these cases:

- All of its items are in earlier families, or one of them is in two.
- One earlier family has two of its items, or items that are related to them.
- It is an *echo*: all of its items belong with one earlier family, by ties about as strong as its
  own. An item belongs if it is tied to most of the members, or to the same items as some member is,
  as any syrup goes with any coffee. An echo's new items join that family, unless it is slight.
- In a table, its columns have already had all of their findings.

The items that the query asks about are in every finding, so they are exempt.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from mrtool.mining.findings.counting import NO_ITEM
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.redundancy import NO_COLUMN, Redundancy
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.standard import COMPARABLE_STRENGTH
from mrtool.mining.findings.ties import TieGraph

MAX_FAMILIES_PER_ITEM = 2
MAX_MEMBERS = 50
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


class FamilyFinder:
    """Makes the families of one list of leads."""

    def __init__(self, scope: Scope, graph: TieGraph, redundancy: Redundancy) -> None:
        self._graph = graph
        self._redundancy = redundancy
        self._columns: list[int] = redundancy.columns.tolist()
        self._required = set(np.flatnonzero(scope.is_required).tolist())
        self._families: list[Family] = []
        self._homes: dict[int, list[int]] = defaultdict(list)
        """The families of which each item is a member."""
        self._covers: dict[int, set[int]] = defaultdict(set)
        """The families that have each item, or one that is related to it."""
        self._column_facts: Counter[tuple[int, int]] = Counter()
        self._restated: list[set[int]] = []
        # These two repeat `_homes`, to skip whole blocks of leads. The last place is `NO_ITEM`'s.
        self._is_new = np.append(np.ones(len(scope.items), np.bool_), False)
        self._is_spent = np.zeros(len(scope.items) + 1, np.bool_)

    def families(self, leads: Leads) -> Iterator[Family]:
        """Yield the families in the order of their leads, which must be best first.

        A family that has been yielded may still gain members.
        """
        is_restatement = self._redundancy.is_restatement(
            leads.antecedent[:, 0], leads.consequent[:, 0]
        )
        items = leads.items
        for start in range(0, len(items), _LEADS_PER_BLOCK):
            block = slice(start, start + _LEADS_PER_BLOCK)
            is_open = self._is_new[items[block]].any(axis=1)
            is_open &= ~self._is_spent[items[block]].any(axis=1)
            positions = start + np.flatnonzero(is_open | is_restatement[block])
            for position, left, right, excess, restates in zip(
                positions.tolist(),
                leads.antecedent[positions].tolist(),
                leads.consequent[positions].tolist(),
                (leads.counts[positions] - leads.expected[positions]).tolist(),
                is_restatement[positions].tolist(),
                strict=True,
            ):
                if restates:
                    yield from self._restatement(position, left[0], right[0])
                    continue
                left = [item for item in left if item != NO_ITEM]
                right = [item for item in right if item != NO_ITEM]
                if self._is_new_lead(left, right) and not self._absorb(position, left, right):
                    yield from self._start_or_join(position, left + right, excess)

    def _absorb(self, position: int, left: list[int], right: list[int]) -> bool:
        """Return whether a family has two of a lead's conditions. If it has all, the rest joins."""
        free = [item for item in left if item not in self._required]
        if not any(self._covers[one] & self._covers[other] for one, other in combinations(free, 2)):
            return False
        for number in sorted(set.intersection(*(set(self._homes.get(item, ())) for item in left))):
            family = self._families[number]
            if all(self._is_new[item] and self._fits(item, family.members) for item in right):
                family.longer_leads.append(position)
                for item in right:
                    self._enrol(item, number)
        return True

    def _start_or_join(self, position: int, items: list[int], excess: float) -> Iterator[Family]:
        """Yield a new family for a lead, unless it is an echo, whose items join the earlier one."""
        min_excess = COMPARABLE_STRENGTH * excess
        number = self._echoed_family(items, min_excess)
        if number is not None:
            family = self._families[number]
            if excess < _MIN_ECHO_STRENGTH * family.excess:
                return
            for item in items:
                is_new = self._is_new[item] and item not in family.members
                if is_new and self._may_join(item, family.members):
                    self._enrol(item, number)
            return
        family = Family(position, [], excess)
        self._families.append(family)
        for item in self._grow(items, min_excess):
            self._enrol(item, len(self._families) - 1)
        yield family

    def _is_new_lead(self, left: list[int], right: list[int]) -> bool:
        free = [item for item in left + right if item not in self._required]
        uses = [len(self._homes.get(item, ())) for item in free]
        if free and (min(uses) > 0 or max(uses) >= MAX_FAMILIES_PER_ITEM):
            return False
        across = list(product(left, right))
        for one, other in across:
            # A longer rule may add to an item that is asked about, and that has been answered.
            is_exempt = len(across) > 1 and {one, other} <= self._required
            if not is_exempt and self._covers[one] & self._covers[other]:
                return False
        if not free and set.intersection(*(self._covers[item] for item in left + right)):
            return False
        return all(self._has_facts_left(one, other) for one, other in across)

    def _has_facts_left(self, one: int, other: int) -> bool:
        columns = (self._columns[one], self._columns[other])
        if NO_COLUMN in columns or one in self._required or other in self._required:
            return True
        return self._column_facts[columns] < self._redundancy.facts_between(*columns)

    def _echoed_family(self, items: list[int], min_excess: float) -> int | None:
        """Return the first family with which all of a lead's items belong, if there is one."""
        free = [item for item in items if item not in self._required]
        partners = {item: set(self._graph.partners(item, min_excess)) for item in free}
        touched = [
            self._covers[item].union(*(self._homes.get(one, ()) for one in partners[item]))
            for item in free
        ]
        for number in sorted(set.intersection(*touched)) if free else ():
            if all(self._belongs(item, partners[item], number, min_excess) for item in free):
                return number
        return None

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

    def _grow(self, members: list[int], min_excess: float) -> list[int]:
        """Add items, first those that are tied to the most members, and then the most strongly."""
        votes: Counter[int] = Counter()
        for member in members:
            votes.update(self._graph.partners(member, min_excess))
        tried = set(members)
        while (joiner := self._next_member(members, votes, tried)) is not None:
            members.append(joiner)
            votes.update(self._graph.partners(joiner, min_excess))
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
        """Weak ties alone are not enough to make a member."""
        if not self._fits(item, members):
            return False
        return not set(members).isdisjoint(self._graph.significant_partners(item))

    def _fits(self, item: int, members: list[int]) -> bool:
        """Two families may share only one item, apart from those that the query asks about."""
        if len(members) >= MAX_MEMBERS:
            return False
        if self._is_spent[item] or not self._redundancy.related(item).isdisjoint(members):
            return False
        column = self._columns[item]
        if column != NO_COLUMN and any(self._columns[member] == column for member in members):
            return False
        others = (member for member in members if member not in self._required)
        return not any(self._covers[item] & self._covers[member] for member in others)

    def _enrol(self, item: int, number: int) -> None:
        members = self._families[number].members
        if self._columns[item] != NO_COLUMN:
            self._use_facts(item, members)
        members.append(item)
        self._homes[item].append(number)
        for covered in (item, *self._redundancy.related(item)):
            self._covers[covered].add(number)
        if item not in self._required:
            self._is_new[item] = False
            self._is_spent[item] = len(self._homes[item]) >= MAX_FAMILIES_PER_ITEM

    def _use_facts(self, item: int, members: list[int]) -> None:
        """Count one finding between an item's column and that of each member."""
        same_columns = self._redundancy.same_columns
        others = [same for member in members for same in same_columns(self._columns[member])]
        for one, other in product(same_columns(self._columns[item]), others):
            self._column_facts.update([(one, other), (other, one)])

    def _restatement(self, position: int, left: int, right: int) -> Iterator[Family]:
        """Yield the finding that some columns restate another, unless it has been said."""
        restatements = self._redundancy.restatements
        source, target = left, right
        if self._columns[right] not in restatements.get(self._columns[left], ()):
            source, target = right, left
        if any({self._columns[left], self._columns[right]} <= said for said in self._restated):
            return
        columns = [self._columns[source], *restatements[self._columns[source]]]
        self._restated.append(set(columns))
        implied = self._redundancy.related(source) - {target}
        others = sorted(item for item in implied if self._columns[item] in columns)
        yield Family(position, [left, right, *others][:MAX_MEMBERS], restated=columns)
