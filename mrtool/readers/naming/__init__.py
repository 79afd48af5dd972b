"""The names by which items are shown, where those are not what the items are counted by.

`shown` chooses among a code's descriptions, and `products` adds those of a table of products.
`case_variants` finds the names that differ only in letter case.
"""
