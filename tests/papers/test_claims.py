"""Each example shows what it says it shows. Wherever a figure makes the point, its own lines are tested."""

import numpy as np
import pytest

import optbench
from optbench.config.load import load_experiment
from optbench.data.load import load_dataset
from optbench.examples import example_path
from optbench.report.asked_charts import asked_charts
from optbench.report.words import words_in
from optbench.results.read import read_results


@pytest.fixture
def example(tmp_path):
    return lambda name, *overrides: optbench.run(example_path(name), *overrides, out=tmp_path, plots=False)


def lines(result, chart=0, panel=0):
    section = asked_charts(read_results(result.folder), words_in("en"))[chart].sections[0]
    return {series.label: series for series in section.panels[panel].series}


def weights(result, **where):
    [run] = result.metrics.query(" and ".join(f"{key} == '{value}'" for key, value in where.items()))["run"]
    return result.coefficients(run)["coefficient"].to_numpy()[:-1]


def test_wilson_adaptive_methods_fit_and_fail(example):
    result = example("wilson")
    for name, line in lines(result).items():
        assert line.y == pytest.approx([0, 0, 0] if name in ("gd", "momentum", "nesterov") else [0.4, 0.25, 0.1])
    assert len(result.metrics) == 18
    assert (result.metrics["train_accuracy"] == 1).all()


def test_wilson_limits(example):
    one = "dataset.positive_share=0.75"
    result = example("wilson", one)
    spec = load_experiment(example_path("wilson"), [one]).problems[0].dataset
    train = load_dataset(spec, "classification", False).train
    X, y = train.X.toarray(), 2.0 * train.y - 1
    assert ((y > 0).sum(), (y < 0).sum()) == (75, 25)
    least, signs = np.linalg.pinv(X) @ y, np.sign(X.T @ y) / 4
    for name in ("gd", "momentum", "nesterov"):
        assert np.linalg.norm(weights(result, optimizer=name) - least) < 1e-10
    for name, tolerance in {"adagrad": 1e-5, "adam": 1e-5, "rmsprop": 5e-3}.items():
        assert np.linalg.norm(weights(result, optimizer=name) - signs) < tolerance


@pytest.mark.parametrize("change", ["eps: 0.1", "batch_size: 5"])
def test_wilson_effect_is_fragile(example, change):
    result = example("wilson", "dataset.positive_share=0.75", f"optimizer={{name: adagrad, lr: 0.1, {change}}}")
    assert result.metrics["test_accuracy"].tolist() == [1]


def test_reddi_adam_goes_to_the_worst_point(example):
    result = example("reddi")
    adam, amsgrad = lines(result).values()
    late = adam.x > 0.9 * 200_000
    assert adam.band.low[late].mean() > 0.9
    assert amsgrad.band.high[late].mean() < -0.9
    assert result.optima["optimum"].item() == pytest.approx(2000 - 0.2)  # at −1


def test_implicit_bias(example):
    angles = {name: line.y[-1] for name, line in lines(example("implicit_bias")).items()}
    assert angles["gd"] < 1.5
    assert min(angles["adam"], angles["adagrad"]) > 30


def test_implicit_bias_reference_is_the_svm(example):
    svm = example("implicit_bias", "loss=hinge", "model.l2=1e-3", "optimizer=exact")
    [figure] = load_experiment(example_path("implicit_bias")).figures
    assert weights(svm, optimizer="exact") == pytest.approx(figure.reference, abs=1e-4)


def test_variance_reduction(example):
    gaps = example("variance_reduction").metrics.groupby("optimizer")["gap"]
    assert gaps.max()["saga"] < 1e-12
    assert gaps.max()["svrg"] < 1e-10
    assert gaps.min()["sgd"] > 1e-2


