"""Every option of every command, each declared once as a field of a dataclass.

A field gives the option's name, how its value is checked, its default and its help. The command
line, shell completion, the man pages and the keywords of the Python functions are all made from
these fields. `declare` has the mechanism, `values` has the kinds of value, and each other module
has the options of one subject.

Nothing here imports NumPy or PyArrow, so that `--help` and completion are quick.
"""
