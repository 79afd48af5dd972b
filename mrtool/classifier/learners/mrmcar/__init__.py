"""MRMCAR: discovering ruleitems, ranking them, and pruning them by coverage."""
