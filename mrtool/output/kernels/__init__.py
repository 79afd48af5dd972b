"""The compiled loops of writing text."""
