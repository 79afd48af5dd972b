"""Parsing delimited text in parallel, once sniffing has said what it holds.

`splits` cuts the text for map tasks and reports its first fault. Three readers stand on it:

- `baskets` reads plain baskets, in which every cell is an item.
- `item_rows` reads order lines, and baskets under a header. `lists` splits cells into items.
- `type_inference` and then `table_columns` read a table in two passes, with `cell_types`.

The last two readers parse with `rows`, to which `row_format` gives the role of each column.
"""
