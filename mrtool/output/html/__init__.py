"""Reports: single HTML files that work offline.

The module for each command describes its `Page`, with tables and Plotly figures as plain data.
`render` joins that with the files in `assets`, whose scripts know nothing of any command.
They search, filter and export the tables, and draw the network, which follows its table.
"""
