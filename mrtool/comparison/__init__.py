"""Comparing baskets: which items and rules differ between a segment and its baseline.

    sides -> candidates -> tallies -> screening -> customers -> distinct -> result

1. `sides` reads two inputs, or divides one by a column (`labels`), into `segments`.
2. `candidates` chooses the rules to test. It never looks at the segments, so the correction for
   many tests need only count those that it chose.
3. `tallies` counts them in each segment, and in baskets of each size.
4. `screening` keeps those whose difference is more than chance and the baskets' sizes explain.
5. `customers` weakens the evidence that comes from a few customers who buy again and again.
6. `distinct` gathers what is left into families, and `pipeline` runs all of that.

Everything that is compared is a rule's confidence. An item's share is that of a rule with an empty
antecedent, and the sizes of baskets are compared by an extra item that the larger half of them get.
"""
