import numpy as np

from mrtool.evaluation.folds import stratified_folds


def test_folds_are_stratified_and_seeded():
    labels = np.repeat([-1, 0, 1, 2], [3, 95, 31, 4])
    folds = stratified_folds(labels, 10, 0, 0)
    assert (folds[:3] == -1).all()
    assert np.ptp(np.bincount(folds[3:])) == 0
    assert all(np.ptp(np.bincount(folds[labels == n], minlength=10)) <= 1 for n in range(3))
    assert (folds == stratified_folds(labels, 10, 0, 0)).all()
    assert (folds != stratified_folds(labels, 10, 0, 1)).any()
