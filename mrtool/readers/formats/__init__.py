"""Converting other formats to delimited text in scratch, which is then sniffed and parsed.

`convert` runs the job. Each of `arff`, `arrow`, `excel`, `json` and `spmf` has a converter, with
the contract in `converter`. `records` writes the rows that JSON, workbooks and Python give.
"""
