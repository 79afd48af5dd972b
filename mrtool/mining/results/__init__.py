"""Measuring, selecting and ordering results."""
