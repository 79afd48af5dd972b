"""The learner `compact`: a short decision list whose rules are chosen by likelihood.

A rule states the smoothed class shares of the real rows that it decides. Those rows alone are a
noisy guide to which rules are good, so the list is judged by how well it fits a teacher.

| Module | Job |
|---|---|
| `teacher` | Boosted rules, which are calibrated on rows that they did not see |
| `proven` | Rules that the labels prove unaided, which overrule the teacher where they do better |
| `bins` | The values and intervals that conditions may name |
| `guide` | Real and synthetic rows, with the probabilities that the list should give them |
| `rule_list` | A list with its loss on the guide, and what inserting or removing a rule does |
| `antecedents` | The best conditions for one rule |
| `search` | Local search for a list of least loss |
| `guard` | A last rule that keeps unseen values from an extreme default rule |
| `learner` | From encoded rows to a model |
"""
