"""From line space to frequent itemsets and association rules."""
