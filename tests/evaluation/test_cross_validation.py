import math
from collections import Counter

import numpy as np
import pytest
from sklearn import metrics

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.options.learners import LEARNERS
from tests.support.classifier_tables import mixed_rows, table_file
from tests.support.inputs import save_file


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("memory", [None, "1M"])
def test_folds_are_pooled_and_learn_from_their_training_rows_alone(tmp_path, learner, memory):
    rows, events = mixed_rows(1, 1200 if memory else 200), []
    rows[5] = rows[5] | {"fate": None}
    folds = [7 + n % 3 for n in range(len(rows))]
    options = {
        "fold_file": save_file(tmp_path, "\n".join(map(str, folds)), "folds"),
        "memory": memory,
    }
    found = mrtool.evaluate(
        table_file(tmp_path, rows), learner=learner, listeners=[events.append], **options
    )
    assert any(isinstance(x, JobFinished) and x.name == "folds" for x in events) == (not memory)
    actual, predicted, chances, sizes, priors = [], [], [], [], []
    for fold in (7, 8, 9):
        train, test = (
            [x for x, own in zip(rows, folds, strict=True) if (own == fold) == inside and x["fate"]]
            for inside in (False, True)
        )
        model, counts = mrtool.train(train, learner=learner), Counter(x["fate"] for x in train)
        sizes.append(model.size)
        for row, one in zip(test, mrtool.predict(model, test).to_pylist(), strict=True):
            actual.append(row["fate"])
            predicted.append(one["label"])
            chances.append([one["probabilities"][name] for name in found.classes])
            priors.append([(counts[name] + 1) / (len(train) + 3) for name in found.classes])
    truth = np.array(actual)[:, None] == np.array(found.classes)
    assert found.confusion == metrics.confusion_matrix(actual, predicted).tolist()
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(actual, predicted))
    assert found.mean_rules == pytest.approx(np.mean(sizes))
    assert found.root_mean_squared_error == pytest.approx(
        math.sqrt(((chances - 1.0 * truth) ** 2).mean())
    )
    errors = [np.abs(one - 1.0 * truth).sum() for one in (chances, priors)]
    assert found.relative_absolute_error == pytest.approx(errors[0] / errors[1])
    scores = metrics.precision_recall_fscore_support(actual, predicted, average="weighted")[:3]
    scores += (metrics.roc_auc_score(truth, np.round(chances, 11), average="weighted"),)
    names = ["precision", "recall", "f_measure", "roc_area"]
    assert [found.weighted_average[name] for name in names] == pytest.approx(scores)
