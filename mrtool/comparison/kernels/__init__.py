"""The compiled loops of comparisons."""
