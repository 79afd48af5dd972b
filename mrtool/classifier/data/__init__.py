"""The rows that a classifier learns from or predicts, from a table to bitsets.

| Module | What it holds |
|---|---|
| `read`, `table_columns`, `vocabulary` | Finding a table's features, or matching it to a model's |
| `examples` | That table as a source of blocks of rows |
| `schema` | The features and the classes, and the codes that stand for cells |
| `rows` | Blocks, and passes over them that run in memory or as jobs |
| `identifiers` | The columns that only number or name the rows, and are left out |
| `discretize`, `round_cuts`, `sorted_values` | Cut points for numeric features |
| `association` | How much one feature says about the label |
| `encoded_rows` | What a learner is given, with the counts that it can ask for |
| `conditions` | The conditions that a learner may put in its rules |
| `vertical` | One block as bitsets, where rules are matched |
"""
