"""Other libraries doing the same steps. Each maker returns a function that trains and returns stacked weights."""

import os
import tempfile
from functools import cache, partial

import numpy as np
from scipy.sparse import csr_array


def scikit_learn(objective, rates, epochs):
    from sklearn import config_context
    from sklearn.linear_model import SGDClassifier, SGDRegressor

    name, targets = objective.loss.declared.name, objective.train.targets
    kind = SGDRegressor if objective.loss.declared.kind == "residual" else SGDClassifier
    y = targets[:, 0] if targets.shape[1] == 1 else targets.argmax(axis=1)
    loss = {"logistic": "log_loss", "squared": "squared_error"}.get(name, name)
    settings = {"alpha": objective.l2, "epsilon": 1.0, "learning_rate": "constant", "max_iter": epochs, "tol": None}

    def train():
        with config_context(assume_finite=True, skip_parameter_validation=True):
            fits = [kind(loss, eta0=rate, **settings).fit(objective.train.X, y) for rate in rates]
        return np.array([np.c_[np.atleast_2d(fit.coef_), fit.intercept_] for fit in fits])

    return train


def vowpal_wabbit(objective, rate, epochs):
    """From its binary cache, made beforehand. It has float32 weights, and does not shuffle."""
    from vowpalwabbit import Workspace

    X, y, folder = objective.train.X, objective.train.targets[:, 0], tempfile.TemporaryDirectory()
    with open(f"{folder.name}/rows", "w") as file:  # noqa: PTH123
        cells = list(map("{}:{:.6g}".format, X.indices.tolist(), X.data.tolist()))
        file.writelines(f"{y[i]:g} | {' '.join(cells[X.indptr[i] : X.indptr[i + 1]])}\n" for i in range(len(y)))
    loss = objective.loss.declared.name
    rate /= 2 if loss == "squared" else 1  # its squared loss is not halved

    def train():
        files = f"-d {folder.name}/rows --cache_file {folder.name}/cache --passes {epochs} --holdout_off --quiet -b 17"
        model = Workspace(f"{files} --sgd --power_t 0 -l {rate} --loss_function {loss} --l2 {objective.l2}")
        # Reading the weights back is left out of its time.
        return lambda: np.array([[[*map(model.get_weight, range(X.shape[1])), model.get_weight(116060)]]])

    return train


@cache
def _jax():
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


def _batches(rows, batch_size, epochs):
    """Drawn beforehand, and without the short last batch: both to the peer's advantage."""
    rng = np.random.default_rng(0)
    return np.concatenate([rng.permutation(rows)[: rows // batch_size * batch_size] for _ in range(epochs)]).reshape(
        -1, batch_size
    )


def _padded(X):
    """Sparse rows as two rectangles, of columns and of values."""
    counts = np.diff(X.indptr)
    filled = np.arange(counts.max()) < counts[:, None]
    columns, values = np.zeros(filled.shape, np.int32), np.zeros(filled.shape)
    columns[filled], values[filled] = X.indices, X.data
    return columns, values


def jax_optax(objective, rule, rates, batch_size, epochs):
    """One jitted scan over all steps; several rates go through vmap. Narrow sparse data is made dense for it."""
    jax = _jax()
    import optax

    jnp, X, (outputs, width) = jax.numpy, objective.train.X, objective.shape
    rows = (X,) if isinstance(X, np.ndarray) else (X.toarray(),) if width < 400 else _padded(X)
    data = jax.device_put((rows, objective.train.targets, _batches(X.shape[0], batch_size, epochs)))
    make = {"sgd": optax.sgd, "momentum": partial(optax.sgd, momentum=0.9), "adam": optax.adam}
    make["adagrad"] = partial(optax.adagrad, initial_accumulator_value=0, eps=1e-20)
    losses = {
        "logistic": lambda z, y: jax.nn.softplus(-z * y),
        "hinge": lambda z, y: jax.nn.relu(1 - z * y),
        "squared": lambda z, y: (z - y) ** 2 / 2,
        "huber": optax.huber_loss,
        "softmax": lambda z, y: -jax.nn.log_softmax(z) * (y > 0),
    }

    def mean_loss(model, rows, y):
        scores = rows[0] @ model[0] if len(rows) == 1 else jnp.einsum("rp,rpk->rk", rows[1], model[0][rows[0]])
        return losses[objective.loss.declared.name](scores + model[1], y).sum() / batch_size

    def run(rate, rows, targets, batches):
        optimizer, start = make[rule](rate), (jnp.zeros((width - 1, outputs)), jnp.zeros(outputs))

        def step(carry, batch):
            model, state = carry
            slopes = jax.grad(mean_loss)(model, [part[batch] for part in rows], targets[batch])
            update, state = optimizer.update((slopes[0] + objective.l2 * model[0], slopes[1]), state)
            return (optax.apply_updates(model, update), state), None

        return jnp.vstack(jax.lax.scan(step, (start, optimizer.init(start)), batches)[0][0]).T

    compiled = jax.jit(jax.vmap(run, (0, None, None, None)) if len(rates) > 1 else run)
    rate = jnp.array(rates if len(rates) > 1 else rates[0])
    return lambda: np.asarray(compiled(rate, *data)).reshape(len(rates), outputs, width)


def torch_optim(objective, rule, rate, batch_size, epochs):
    """Fused optimizers on gradients worked out without autograd, which is torch at its quickest here."""
    import torch

    torch.set_num_threads(1)
    X, y, (outputs, width) = objective.train.X, objective.train.targets, objective.shape
    batches = _batches(X.shape[0], batch_size, epochs)
    make = {
        "momentum": partial(torch.optim.SGD, momentum=0.9),
        "adagrad": torch.optim.Adagrad,
        "adam": torch.optim.Adam,
    }
    X = X.toarray() if isinstance(X, csr_array) and width < 400 else X

    def train():
        w, b = np.zeros((width - 1, outputs)), np.zeros(outputs)
        tensors = torch.from_numpy(w), torch.from_numpy(b)
        groups = [{"params": tensors[0], "weight_decay": objective.l2}, {"params": tensors[1]}]
        optimizer = make[rule](groups, lr=rate, fused=True)
        for batch in batches:
            rows = X[batch]
            slopes = objective.loss.slopes(rows @ w + b, y[batch]) / batch_size
            tensors[0].grad, tensors[1].grad = torch.from_numpy(rows.T @ slopes), torch.from_numpy(slopes.sum(axis=0))
            optimizer.step()
        return np.vstack([w, b]).T[None]

    return train
