import numpy as np
import pytest
from sklearn import metrics

from optbench.experiment.scores import classification_scores, regression_scores


def sample(seed, outputs=1):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, max(outputs, 2), 80)
    signal = y[:, None] - 0.5 if outputs == 1 else np.eye(outputs)[y]
    weights = rng.uniform(0.5, 2, 80) if seed % 2 else np.ones(80)
    return (signal + rng.normal(size=signal.shape)).round(1), y, weights / weights.sum()  # rounded, so some tie


def values(scores):
    return {name: score.value for name, score in scores.items()}


@pytest.mark.parametrize("seed", range(4))
def test_scores_match_scikit_learn(seed):
    scores, y, shares = sample(seed)
    assert values(classification_scores(scores, y, shares)) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, scores > 0, sample_weight=shares),
            "auc": metrics.roc_auc_score(y, scores, sample_weight=shares),
            "f1": metrics.f1_score(y, scores > 0, sample_weight=shares),
        }
    )
    assert values(regression_scores(scores, y, shares)) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, scores, sample_weight=shares),
            "mae": metrics.mean_absolute_error(y, scores, sample_weight=shares),
            "r2": metrics.r2_score(y, scores, sample_weight=shares),
        }
    )
    scores, y, shares = sample(seed, outputs=3)
    assert values(classification_scores(scores, y, shares)) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, scores.argmax(1), sample_weight=shares),
            "auc": metrics.roc_auc_score(np.eye(3)[y], scores, sample_weight=shares),
            "f1": metrics.f1_score(y, scores.argmax(1), average="macro", sample_weight=shares),
        }
    )


@pytest.mark.parametrize(
    ("scorer", "outputs"), [(classification_scores, 1), (classification_scores, 3), (regression_scores, 1)]
)
def test_effects_predict_what_reweighting_does(scorer, outputs):
    scores, y, shares = sample(1, outputs)
    counts = 1 + 1e-6 * np.random.default_rng(0).normal(size=len(y))
    moved = scorer(scores, y, shares * counts / (shares @ counts))
    for name, score in scorer(scores, y, shares).items():
        assert moved[name].value - score.value == pytest.approx(counts @ score.effects, rel=1e-4)
