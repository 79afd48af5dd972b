"""A seeded mutation fuzzer for mrtool's own parsers: `python -m tests.fuzzing --cases N`.

Every input must give a result, or an error of one line that blames the input.
"""
