"""Choosing the layout, and the columns that hold ids and items. In doubt, it stops and asks."""
