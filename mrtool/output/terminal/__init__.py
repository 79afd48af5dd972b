"""Output that is drawn to fit a terminal, and not written to a file."""
