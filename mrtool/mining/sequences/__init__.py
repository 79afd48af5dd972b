"""What customers buy next: rules from one basket of a customer to the following one.

1. `histories` sorts each customer's baskets by time, and joins each to the next as one *pair*.
2. `input` makes a dataset of the pairs. Each item has two ids there, one for the first basket and
   one for the second, so "tea, then jam" is an ordinary itemset. Item constraints keep each id on
   its own side of a rule, and the usual miners then give the exact rules.
3. With no thresholds, `findings` screens all rules of one item and then another, `comparisons`
   tests them against chance, and `families` says each discovery once.
4. `repeats` gives the rules "tea, then tea", which the others leave out.
5. `names` gives the two ids of an item one name index again, for the writers.
"""
