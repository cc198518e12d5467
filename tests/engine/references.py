"""What other implementations of each rule do. They are recorded, so that the tests can compare without them.

To record again, run `python -m tests.engine.references` from the repository's root, with the `references` extra.
"""

import json
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from tests.problems import random_rows

RECORDING = Path(__file__).with_name("trajectories.json")
L2, STEPS = 0.05, 100
BATCH = 8  # 37 rows make five steps an epoch, and the last batch is short
SCHEDULES = ("constant", "linear")
X, Y = random_rows()


def batch_objective(step, weights, full=False):
    """The value and gradient of the logistic loss with l2, on the step's rows. The intercept comes last."""
    rows = slice(None) if full else slice(step % 5 * BATCH, (step % 5 + 1) * BATCH)
    signed, coef = Y[rows] * np.c_[X[rows], np.ones(len(X[rows]))], np.append(weights[:-1], 0)
    margins = signed @ weights
    value = np.mean(np.log2(1 + np.exp(-margins))) + L2 / 2 * coef @ coef
    return value, -np.mean(signed / (1 + np.exp(margins))[:, None], axis=0) / np.log(2) + L2 * coef


def torch_like(path, factors, full=False, clip=None, root=False, report=None, **arguments):
    """Any optimizer with torch's interface. `report` gives the model, where that is not the parameters."""
    import torch

    module, name = path.rsplit(".", 1)
    torch.set_default_dtype(torch.float64)  # some rules keep scalars in the default type
    w, b = torch.zeros(X.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True)
    decays = "weight_decay" in arguments or name == "AdamW"
    groups = [{"params": [w]}, {"params": [b], "weight_decay": 0}] if decays else [w, b]
    optimizer = getattr(import_module(module), name)(groups, **arguments)
    getattr(optimizer, "train", int)()
    lr = optimizer.param_groups[0]["lr"]
    for step, factor in enumerate(factors):
        for group in optimizer.param_groups:
            group["lr"] = lr * factor / ((step + 1) ** 0.5 if root else 1)
        w.grad, b.grad = torch.tensor(batch_objective(step, torch.cat([w, b]).detach().numpy(), full)[1]).split(len(w))
        if clip:
            torch.nn.utils.clip_grad_norm_([w, b], clip)
        if name == "SparseAdam":
            w.grad, b.grad = w.grad.to_sparse(), b.grad.to_sparse()
        optimizer.step()
        yield torch.cat([report(optimizer, each) if report else each for each in (w, b)]).tolist()


def schedule_free_model(optimizer, weights):
    return weights + (1 - 1 / 0.9) * (optimizer.state[weights]["z"] - weights)


def optax_rule(make, lr, factors):
    import jax

    jax.config.update("jax_enable_x64", True)
    optax, weights = import_module("optax"), np.zeros(X.shape[1] + 1)
    state = make(optax, lr).init(weights)
    for step, factor in enumerate(factors):
        value, gradient = batch_objective(step, weights)
        rule = optax.with_extra_args_support(make(optax, lr * factor))
        update, state = rule.update(gradient, state, weights, value=value)
        weights = weights + np.asarray(update)
        yield weights.tolist()


def optax_sgdw(optax, lr):
    decay = optax.stateless(lambda update, weights: update + 0.01 * np.append(weights[:-1], 0))
    return optax.chain(optax.trace(0.9), decay, optax.scale(-lr))


def sign_rule(scale, factors):
    """Bello et al. (2017), section 5.1."""
    weights = mean = np.zeros(X.shape[1] + 1)
    for step, factor in enumerate(factors):
        gradient = batch_objective(step, weights)[1]
        mean = 0.9 * mean + 0.1 * gradient
        weights = weights - 0.1 * factor * scale(np.sign(gradient) * np.sign(mean)) * gradient
        yield weights.tolist()


def pegasos(factors):
    weights = np.zeros(X.shape[1] + 1)
    for step, factor in enumerate(factors):
        weights = weights - 0.1 * factor / (L2 * (step + 1)) * batch_objective(step, weights)[1]
        yield weights.tolist()


def torch_case(name, ours, kind, **theirs):
    return name, ours, "torch", partial(torch_like, f"torch.optim.{kind}", **theirs)


def package_case(name, ours, path, **theirs):
    return name, ours, path.split(".")[0], partial(torch_like, path, **theirs)