@pytest.mark.parametrize(("condition", "gd", "nesterov"), [(100, 809, 99), (1000, 7111, 294), (10000, 60749, 840)])
def test_acceleration(example, condition, gd, nesterov):
    # Long curves are thinned, so each count is pinned by a budget that just suffices and one that just fails.
    def reached(entry, steps):
        result = example("acceleration", f"dataset.condition={condition}", f"training.epochs={steps}")
        run = result.metrics.set_index("optimizer").loc[entry]
        return run["gap"] <= 1e-10 * result.curves["gap"].iloc[0]

    for entry, steps in {"gd": gd, f"nesterov for {condition}": nesterov}.items():
        assert reached(entry, steps)
        assert not reached(entry, steps - 1)


def test_pegasos_falls_like_one_over_t(example):
    result = example("pegasos")
    pegasos, constant = lines(result).values()
    assert pegasos.x[-1] == 100_000
    assert pegasos.band.high[-1] < 1e-3 < constant.band.low[-1]
    assert np.polyfit(np.log(pegasos.x[1:]), np.log(pegasos.y[1:]), 1)[0] == pytest.approx(-1, abs=0.15)


def test_adamw_is_not_ridge(example):
    result = example("weight_decay")
    ridge = weights(example("weight_decay", "name=ridge", "model.l2=0.1", "optimizer=exact"), optimizer="exact")
    assert weights(result, optimizer="adam") == pytest.approx(ridge, abs=1e-8)
    assert weights(result, optimizer="adamw") == pytest.approx(1, abs=0.02)
    distances = lines(result)
    assert distances["adam"].y[-1] < 1e-8
    assert distances["adamw"].y[-1] > 1


def test_schedules(example):
    constant, decay, growth, restarts = lines(example("schedules")).values()
    assert decay.x[-1] == 35 * 5000 / 8
    assert growth.x[-1] == sum(5 * -(-5000 // (8 * 2**k)) for k in range(7)) < decay.x[-1] / 2
    assert 0.5 < growth.y[-1] / decay.y[-1] < 2
    assert max(decay.y[-1], restarts.y[-1]) < constant.y[-1] / 10
    assert restarts.y[16] > 10 * restarts.y[15]  # a restart gives up what the cycle had won
    assert restarts.y[35] > restarts.y[15] / 2


def test_outliers(example):
    squared, absolute, huber = lines(example("outliers")).values()
    assert (np.diff(squared.y) > 0).all()
    assert squared.y[-1] > 3 * squared.y[0]
    assert max(*absolute.y, *huber.y) < 1.1 * squared.y[0]


def test_mean_against_median(example):
    found = lines(example("mean_median"))
    assert (found["squared"].y[-1], found["absolute"].y[-1]) == pytest.approx((10, 3), abs=1e-3)


def test_label_noise(example):
    hinge, logistic, exponential, direct = (line.y for line in lines(example("label_noise")).values())
    assert (hinge < logistic)[1:].all()
    assert (logistic < exponential)[1:].all()
    assert (hinge < direct).all()


def test_label_noise_over_several_draws(example):
    result = example("label_noise", "dataset.seed=[1,2,3,4,5]", "dataset.label_noise=[0.1,0.3]", "seeds=1")
    hinge, logistic, exponential, _ = (line.y for line in lines(result).values())
    assert (hinge < logistic).all()
    assert (logistic < exponential).all()
    assert (logistic - hinge < 0.01).all()


def test_far_outliers_hurt_logistic_more_than_hinge(example):
    far = ["dataset.label_noise=0", "dataset.outliers=0.01", "dataset.seed=[1,2,3,4,5]", "seeds=1"]
    error = 1 - example("label_noise", *far).metrics.groupby("loss")["test_accuracy"].mean()
    assert error["zero_one"] < error["hinge"] < error["logistic"] / 1.5 < error["exponential"] / 3


def test_structural_risk(example):
    validation, training = lines(example("structural_risk")).values()
    assert (np.diff(training.y) > 0).all()
    assert validation.x[validation.y.argmin()] == 1
    assert validation.y.min() < min(validation.y[0] / 2, validation.y[-1] / 1.1)
