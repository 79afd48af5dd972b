"""Reading any input into a dataset of baskets, or into a table.

`prepare.prepare` and `prepare.prepare_table` are the entry points. A file takes this path:

1. `inputs` lists the files. `sources` reads the start of each, and so finds its compression, its
   encoding and its format.
2. `formats` converts anything that is not delimited text, such as Parquet, JSON or ARFF, to text
   in scratch. `in_memory` and `frames` do the same for data frames.
3. `sniff` works out from samples the delimiter, the header, the layout and the role of each
   column. Where two readings are likely, it raises an `AmbiguousInputError` with both.
4. `decompress` copies compressed or UTF-16 text to scratch, so that it can be cut into splits.
5. `text` parses the splits in parallel, with the loops in `kernels`. A table takes two passes,
   of which the first infers the types of its columns.
6. `item_names` decodes and cleans the distinct names.
7. `prepare` joins the pieces from all files, and has a table's numbers discretized.
   `group_orders` joins the order lines that share an id.

`reader` drives steps 2 to 6, and `notes` words what it found for the user. Three kinds of input
skip those steps: a prepared dataset (`stored`), baskets that are Python objects (`iterables`), and
a pandas frame of flags (`frames.pandas`). `append` reads new files in the way of an old dataset.
"""
