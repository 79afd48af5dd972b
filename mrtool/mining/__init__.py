"""Mining frequent itemsets and association rules from a dataset of baskets.

A query has three forms, each nearer to the machine than the one before:

- `QueryOptions` (in `mrtool.options.query`) is what the user asked for.
- `SearchSpec` (in `query.spec`) is the part of that which a mining algorithm can use: a minimum
  count, a range of lengths, a kind of itemset, and limits on how many there may be.
- `SearchLimits` (in `kernels.state`) is the search spec as integers, for the compiled search.

On its way to results, a query takes these steps:

1. `query.input` prepares the `MiningInput`. It adds a taxonomy's ancestors to the baskets,
   matches the item patterns, and sets a holdout aside. None of this depends on a threshold.
2. If the user gave no support, `auto_support` chooses one, by a `count_search`.
3. `query.spec` derives the search spec, and `frequent_items` ranks the items that meet its count.
4. `pipeline` has the frequent itemsets found by one of three algorithms: `hybrid` (the default, a
   depth-first search), `apriori` or `mrapriori`. It then condenses them (`closed_maximal`) or
   extracts rules from them (`rules`), and filters what comes out (`results.filters`).
5. `miner` runs the pipeline's last job, which sorts the results if that was asked for, and
   encodes them in the workers.

The search may find more than the query asks for, but never less, and its counts are exact. The
filters alone decide what is reported.

`trial` runs the same pipeline only to count results, for `auto_support` and `estimate`.
`measures` describes a batch of results and holds the catalogue of interest measures. `value`
adds the one measure that needs the order lines.
"""
