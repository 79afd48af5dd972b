"""Writers turn what a command found into the bytes of a file.

Results, suggestions and predictions may be many, so their writers work in two steps. `encode` runs
in the workers, on a batch at a time. `chunks` takes the encoded batches in order, and yields the
bytes of the whole file. For text, all three build on `text.LineWriter`, and each format is defined
once, in `text_formats`.

Estimates, evaluations, models and simulations are small, so a function returns the text of each.
Any of them can also be a `workbook`.
"""
