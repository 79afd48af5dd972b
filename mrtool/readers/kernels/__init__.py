"""The compiled loops of the readers.

- `cells` reads one cell of delimited text. `baskets` and `rows` build their parsers on it.
- `quotes` scans text with backslash escapes, for `arff` and `lists`.
- `shapes` speeds up type inference, and `dates` parses dates.
- `ids` checks the order of ids, and `bundles` reorders and joins order lines.
"""
