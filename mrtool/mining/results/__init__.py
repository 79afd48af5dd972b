"""Batches of itemsets and rules on their way out: filtering, sorting and encoding them."""
