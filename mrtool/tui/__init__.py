"""The terminal UI. It knows a run only by its events, and results only by their file.

`state` has what the screens show, and `screens` draws it. `app` joins the two, for `--tui` (which
`watch` starts) and for `view`. `state` imports nothing of Textual. Nor do `terminal` and `watch`,
which are all that a watched run loads.
"""
