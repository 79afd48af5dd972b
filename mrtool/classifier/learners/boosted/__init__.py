"""The learner `boosted`: an additive rule ensemble, by stochastic gradient boosting.

Each step grows one rule greedily for one class, and then gives it a weight for every class by a
Newton step on the softmax loss. A row's score for a class is the sum of the weights of the rules
that match it. The rows are held in memory.

| Module | Job |
|---|---|
| `bins` | Turns codes into the bytes that the kernels read, and their conditions back into codes |
| `booster` | Takes steps with `kernels.boosting`, and collects their rules |
| `folds` | Holds rows out, with the copies of a weighted row kept together |
| `tuning` | Chooses a style of rule and a number of steps, by cross-validation |
| `learner` | Boosts on all rows, and makes the model |
"""

from mrtool.classifier.learners.boosted.booster import BoostedEnsemble
from mrtool.classifier.learners.boosted.learner import fit_boosted, fit_ensemble

__all__ = ["BoostedEnsemble", "fit_boosted", "fit_ensemble"]
