"""From raw input to a prepared dataset in line space, and synthetic input."""
