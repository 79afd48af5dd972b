"""A model as SQL, Python or PMML, which gives the labels and probabilities of `predict`.

| Module | Job |
|---|---|
| `columns` | What an export must know of the columns that the rules use |
| `language` | The operations that SQL and PMML both have |
| `cells`, `scoring` | Reading cells, and applying the rules, in terms of those operations |
| `sql`, `pmml` | The operations in each language, and the whole document |
| `python`, `runtime` | The model as data, and the code that is copied out beside it |
"""
