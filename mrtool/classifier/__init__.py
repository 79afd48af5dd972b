"""Rule classifiers: three learners, one model, and predicting and updating with it."""
