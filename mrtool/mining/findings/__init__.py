"""Findings: associations that chance does not explain, each said once. They need no support.

    scope -> pairs -> ties ------------------> leads -> families -> results
                        \\-> longer (triples) -/

1. `scope` picks the items, fits the model of `chance`, and sets the `standard` of evidence.
2. `pairs` counts every pair, in the projections that the hybrid miner uses. It keeps the *ties*,
   which are the pairs that meet the standard. A tie's strength is its *excess*: its count, less
   the count that chance would give.
3. `longer` finds the rules of three items or more that beat all of their parts. Its candidates
   come from the ties, and from `triples`, which screens all triples of the commonest items.
4. Each tie and each longer rule is a *lead*. `families` goes through the leads, most surprising
   first. It grows a family of items around each one, and skips those that say the same again.
   `redundancy` knows what a table's columns or a taxonomy make the same.
5. `results` makes the batch, and `pipeline` runs all of that for the `Miner`.

`negative` uses steps 1 and 2 to find the pairs that avoid each other.

A batch of findings is a batch of rules (see `mining.measures`) with five more columns. `expected`
and `surprise` are floats, `group` lists name indexes, `evidence` is text, and `rules` lists structs
that have the columns of a rule. A batch of negative pairs is one of itemsets with the first two.
"""
