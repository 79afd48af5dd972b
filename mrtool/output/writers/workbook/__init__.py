"""Excel workbooks, for people who are handed results and do not have mrtool.

`book` writes any sheets, and is the only module that knows XlsxWriter. `streamed` makes the sheets
of results, suggestions and predictions, and `documents` those of the small outputs. `limits`
refuses what does not fit.
"""
