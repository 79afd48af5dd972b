"""Reports: single HTML files that work offline.

A command's module describes its `Page`, with tables and Plotly figures as plain data. `rendering`
joins that with the files in `assets`, whose scripts know nothing of any command.
"""
