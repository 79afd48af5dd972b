"""The compiled loops of reading and generating baskets."""
