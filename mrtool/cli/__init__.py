"""The command line, with one thin module for each command.

A command lists its arguments and the groups of options from `mrtool.options` that it takes, and
makes one call to the Python API. Nothing heavy is imported until that call.
"""
