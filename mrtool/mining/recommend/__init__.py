"""Suggestions: learning weighted rules from past baskets, and applying rules to new ones.

The model is that of EASE (Steck, 2019). An item's score for a basket is a base rate, plus a weight
for each item in the basket, and the weights come from a ridge regression of the item on the others.
EASE inverts one matrix of all items by all items. Here each item is regressed on a few dozen
neighbours, so time and memory grow with the number of items, and not with its square.

    margins -> neighbours -> regress -> merge

1. `margins` weighs the baskets, and totals each item's weight.
2. `regression` tallies each item's projection twice. The first pass lists its strongest ties. The
   second solves its regression, with the ties among its neighbours taken from those lists.
3. `merge` joins what two items' regressions say of each other, and works out the base rates.
4. `pipeline` runs those for `mine --target recommendations`.

A batch of the results is a batch of rules (see `mining.measures`) with one more column, `weight`.
An item's base rate is the weight of its rule with an empty antecedent.

`recommender` applies any rules to baskets, with the help of `rule_index`. `history` learns rules
for it from orders, and `backtest` measures how often it finds a hidden item.
"""
