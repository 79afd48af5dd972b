"""Prepared input: baskets of item ids, and the tables that they may have been made from.

The readers produce these, and the miners and classifiers consume them. Start with `transactions`
for baskets and `table` for tables. `save` and `store` write and open the folder of `mrtool init`.
"""
