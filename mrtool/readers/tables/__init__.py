"""Reading rows as a table, or as one-hot baskets, in two passes.

`survey` counts what the cells of each column can be read as, and `types` infers the columns' types
from those counts, with `spellings`. `columns` then reads the values, and `items` makes baskets of
them. `sampled_types` applies the same rules to the few columns that other layouts need typed.
"""
