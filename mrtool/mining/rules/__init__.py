"""Rule generation: from frequent itemsets to the rules that meet the minimum confidence.

`generate` does it in one pass, if the counts of all itemsets fit in the hash table of
`count_table`. `jobs` does it through the shuffle. Both give the same rules in the same order.
"""
