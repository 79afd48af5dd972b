"""How many records and bytes go where. These are pure functions, and know nothing of time."""
