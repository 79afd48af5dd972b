"""The algorithms that turn encoded rows into a model. `classifier.train` has the table of them.

| Learner | Algorithm | Model |
|---|---|---|
| `mrmcar` | Associative classification, in the manner of CBA | A decision list |
| `boosted` | Gradient boosting of rules | Additive |
| `compact` | Distillation of `boosted`, by local search on likelihood | A short decision list |

A learner is a function `fit(rows: EncodedRows, training: TrainingOptions) -> Model`. It may choose
conditions with `data.conditions`, and count antecedents with the methods of `rows`, which work at
any size. Or it may hold `rows.sample().load()` in memory. Its model must meet these terms:

- It has `rows.schema`, `training`, and the class counts of all the rows.
- Its last rule has an empty antecedent.
- Either every rule has `weights`, or every rule has `probabilities`, or no rule has either.
- A rule with no `weights` has `probabilities`, or else `counts`, that are not all 0.
- The same rows and `training.seed` give the same model.
"""
