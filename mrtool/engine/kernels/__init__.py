"""The engine's compiled loops."""
