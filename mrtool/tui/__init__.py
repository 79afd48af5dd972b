"""The terminal UI. It knows a run only by its events, and results only by their file.

`model` has what the screens show, and imports nothing of Textual. Nor do `terminal` and `watching`,
which are all that a watched run loads.
"""
