"""The shuffle, an external merge sort that carries map output to the reducers, as in Hadoop.

A map task buffers its output, and whenever the buffer is full it writes a *spill*: a file with one
sorted *run* for each reducer (`spill`). A reduce task merges its runs from all spills (`merge`),
and cuts the merged records into groups (`reduce_input`).

Buffers are measured by counting Arrow's bytes, and never by asking the system. So the same input
and settings spill at the same records in every run.
"""
