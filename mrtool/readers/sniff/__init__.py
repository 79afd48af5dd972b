"""Sniffing: working out from a sample of each file what its rows and columns mean.

`sniffer.sniff_text` takes the first two steps, and `columns.plan_columns` the third:

1. `single_file` finds each file's delimiter, title and header, with `dialect` and `headers`.
2. If no file has a header, `headerless` decides whether the files are plain baskets.
3. Otherwise `columns` matches the files' columns by name, and `layout` gives each its role.

`words` knows the usual names of columns, and `grid` has the tests on cells that all steps share.
The rules are heuristics, so none guesses between two likely readings. It raises an
`AmbiguousInputError` instead, with the options that choose each reading.
"""
