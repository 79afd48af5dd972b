"""Parsing text in parallel, once sniffing has said what it holds.

`chunks` feeds a span of a file to a parser, and words its faults. Two parsers stand on it here:

- `baskets` reads plain baskets, in which every cell is an item.
- `delimited` reads text with columns as a source of rows, whose batches `columns` lays out.

Both work on bytes in the file's own encoding. Only the distinct cells go through `decoding`.
"""
