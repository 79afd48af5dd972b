"""Apriori (Agrawal and Srikant, 1994), run in parallel by count distribution.

`plan` runs one job for each level. `candidates` generates a level's candidates in slices that fit
in a task, and `trie` counts them in the rows.
"""
