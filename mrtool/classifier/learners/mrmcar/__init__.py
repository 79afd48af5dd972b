"""MRMCAR, the associative classifier of the thesis's chapter 5. Like CBA, it works in three steps.

1. Discovery finds the frequent ruleitems, level by level. `discovery` is the thesis's complete
   search, and `guided` is the bounded one that is used when a threshold is left out.
2. `ruleitems` ranks them, by default by confidence, then support, and then the shorter first.
3. `prune` keeps those that cover a training row, which is database coverage pruning. If they are
   still too many, `shorten` drops the least useful.

When a threshold is left out, `likelihood` takes the place of steps 2 and 3, unless the rules are
to vote. Its docstring leads to the other modules.

`learner` joins these up, and chooses the thresholds that were left out. `search` is what the two
kinds of discovery share, and `trace` shows the complete one in the thesis's notation.
"""
