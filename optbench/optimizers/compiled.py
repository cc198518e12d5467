"""Turn a rule into a C function that steps a whole weight vector.

Its memory is its state, an array after another, and then its totals.
"""

from functools import cache
from typing import Any

from numba import carray, types

from optbench.errors import InputError, suggestion
from optbench.kernels.cache import callback
from optbench.kernels.fingerprint import revision
from optbench.kernels.pointers import DOUBLES, at
from optbench.optimizers.optimizer import Rule
from optbench.optimizers.stages import add_penalties

# What a step needs to know leads its array of constants; the rule's other parameters follow.
STEP_CONSTANTS = ("t", "lr", "loss", "l1", "l2", "low", "high", "clip", "unaveraged", "fused_l2")

_SIGNATURE = types.void(DOUBLES, DOUBLES, DOUBLES, DOUBLES, types.intp, DOUBLES, types.CPointer(types.intp), types.intp)
_HEAD = "def apply(weights, gradient, memory, shares, size, constants, places, count):"


def constant_names(rule: Rule) -> list[str]:
    return [*STEP_CONSTANTS, *(name for name in rule.parameters if name != "lr")]


def compile_rule(rule: Rule, indexed: bool = False, merged: bool = False) -> Any:
    """An optimizer's own function also clears the gradient.

    An `indexed` function steps only `count` `places`. A `merged` one steps several runs as one: each weight has a
    rate of its own, and those follow the `shares`.
    """
    return _compile(rule, indexed, merged and "lr" in rule.arguments, revision(rule))


@cache
def _compile(rule: Rule, indexed: bool, merged: bool, _revision: str) -> Any:
    local = {name: f"constant_{name}" for name in constant_names(rule)}
    lines = [f"{name} = constants[{i}]" for i, name in enumerate(local.values())]
    local["lr"] += " * shares[size + j]" * merged
    totals = {f"total_{name}": f"memory[{len(rule.state)} * size + {i}]" for i, name in enumerate(rule.totals)}
    lines += [f"{name} = new_{name} = {place}" for name, place in totals.items()]
    local |= {name: f"total_{name}" for name in rule.totals}
    new_totals = [f"new_{name}" for name in totals]
    lines += _vector_step(rule, local, new_totals) if rule.whole else _coordinate_step(rule, local, new_totals, indexed)
    lines += [f"{place} = new_{name}" for name, place in totals.items()]
    return callback("\n    ".join([_HEAD, *lines]), _SIGNATURE, rule.function, at=at, carray=carray)


def _coordinate_step(rule: Rule, local: dict[str, str], new_totals: list[str], indexed: bool) -> list[str]:
    state = {f"state_{name}": f"memory[{i} * size + j]" for i, name in enumerate(rule.state)}
    local |= {name: f"state_{name}" for name in rule.state}
    local |= {
        "w": "weights[j]",
        # Adding l2 here saves a sweep over the weights.
        "g": "gradient[j]" + ("" if rule.proximal else " + constant_fused_l2 * shares[j] * weights[j]"),
        "penalised": "shares[j]",
        "low": "constant_low if shares[j] else -1e308",
        "high": "constant_high if shares[j] else 1e308",
    }
    results = ", ".join(["gradient[j]" if rule is add_penalties else "weights[j]", *state, *new_totals])
    body = [
        "j = places[i]" if indexed else "j = i",
        *(f"{name} = {place}" for name, place in state.items()),
        f"{results} = {_call(rule, local)}",
        *["gradient[j] = 0.0"] * _is_optimizer(rule),
        # Decaying state would linger among the subnormal numbers, which many processors handle slowly.
        *(f"{place} = 0.0 if abs({name}) < 1e-300 else {name}" for name, place in state.items()),
    ]
    return [f"for i in range({'count' if indexed else 'size'}):", *(f"    {line}" for line in body)]


def _vector_step(rule: Rule, local: dict[str, str], new_totals: list[str]) -> list[str]:
    pointers = {"w": "weights", "g": "gradient", "penalised": "shares"}
    pointers |= {name: f"at(memory, {i} * size)" for i, name in enumerate(rule.state)}
    call = _call(rule, local | {name: f"carray({pointer}, size)" for name, pointer in pointers.items()})
    step = f"{', '.join(new_totals)} = {call}" if new_totals else call
    return [step, *["for j in range(size): gradient[j] = 0.0"] * _is_optimizer(rule)]


def _is_optimizer(rule: Rule) -> bool:
    return rule.function.__module__ != add_penalties.function.__module__


def _call(rule: Rule, local: dict[str, str]) -> str:
    for name in rule.arguments:
        if name not in local:
            code = rule.function.__code__
            raise InputError(
                f'{code.co_filename}:{code.co_firstlineno}: {rule.name} takes "{name}", which is neither state '
                f"nor a parameter. {suggestion(name, local)}"
            )
    return f"formula({', '.join(local[name] for name in rule.arguments)})"
