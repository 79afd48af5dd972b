"""What a cell means, whatever format it came from. Everything here works on whole arrays.

- `names` gives any value the name that it has as an item or an id.
- `missing` knows the words for a missing cell.
- `kinds` tells numbers, flags and dates from other text, and `convert` gives their values.
- `dates` and `lists` parse the usual spellings of those.
"""
