"""MRApriori, from chapter 4 of the thesis: Apriori on tid-lists, as a chain of MapReduce jobs.

The thesis calls a basket a *line*, the horizontal layout (each basket's itemsets) *line space*, and
the vertical layout (each itemset's tid-list) *item space*.

`plan` alternates between the two layouts with the jobs in `jobs`. `tid_sets` has their records and
the batch set intersection, which `intersection` offers by itself. `trace` makes the tables of
`--trace`.
"""
