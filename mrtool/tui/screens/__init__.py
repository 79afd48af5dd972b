"""The screens, which draw what is in `state`.

`run`, `evaluation` and `simulation` show a run, and share the frame in `watch`. `explorer` shows
results. `style.tcss` finds widgets by their ids, so that a class can be renamed without it.
"""
