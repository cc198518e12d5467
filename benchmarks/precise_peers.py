"""Other libraries' solvers, each given the layout of the data that it likes best. None fits an intercept."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_matrix, csr_matrix

ENDLESS = 10**6  # iterations


class Peer(NamedTuple):
    fit: Callable  # tolerance -> coefficients
    digits: int  # of the tolerance that usually suffices: the ladder starts there
    compiles: bool = False


def _estimator(make, X, y, digits, compiles=False, **settings):
    return Peer(lambda tol: np.ravel(make(tol=tol, fit_intercept=False, **settings).fit(X, y).coef_), digits, compiles)


def _by_row(X):
    return X if isinstance(X, np.ndarray) else csr_matrix(X)


def _by_column(X):
    return np.asfortranarray(X) if isinstance(X, np.ndarray) else csc_matrix(X)


def _liblinear(X, y, **solvers):
    """Its own package, so that converting the rows is not timed. Dense rows reach it through scikit-learn."""
    from liblinear import liblinearutil as liblinear

    problem = cache(lambda: liblinear.problem(y, _by_row(X)))

    def fit(tol, solver):
        model = liblinear.train(problem(), f"-s {solver} -c 1 -e {tol} -q")
        weights = np.ctypeslib.as_array(model.w, (model.nr_feature,)) * model.get_labels()[0]
        return np.pad(weights, (0, X.shape[1] - len(weights)))

    if isinstance(X, np.ndarray):
        return {}
    problem()
    return {
        f"liblinear {name}": Peer(lambda tol, solver=solver: fit(tol, solver), digits)
        for name, (solver, digits) in solvers.items()
    }


def _cyanure(make, X, y, **settings):
    quiet = {"verbose": False, "n_threads": 1, "safe": False, "duality_gap_interval": 2}
    return _estimator(make, _by_row(X), y, 7, **quiet, **settings)


def logistic(X, y):
    from cyanure.estimators import Classifier
    from sklearn.linear_model import LogisticRegression

    def scikit_learn(solver, digits, **settings):
        return _estimator(LogisticRegression, _by_row(X), y, digits, solver=solver, max_iter=ENDLESS, **settings)

    peers = _liblinear(X, y, dual=(7, 2), primal=(0, 4))
    peers["scikit-learn lbfgs"] = scikit_learn("lbfgs", 6)
    peers["scikit-learn newton-cg"] = scikit_learn("newton-cg", 6)
    if X.shape[1] <= 2000:
        peers["scikit-learn newton-cholesky"] = scikit_learn("newton-cholesky", 5)
    if isinstance(X, np.ndarray):
        peers["scikit-learn liblinear"] = scikit_learn("liblinear", 4)
    peers["scikit-learn sag"] = scikit_learn("sag", 3, random_state=0)
    peers["cyanure"] = _cyanure(Classifier, X, y, loss="logistic", lambda_1=1 / len(y))
    return peers


def svm(X, y):
    """cyanure has only the squared hinge."""
    import skglm
    from sklearn.svm import LinearSVC

    return _liblinear(X, y, dual=(3, 5)) | {
        "scikit-learn": _estimator(LinearSVC, _by_row(X), y, 5, loss="hinge", max_iter=100 * ENDLESS, random_state=0),
        "skglm": _estimator(skglm.LinearSVC, _by_column(X), y, 5, compiles=True, max_iter=1000),
    }


def lasso(X, y, l1):
    import skglm
    from cyanure.estimators import Regression
    from sklearn.linear_model import Lasso

    columns, settings = _by_column(X), {"alpha": l1, "max_iter": ENDLESS, "copy_X": False}
    peers = {"scikit-learn": _estimator(Lasso, columns, y, 3, **settings)}
    if isinstance(X, np.ndarray):
        peers["scikit-learn, Gram"] = _estimator(Lasso, columns, y, 3, precompute=True, **settings)
    peers["skglm"] = _estimator(skglm.Lasso, columns, y, 6, compiles=True, alpha=l1)
    peers["cyanure"] = _cyanure(Regression, X, y, penalty="l1", lambda_1=l1)
    return peers


def median(X, y):
    """With an intercept, which comes last."""
    from sklearn.linear_model import QuantileRegressor
    from statsmodels.regression.quantile_regression import QuantReg

    def linear_programme(tol):
        options = {"ipm_optimality_tolerance": tol}
        model = QuantileRegressor(alpha=0, solver="highs-ipm", solver_options=options).fit(X, y)
        return np.append(model.coef_, model.intercept_)

    with_ones = np.c_[X, np.ones(len(X))]
    return {
        "statsmodels": Peer(lambda tol: QuantReg(y, with_ones).fit(p_tol=tol, max_iter=ENDLESS).params, 5),
        "scikit-learn": Peer(linear_programme, 6),
    }
