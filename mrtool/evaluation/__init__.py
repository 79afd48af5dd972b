"""Measuring how well a classifier does on rows that it did not learn from.

`grid` lists the settings to try, and `folds` assigns the rows to folds. `cross_validation` trains
and predicts each fold. Predictions are never kept: `tallies` reduces them to sums that can be added
across blocks and folds, and `metrics` turns those sums into accuracy, kappa, ROC areas and so on.
"""
