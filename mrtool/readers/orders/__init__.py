"""Reading rows whose cells are items: order lines, and baskets under a header.

`read` drives it, and checks the plan on all rows. Its first job is `item_rows`, which gets each
row's items from `item_cells`. `group` then brings the lines of each order together, in `bundles` if
that takes a shuffle, and `join` makes one basket of them.
"""
