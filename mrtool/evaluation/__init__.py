"""Measuring how well a classifier does on rows that it did not learn from.

`grid` lists the settings to try, and `folds` and `column_folds` assign the rows to folds.
`cross_validation` trains and predicts each fold, and `pooling` adds the folds up. Predictions are
never kept: `tallies` reduces them to sums that can be added across blocks and folds. From those
sums come the `figures`, their comparison with the `baseline`, and all the `metrics` of a setting,
which `gates` checks. `held_out` makes the predictions again, for a user who wants them.
"""
