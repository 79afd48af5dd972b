"""Rewriting other formats as comma-separated text, so that one reader serves them all."""
