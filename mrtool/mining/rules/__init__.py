"""What is made from frequent itemsets: rules, condensed sets and further counts."""
