import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.sparse import csr_array
from typer.testing import CliRunner

import optbench
from optbench.api import plan
from optbench.cli.app import app
from optbench.config.load import load_experiment
from optbench.experiment.observer import Observer
from optbench.experiment.workers import Threads
from optbench.paths.picture import Picture
from optbench.paths.scene import Scene
from optbench.paths.surface import outside_bounds, survey
from optbench.paths.tracing import trace_problem
from optbench.report.fonts import fonts_for


def rows(features, count=90):
    rng = np.random.default_rng(features)
    X = rng.normal(5, 3, (count, features))
    return X, X @ rng.normal(size=features) + 7 + rng.normal(size=count)


def config(X, y, dataset=None, model=None, **keys):
    return {
        "dataset": {"X": X, "y": y, "split": "none", **(dataset or {})},
        "model": {"name": "linear_regressor", **(model or {})},
        "loss": "squared",
        "optimizer": [{"name": "sgd", "lr": 0.03}, {"name": "adam", "lr": 0.1}],
        "training": {"epochs": 12, "batch_size": 8},
        "seeds": [3, 4],
    } | keys


def scene_of(config):
    layout = plan(load_experiment(config), Observer())
    with Threads(layout.datasets, 1) as workers:
        return Scene.of(trace_problem(layout, next(iter(layout.posed)), workers, Observer()))


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
@pytest.mark.parametrize(
    "training",
    [
        {"batch_size": 1, "schedule": "cosine"},
        {"batch_size": 7, "sampling": "replacement"},
        {"batch_size": 4, "early_stopping": 2},
        {"batch_size": 16, "epochs": 900},
    ],
)
def test_a_path_ends_exactly_where_the_reported_run_does(storage, training):
    X, y = rows(3)
    given = config(storage(X), y, {"split": {"validation": 0.2, "test": 0}}, training={"epochs": 6} | training)
    given["optimizer"] = ["sgd", "adam", "lbfgs"]
    metrics = optbench.run(given).metrics
    traced = scene_of(given).traced
    reported = metrics[metrics["seed"] == 3].set_index("optimizer")["objective"].to_dict()
    assert {each.label: each.walk.objective for each in traced.travellers} == reported
    assert all((np.diff(each.walk.passes) > 0).all() for each in traced.travellers)


@pytest.mark.parametrize("size", [1, 8])
def test_the_first_epoch_is_followed_step_by_step(size):
    X, y = rows(2, 20)
    training = {"epochs": 3, "batch_size": size, "sampling": "cyclic"}
    given = config(X, y, {"standardize": False}, optimizer={"name": "sgd", "lr": 1e-3}, training=training)
    [traveller] = scene_of(given).traced.travellers
    design, w = np.column_stack([X, np.ones(20)]), np.zeros(3)
    for step, start in enumerate(range(0, 20, size), 1):
        A, b = design[start : start + size], y[start : start + size]
        w = w - 1e-3 * 2 * A.T @ (A @ w - b) / len(b)
        np.testing.assert_allclose(traveller.walk.points[step], w)
        assert traveller.walk.passes[step] == pytest.approx(min(start + size, 20) / 20)


@pytest.mark.parametrize("features, intercept", [(1, False), (1, True), (2, False), (2, True), (6, True)])
def test_the_surface_is_the_objective(features, intercept):
    X, y = rows(features)
    scene = scene_of(config(X, y, {"standardize": False}, {"intercept": intercept, "l1": 0.1, "l2": 0.3}))
    assert (scene.plane.share is None) == (features + intercept <= 2)
    surface = scene.surface
    for i, j in np.random.default_rng(0).integers(surface.values.shape, size=(10, 2)):
        *w, b = scene.plane.origin + np.array([surface.x[j], surface.y[i]]) @ scene.plane.directions
        expected = np.mean((X @ w + b - y) ** 2) + 0.15 * np.dot(w, w) + 0.1 * np.abs(w).sum()
        assert surface.values[i, j] == pytest.approx(expected)


def test_a_projection_is_the_best_plane_through_the_optimum():
    scene = scene_of(config(*rows(6)))
    points = np.vstack([np.zeros(7), *(each.walk.points for each in scene.traced.travellers)])
    _, sizes, directions = np.linalg.svd(points - scene.traced.optimum.weights.ravel(), full_matrices=False)
    np.testing.assert_allclose(np.abs(scene.plane.directions @ directions[:2].T), np.eye(2), atol=1e-6)
    assert scene.plane.share == pytest.approx(sum(sizes[:2] ** 2) / sum(sizes**2))
    assert f"{scene.plane.share:.1%}" in " ".join(scene.notes())


