"""Reading any input into a dataset of baskets, or into a table.

`prepare.prepare` and `prepare.prepare_table` are the entry points. The way is to sniff once into a
plan, and then to read Arrow batches that keep their types:

    files -> sources of rows -> a sample -> ReadPlan -> Arrow batches -> row filter -> the result

1. `inputs` lists the files, and `sources` tells their compression and format from their start.
2. `formats` opens a typed file or a database as a `rows.RowSource`, as `in_memory` and `frames` do
   with a data frame. For text, `sniff` first finds the delimiter and the header, and `text` parses.
3. `sniff.columns` gives each column its role. That is the `ReadPlan`, which `planned` follows.
   Where two readings are likely, it raises an `AmbiguousInputError` with both.
4. `scan` runs a job over the sources in parallel, and `selection` gives it the rows that count.
   `cells` says what a cell means, whatever format it came from.
5. `orders` reads items, joins the lines of each order, and checks the plan on all rows.
   `tables` reads a table, whose first pass infers the types of its text.
6. `combine` joins the pieces of all inputs, and `naming` chooses the names to show.

Plain baskets have no columns, and go from `sniff` straight to `text.baskets`. A prepared dataset
(`stored`), baskets that are Python objects (`iterables`) and a pandas frame of flags need no plan.
"""
