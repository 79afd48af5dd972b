"""The compiled loops of mining."""
