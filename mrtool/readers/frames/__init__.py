"""Reading data frames, as Arrow batches that `formats.staged` then writes to scratch.

`pandas` converts what Arrow cannot convert by itself. `spark` has the executors stage their own
partitions. Any other frame offers an Arrow stream, which `in_memory` takes as it is.
"""
