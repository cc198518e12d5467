import numpy as np
import pytest
from sklearn import metrics

from optbench.experiment.scores import classification_scores, regression_scores


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, 80).astype(float)
    scores = (y + rng.normal(size=80) - 0.5).round(1)  # rounded, so that some tie
    assert classification_scores(scores[:, None], y) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, scores > 0),
            "auc": metrics.roc_auc_score(y, scores),
            "f1": metrics.f1_score(y, scores > 0),
        }
    )
    assert regression_scores(scores[:, None], y) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, scores),
            "mae": metrics.mean_absolute_error(y, scores),
            "r2": metrics.r2_score(y, scores),
        }
    )