# Our optimizer and settings, the module that the reference needs, and the reference. Empty settings test defaults.
CASES = {
    "gd": torch_case("gd", {"lr": 0.3}, "SGD", lr=0.3, full=True),
    "subgradient": torch_case("subgradient", {"lr": 0.3}, "SGD", lr=0.3, full=True, root=True),
    "sgd": torch_case("sgd", {}, "SGD"),
    "sgd-decay": torch_case("sgd", {"lr": 0.2, "weight_decay": 0.1}, "SGD", lr=0.2, weight_decay=0.1),
    "sgd-clip": torch_case("sgd", {"lr": 0.2, "clip": 0.3}, "SGD", lr=0.2, clip=0.3),
    "momentum": torch_case("momentum", {"lr": 0.05}, "SGD", lr=0.05, momentum=0.9),
    "nesterov": torch_case("nesterov", {"lr": 0.05}, "SGD", lr=0.05, momentum=0.9, nesterov=True),
    "adagrad": torch_case("adagrad", {}, "Adagrad"),
    "adadelta": torch_case("adadelta", {}, "Adadelta"),
    "rmsprop": torch_case("rmsprop", {}, "RMSprop"),
    "rmsprop-own": torch_case("rmsprop", {"rho": 0.8, "eps": 1e-3}, "RMSprop", alpha=0.8, eps=1e-3),
    "adam": torch_case("adam", {}, "Adam"),
    "adam-own": torch_case("adam", {"lr": 0.1, "beta1": 0.7, "beta2": 0.9}, "Adam", lr=0.1, betas=(0.7, 0.9)),
    "adam-decay": torch_case("adam", {"lr": 0.1, "weight_decay": 0.2}, "Adam", lr=0.1, weight_decay=0.2),
    "adamw": torch_case("adamw", {"lr": 0.1}, "AdamW", lr=0.1),
    "amsgrad": torch_case("amsgrad", {"lr": 0.1, "beta2": 0.9}, "Adam", lr=0.1, betas=(0.9, 0.9), amsgrad=True),
    "adamax": torch_case("adamax", {}, "Adamax"),
    "nadam": torch_case("nadam", {}, "NAdam"),
    "radam": torch_case("radam", {}, "RAdam"),
    "asgd": torch_case("asgd", {}, "ASGD"),
    "asgd-averaged": torch_case("asgd", {"t0": 30}, "ASGD", t0=30, report=lambda rule, w: rule.state[w]["ax"]),
    "rprop": torch_case("rprop", {}, "Rprop"),
    "sparse_adam": torch_case("sparse_adam", {"lr": 0.1}, "SparseAdam", lr=0.1, full=True),
    "sgdw": ("sgdw", {"lr": 0.05}, "optax", partial(optax_rule, optax_sgdw, 0.05)),
    "lion": ("lion", {"lr": 0.01}, "optax", partial(optax_rule, lambda o, lr: o.lion(lr, weight_decay=0), 0.01)),
    "adabelief": ("adabelief", {"lr": 0.01}, "optax", partial(optax_rule, lambda o, lr: o.adabelief(lr), 0.01)),
    "polyak": ("polyak", {"lr": 2.0}, "optax", partial(optax_rule, lambda o, lr: o.polyak_sgd(lr), 2.0)),
    "schedule_free": package_case("schedule_free", {}, "schedulefree.AdamWScheduleFree", report=schedule_free_model),
    "prodigy": package_case("prodigy", {}, "prodigyopt.Prodigy"),
    "dog": package_case("dog", {}, "dog.DoG"),
    "powersign": ("powersign", {"lr": 0.1}, "numpy", partial(sign_rule, np.exp)),
    "addsign": ("addsign", {"lr": 0.1}, "numpy", partial(sign_rule, lambda agreement: 1 + agreement)),
    "pegasos": ("pegasos", {"lr": 0.1}, "numpy", pegasos),
}


def trajectory(case, schedule):
    """The model after every 20 steps."""
    factors = 1 - np.arange(STEPS) / STEPS * (schedule == "linear")
    return list(CASES[case][3](factors.tolist()))[19::20]


if __name__ == "__main__":
    lines = (f'"{case} {each}": {json.dumps(trajectory(case, each))}' for case in CASES for each in SCHEDULES)
    RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")
