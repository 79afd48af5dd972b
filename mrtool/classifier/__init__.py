"""Rule classifiers: learning them from a table, storing them, and predicting with them.

A rule is `IF antecedent THEN label`, and its antecedent is a conjunction of conditions on features.
The thesis calls a condition an item, and an antecedent with a label and its counts a ruleitem.

Training goes through these steps, which `train` joins up:

1. `data.read` turns a table into `Examples`, with a `FeatureSchema` of its features and classes.
2. `data.discretize` finds cut points for the numeric features.
3. `data.encoded_rows` holds every cell as a small integer code, and counts rules in those rows.
4. One of the `learners` turns the encoded rows into a `model.Model`.

All learners give the same kind of model, so `model_file`, `text` and `predict` serve them all.
`update` teaches a model more rows, from what `store` has kept of the earlier ones.

| Modules | Job |
|---|---|
| `risk` | Smoothing a rule's counts into probabilities |
| `decision`, `costs`, `recall` | Turning probabilities into labels, by a threshold or costs |
| `audit` | Warnings about a model that has just been trained |
| `contributions`, `causes`, `importance` | Explaining a prediction, or a whole model |
| `export` | A model as SQL, Python or PMML |
"""
