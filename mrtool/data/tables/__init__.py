"""Attribute tables: reading them with their numbers uncut, and turning them into items."""
