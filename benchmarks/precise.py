"""The optimum to a relative gap of 1e-8. optbench also proves its gap; a peer is only told when it may stop."""

import multiprocessing
import signal
import time
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import precise_peers, shapes
from benchmarks.race import US, Cell, one_core, race, report, timed
from optbench.optimum.solve import solve
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample

GAP = 1e-8
MOST_DIGITS = 12
PATIENCE = 15  # seconds that a peer may take for one fit


def logistic(X, signs, _):
    objective = Objective(Sample(X, signs[:, None]), CompiledLoss("logistic", {"base": np.e}), 1 / len(signs), False)
    return objective, precise_peers.logistic


def svm(X, signs, _):
    objective = Objective(Sample(X, signs[:, None]), CompiledLoss("hinge"), 1 / len(signs), False)
    return objective, precise_peers.svm


def lasso(X, _, y):
    l1 = np.abs(X.T @ y).max() / len(y) / 20
    objective = Objective(Sample(X, y[:, None]), CompiledLoss("squared", {"scale": 0.5}), intercept=False, l1=l1)
    return objective, partial(precise_peers.lasso, l1=l1)


def problems(shape):
    labels = shape.classes()
    signs = np.where(labels > labels.max() / 2, 1.0, -1.0)  # of twenty classes, ten against ten
    response = shapes.signal(shape.X)[:, 0] if shape.labels is None else signs
    for pose in (logistic, svm, lasso):
        yield f"{shape}, {pose.__name__}", *pose(shape.X, signs, response)


def median_problems():
    for rows, features in ((10_000, 20), (100_000, 50)):
        X = shapes.dense(rows, features)
        y = shapes.signal(X)[:, 0] + np.random.default_rng(2).standard_t(2, rows)
        objective = Objective(Sample(X, y[:, None]), CompiledLoss("absolute"))
        yield f"{rows:,}×{features}", objective, precise_peers.median


def _climb(peer, gap_of, cap, found):
    """Record the loosest tolerance that reaches the gap, to half a digit, and its time. `cap` ends the process."""

    def reaches(digits):
        signal.setitimer(signal.ITIMER_PROF, cap)
        started = time.process_time()
        weights = peer.fit(10.0**-digits)
        seconds = time.process_time() - started
        signal.setitimer(signal.ITIMER_PROF, 0)
        if reached := gap_of(weights) <= GAP:
            found[:] = 10.0**-digits, seconds
        return reached

    digits = peer.digits
    if reaches(digits):
        while digits > 0 and reaches(digits - 0.5):
            digits -= 0.5
    else:
        while digits < MOST_DIGITS and not reaches(digits + 1):
            digits += 1
        reaches(digits + 0.5)


def contenders(peers, gap_of, cap):
    """The peers that come near the fastest, each set to its loosest tolerance."""
    context, rungs, leader = multiprocessing.get_context("fork"), {}, cap
    for name, peer in peers.items():
        found = context.RawArray("d", [0.0, np.inf])
        child = context.Process(target=_climb, args=(peer, gap_of, min(cap, 1.5 * leader + 0.05), found))
        child.start()
        child.join()
        if child.exitcode not in (0, -signal.SIGPROF):
            raise RuntimeError(f"{name} failed")
        rungs[name], leader = tuple(found), min(leader, found[1])
    near = {name: tol for name, (tol, seconds) in rungs.items() if seconds <= 1.3 * leader + 0.02}
    return {name: partial(peers[name].fit, tol) for name, tol in near.items()}


def cell(name, objective, peers_for, cap):
    X, y, best = objective.train.X, objective.train.targets[:, 0], solve(objective, aim=GAP / 1000)
    assert best.status == "certified", name

    def gap_of(weights):
        weights = np.pad(weights, (0, objective.shape[1] - len(weights)))
        return (objective.value(weights[None]) - best.lower_bound) / (objective.start - best.lower_bound)

    def ours():
        return solve(replace(objective), aim=GAP).weights[0]  # a copy, with nothing cached

    def gaps(us, them):
        return f"gaps {gap_of(us):.0e}, {gap_of(them):.0e}" + ": OURS FALLS SHORT" * bool(gap_of(us) > GAP)

    some = slice(None, None, len(y) // 300)
    for peer in peers_for(X[some], y[some]).values():
        if peer.compiles:
            peer.fit(1e-6)
    if rivals := contenders(peers_for(X, y), gap_of, cap):
        return race(name, {US: ours} | rivals, gaps, rounds=1 if X.size > 1e7 else 5)
    runs = [timed(ours) for _ in range(2)]
    remark = f"a lower bound: no peer reached the gap in time; our gap {gap_of(runs[0][1]):.0e}"
    return Cell(name, min(seconds for seconds, _ in runs), "none", cap, remark)


def precise(names, seed):
    with one_core():
        cells = (cell(*each, cap=PATIENCE) for name in names for each in problems(shapes.load(name, seed)))
        report("Relative gap 1e-8: l2 logistic, SVM, lasso", cells, 3, 1)


def median(names, seed):
    with one_core():
        report("Median regression", (cell(*each, cap=PATIENCE) for each in median_problems()), 5, 2)


SECTIONS = {"precise": precise, "median": median}
