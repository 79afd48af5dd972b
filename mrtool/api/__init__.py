"""The commands as Python functions, in one module for each command."""
