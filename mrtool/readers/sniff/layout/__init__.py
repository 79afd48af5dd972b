"""Choosing the layout of an input with columns, and the columns that hold its ids and items.

`choose` tries the layouts in turn on a `sample.ColumnSample`. Each has a module: `baskets`,
`tables` and `order_lines`, which has its columns from `basket_ids` and `items`. In doubt they stop
and ask the user. `other_roles` then finds the quantity, the time and the rest. In the examples of
this package, `/` ends a line.
"""
