"""The depth-first search in plain Python: the specification of `mrtool.mining.kernels.search`.

The kernels must give the same itemsets in the same order. An *extension* is an item with its
tid-list, which is the set of the baskets that hold both that item and the current itemset.

>>> roots = find_roots(["abc", "ac", "ab"], min_count=1)
>>> ["".join(itemset) for itemset, count in all_itemsets(roots, min_count=1)]
['a', 'b', 'ab', 'c', 'ac', 'bc', 'abc']
>>> [("".join(itemset), count) for itemset, count in closed_itemsets(roots, min_count=1)]
[('a', 3), ('ab', 2), ('ac', 2), ('abc', 1)]
"""


def find_roots(baskets, min_count):
    """Return the extensions of the empty itemset: the frequent items, commonest first."""
    tid_lists = {}
    for tid, basket in enumerate(baskets):
        for item in basket:
            tid_lists.setdefault(item, set()).add(tid)
    roots = [(item, tids) for item, tids in sorted(tid_lists.items()) if len(tids) >= min_count]
    return commonest_first(roots)


def commonest_first(extensions):
    return sorted(extensions, key=lambda extension: -len(extension[1]))


def intersect(extensions, tids, min_count):
    """Narrow extensions to some baskets. Return the perfect items, and the other frequent ones."""
    perfect, frequent = [], []
    for item, item_tids in extensions:
        common = item_tids & tids
        if len(common) == len(tids):
            perfect.append(item)
        elif len(common) >= min_count:
            frequent.append((item, common))
    return perfect, frequent


def subsets(items):
    """Yield the subsets of p, q and r in the order: none, p, pq, pqr, pr, q, qr, r."""
    yield []
    for position, item in enumerate(items):
        for rest in subsets(items[position + 1 :]):
            yield [item, *rest]


def all_itemsets(candidates, min_count, itemset=(), perfect=(), use_perfect=True):
    """Yield every frequent itemset with its count, by Eclat with perfect extensions."""
    for position, (item, tids) in enumerate(candidates):
        new_perfect, child_candidates = intersect(candidates[:position], tids, min_count)
        child = [*itemset, item]
        child_perfect = [*perfect, *new_perfect] if use_perfect else []
        for subset in subsets(child_perfect):
            yield sorted(child + subset), len(tids)
        yield from all_itemsets(child_candidates, min_count, child, child_perfect, use_perfect)


def possible_generators(roots, min_count):
    """Yield the itemsets that use no perfect extension, among which is every generator."""
    return all_itemsets(roots, min_count, use_perfect=False)


def closures(candidates, min_count, closure=(), barred=()):
    """Yield every closed itemset, with its count and the extensions that are frequent with it."""
    for position, (item, tids) in enumerate(candidates):
        later = [*candidates[position + 1 :], *barred]
        perfect_barred, child_barred = intersect(later, tids, min_count)
        if perfect_barred:
            continue  # LCM's test: the closure has an item of a later branch, and is found there
        perfect, child_candidates = intersect(candidates[:position], tids, min_count)
        child = [*closure, item, *perfect]
        yield sorted(child), len(tids), child_candidates + child_barred
        yield from closures(commonest_first(child_candidates), min_count, child, child_barred)


def closed_itemsets(roots, min_count):
    """Yield the frequent itemsets that have no superset of equal count."""
    for itemset, count, _ in closures(roots, min_count):
        yield itemset, count


def maximal_itemsets(roots, min_count):
    """Yield the frequent itemsets that have no frequent superset."""
    for itemset, count, extensions in closures(roots, min_count):
        if not extensions:
            yield itemset, count
