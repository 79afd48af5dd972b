"""Choosing the layout of an input with columns, and the columns that hold its ids and items.

`choose` tries the layouts in turn on a `sample.ColumnSample`. Each has a module: `baskets`,
`tables` and `order_lines`. In doubt they stop and ask the user, with the choices in `questions`.
In the examples of this package, `/` ends a line.
"""
