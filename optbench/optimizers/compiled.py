"""Turn a rule for one coordinate into a C function that steps a whole weight vector."""

import inspect
from functools import cache
from typing import Any

from numba import types

from optbench.kernels.cache import callback
from optbench.kernels.pointers import DOUBLES, at
from optbench.optimizers.optimizer import Rule

# What a step needs to know leads its array of constants; the rule's other parameters follow.
STEP_CONSTANTS = ("t", "lr", "l2")

_SIGNATURE = types.void(DOUBLES, DOUBLES, DOUBLES, DOUBLES, types.intp, DOUBLES)
_LOOP = """
def apply(weights, gradient, memory, penalised, size, constants):
    {read_constants}
    for j in range(size):
        w = weights[j]
        g = gradient[j] + l2 * penalised[j] * w
        {read_state}
        weights[j], {state} = {result}
        gradient[j] = 0.0
        {write_state}
"""


def constant_names(rule: Rule) -> list[str]:
    return [*STEP_CONSTANTS, *(name for name in rule.parameters if name != "lr")]


@cache
def compile_rule(rule: Rule) -> Any:
    """A C function that adds the penalty's gradient, takes the step, and clears the gradient."""
    state = [(f"state_{name}", f"memory[{i} * size + j]") for i, name in enumerate(rule.state)]
    constants = {name: name if name in STEP_CONSTANTS else f"own_{name}" for name in constant_names(rule)}
    local = {"w": "w", "g": "g", **constants, **{name: f"state_{name}" for name in rule.state}}
    arguments = ", ".join(local[name] for name in inspect.signature(rule.function).parameters)
    source = _LOOP.format(
        read_constants="; ".join(f"{name} = constants[{i}]" for i, name in enumerate(constants.values())),
        read_state="; ".join(f"{name} = {place}" for name, place in state),
        state=", ".join(name for name, _ in state),
        result=f"formula({arguments})" + ("" if state else ","),
        # Decaying state would linger among the subnormal numbers, which many processors handle slowly.
        write_state="; ".join(f"{place} = 0.0 if abs({name}) < 1e-300 else {name}" for name, place in state),
    )
    return callback(source, _SIGNATURE, rule.function, at=at)