def test_a_sampled_surface_keeps_its_minimum_at_the_optimum():
    scene = scene_of(config(*rows(4, 500)))
    surface = survey(scene.traced.posed.objective, scene.plane, np.zeros(2), budget=1)
    i, j = np.unravel_index(surface.values.argmin(), surface.values.shape)
    assert surface.rows == 100
    assert (i, j) == (np.abs(surface.y).argmin(), np.abs(surface.x).argmin())
    assert surface.values.min() == pytest.approx(scene.traced.optimum.value, rel=0.01)


@pytest.mark.parametrize("features", [1, 4])
def test_bounds_are_shown_where_a_weight_breaks_them(features):
    scene = scene_of(config(*rows(features), model={"bounds": [-1, 2]}))
    x, y = np.random.default_rng(0).uniform(-4, 4, (2, 40))
    coef = (scene.plane.origin + np.stack(np.meshgrid(x, y), -1) @ scene.plane.directions)[..., :-1]
    outside = outside_bounds(scene.traced.posed.objective, scene.plane, x, y)
    np.testing.assert_array_equal(outside, ((coef < -1) | (coef > 2)).any(axis=-1))


@pytest.mark.parametrize("degree", [1, 3])
def test_the_fitted_line_is_in_the_files_units(degree):
    X, y = rows(1)
    scene = scene_of(config(X, y, {"polynomial": degree}))
    np.testing.assert_allclose([scene.fits.x, scene.fits.y], [X[:, 0], y])
    along, fitted = scene.fits.line(scene.goal.point).T
    np.testing.assert_allclose(fitted, np.polyval(np.polyfit(X[:, 0], y, degree), along), rtol=1e-5)


def test_the_boundary_is_where_least_squares_predicts_zero():
    X, y = rows(2)
    labels = np.sign(y - y.mean())
    scene = scene_of(config(X, labels, model={"name": "linear_classifier", "l2": 0}))
    *w, b = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), labels)[0]
    line = scene.fits.line(scene.goal.point)
    assert np.nanmax(np.abs(line @ w + b)) < 1e-6


def test_a_diverged_run_leaves_the_view_and_is_named():
    calm = config(*rows(1))
    wild = scene_of(calm | {"optimizer": [*calm["optimizer"], {"name": "gd", "lr": 1e90, "label": "_$x$"}]})
    np.testing.assert_array_equal(wild.plane.limits, scene_of(calm).plane.limits)
    assert len(wild.traced.travellers[-1].walk.points) == 2
    legend = Picture(wild, fonts_for([])).figure.axes[0].get_legend()
    assert "_$x$ (diverged)" in [text.get_text() for text in legend.get_texts()]


def test_separable_rows_are_not_said_to_have_an_optimum():
    X, _ = rows(1)
    scene = scene_of(config(X, X[:, 0] > 5, model={"name": "linear_classifier", "l2": 0}, loss="logistic"))
    assert scene.goal.name == "best end"
    assert "No optimum exists" in " ".join(scene.notes())


def test_the_command_adds_pictures_and_leaves_stored_results_alone(tmp_path):
    given = {"dataset": "iris", "model": "linear_classifier", "loss": ["hinge", "logistic"], "seeds": 1}
    (file := tmp_path / "a.yaml").write_text(yaml.safe_dump(given | {"optimizer": ["sgd", "newton"]}))
    folder = optbench.run(file, out=tmp_path, plots=False).folder
    stored = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    result = CliRunner().invoke(app, ["plot-paths", str(file), "--out", str(tmp_path), "--format", "svg"])
    assert result.exit_code == 0
    assert {path: path.read_bytes() for path in stored} == stored
    assert "unsupported: newton" in (folder / "paths.svg").read_text(encoding="utf-8")
    assert "unsupported" not in (folder / "paths_2.svg").read_text(encoding="utf-8")


def test_the_example_animates(tmp_path):
    assert CliRunner().invoke(app, ["plot-paths", "paths", "--animate", "--out", str(tmp_path)]).exit_code == 0
    with Image.open(gif := tmp_path / "paths" / "paths.gif") as film:
        assert film.n_frames > 40
    assert gif.stat().st_size < 2_000_000
