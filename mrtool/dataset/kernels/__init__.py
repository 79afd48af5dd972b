"""Compiled loops that number names, recode baskets and generate synthetic ones."""
