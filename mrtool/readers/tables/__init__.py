"""Reading rows as a table, or as one-hot baskets, in two passes.

`survey` counts what the cells of each column can be read as, and `types` infers the columns' types
from those counts. `columns` then reads the values. All three get their cells from `groups`.
"""
