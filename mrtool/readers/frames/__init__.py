"""Reading data frames, as Arrow batches that `formats.arrow` then writes to scratch as text.

`batches` takes any frame in the driver's memory, with `pandas` for what Arrow cannot convert by
itself. `spark` has the executors write their own partitions.
"""
