"""Lay out several runs of one rule for the loop: which share a pass, and how their weights lie."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optbench.kernels.rows import SparseRows, allocate, as_matrices
from optbench.problem.compiled import SLOPE, VALUE
from optbench.problem.objective import Objective
from optbench.training.chain import Chain, coupled_decay
from optbench.training.rule_loop import run_steps

Settings = Sequence[Mapping[str, float]]

_BLOCK_BYTES = 1 << 15  # of rows scored at a time, so that they are still in cache for their gradient
_SHARED_BYTES = 10 << 20  # of the runs in one pass: each step sweeps it all, so it must stay in the last cache
_FEW_WEIGHTS = 256  # in a run; calling its rule then costs about as much as stepping them


class RuleLoop:
    """Runs of one rule, in as few passes over the data as pays. `rates` may be changed between calls."""

    def __init__(self, chain: Chain, settings: Settings, batch_size: int, steps: int) -> None:
        self.rates = np.array([setting.get("lr", 1.0) for setting in settings], np.float64)
        size = int(np.prod(chain.objective.shape))
        fit = max(1, _SHARED_BYTES // (8 * (4 * size + chain.memory_size(size))))
        together = fit & -4 or fit
        runs = [slice(first, first + together) for first in range(0, len(settings), together)]
        self._passes = [_Pass(chain, settings[each], self.rates[each], batch_size, steps) for each in runs]

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        snapshots = [each.run(steps) for each in self._passes]
        return np.concatenate(snapshots, axis=1) if snapshots[1:] else snapshots[0]


class _Pass:
    """Runs that share their passes: a lane each, or *merged* into one lane as further outputs of one model.

    Merged runs take one call of the rule between them, and a sparse row serves them all with SIMD.
    """

    def __init__(self, chain: Chain, settings: Settings, rates: np.ndarray, batch_size: int, steps: int) -> None:
        objective, rule = chain.objective, chain.rule
        rows, (outputs, width), runs = objective.rows, objective.shape, len(settings)
        values_per_step = rows.values.size * batch_size / len(objective.train)
        indexed = _is_indexed(chain, settings, values_per_step)
        scattered = isinstance(rows, SparseRows) and outputs < 4 and (indexed or values_per_step > width / 8)
        alike = all({**setting, "lr": 0} == {**settings[0], "lr": 0} for setting in settings)
        self._merged = runs > 1 and alike and chain.can_merge and (scattered or outputs * width <= _FEW_WEIGHTS)
        lanes, per_lane = (1, runs * outputs) if self._merged else (runs, outputs)

        self._rows, self._rates, self._shape = rows, rates, (runs, outputs, width)
        self._weights, self._shares = allocate(rows, lanes, per_lane), allocate(rows, 1 + self._merged, per_lane)
        if objective.bounded:
            as_matrices(rows, self._weights)[:] = objective.initial()[0]
        # A feature that only some batches hold may take its penalty in those, in proportion.
        shares = 1 / _chances_of_presence(objective, batch_size) if rule.sparse == "touched" else 1
        as_matrices(rows, self._shares)[0, :, :-1] = shares
        self._shares[1:] = 1  # the padding needs a rate too, since a rule may divide by it
        size, touched = self._weights[0].size, None
        if indexed:
            touched = np.zeros(size + per_lane, np.intp), np.zeros(rows.width, np.intp)
            touched[0][:per_lane] = as_matrices(rows, np.arange(size).reshape(self._weights[0].shape))[:, -1]

        memory = np.zeros((lanes, chain.memory_size(size)))
        constants = np.array([chain.constants(setting, steps) for setting in settings[:lanes]], np.float64)
        block = int(np.clip(_BLOCK_BYTES * len(objective.train) // max(rows.values.nbytes, 1), 4, 32)) & -4
        block = 32 if runs * outputs >= 4 else block  # many columns make the weights the greater traffic
        self._arguments = (
            (rows, *objective.kernel_data, np.zeros((3, block, runs * outputs))),
            (objective.loss.address(SLOPE), objective.loss.constants),
            (chain.compiled(size, indexed, self._merged), self._shares, chain.reported(size)),
            (self._weights, allocate(rows, lanes, per_lane), memory, constants, np.ones(1) if self._merged else rates),
            touched,
            objective.loss.address(VALUE) if "loss" in rule.arguments else None,
        )

    def run(self, steps: tuple[Any, ...]) -> np.ndarray:
        if self._merged:
            as_matrices(self._rows, self._shares)[1] = self._rates.repeat(self._shape[1])[:, None]
        snapshots = np.empty((np.count_nonzero(steps[1]), *self._weights.shape))
        run_steps(*self._arguments, steps, snapshots)
        return as_matrices(self._rows, snapshots).reshape(len(snapshots), *self._shape)


def _is_indexed(chain: Chain, settings: Settings, values_per_step: float) -> bool:
    """Whether a step moves only the weights of its batch's non-zero features."""
    objective, rule = chain.objective, chain.rule
    if rule.sparse == "touched":
        return bool((objective.column_counts < len(objective.train)).any())
    unpenalised = not (objective.l1 or objective.l2 or any(coupled_decay(rule, each) for each in settings))
    few = isinstance(objective.rows, SparseRows) and values_per_step < objective.rows.width / 4
    return rule.sparse == "exact" and unpenalised and few


def _chances_of_presence(objective: Objective, batch_size: int) -> np.ndarray:
    """For each feature, the chance that a batch has a row where it is not zero; 1 for one that no row has."""
    n, counts = len(objective.train), objective.column_counts
    return np.where((counts == 0) | (batch_size >= n), 1.0, 1 - (1 - counts / n) ** batch_size)
