"""Named things with numeric parameters: what config checks, `optbench list` and the tests iterate over."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cached_property
from numbers import Real
from typing import Any, Generic, TypeVar, cast

from optbench.errors import InputError, suggestion


@dataclass(frozen=True)
class Parameter:
    """A default and its allowed range. `ends` holds the interval's brackets, as in "[0, 1)"."""

    default: float
    low: float = -math.inf
    high: float = math.inf
    ends: str = "()"
    whole: bool = False

    def allows(self, value: float) -> bool:
        above = value >= self.low if self.ends[0] == "[" else value > self.low
        below = value <= self.high if self.ends[1] == "]" else value < self.high
        return above and below and (not self.whole or float(value).is_integer())

    @property
    def allowed(self) -> str:
        """The range in words, to follow "must be"."""
        limits = ["a whole number" if self.whole else "a number"]
        if self.low > -math.inf:
            limits.append(f"{'of at least' if self.ends[0] == '[' else 'above'} {self.low:g}")
        if self.high < math.inf:
            joint = "and " if len(limits) > 1 else ""
            limits.append(f"{joint}{'at most' if self.ends[1] == ']' else 'below'} {self.high:g}")
        return " ".join(limits)


def positive(default: float) -> Parameter:
    return Parameter(default, 0)


def non_negative(default: float) -> Parameter:
    return Parameter(default, 0, ends="[)")


def fraction(default: float) -> Parameter:
    return Parameter(default, 0, 1, "[)")


def count(default: int, least: int = 1) -> Parameter:
    return Parameter(default, least, ends="[)", whole=True)


_RANGE_OF_NAME: dict[str, Callable[[float], Parameter]] = {
    **dict.fromkeys(["lr", "eps", "scale", "delta"], positive),
    **dict.fromkeys(["momentum", "beta1", "beta2", "rho"], fraction),
    "weight_decay": non_negative,
}


def declare(defaults: Mapping[str, float | Parameter]) -> dict[str, Parameter]:
    """Give bare defaults the range that their name implies: `beta1` lies in [0, 1) in every rule."""
    return {
        name: value if isinstance(value, Parameter) else _RANGE_OF_NAME.get(name, Parameter)(value)
        for name, value in defaults.items()
    }


def is_built_in(function: Callable[..., Any]) -> bool:
    return str(function.__module__).startswith("optbench.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Named:
    """A loss, an optimizer or a schedule. Its function gives it a name and a description."""

    function: Callable[..., Any]
    parameters: Mapping[str, Parameter]
    formula: str = ""

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)

    @property
    def built_in(self) -> bool:
        return is_built_in(self.function)

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    @property
    def defaults(self) -> dict[str, float]:
        return {name: parameter.default for name, parameter in self.parameters.items()}


Item = TypeVar("Item", bound=Named)
Kind = TypeVar("Kind", bound=Named)


class Catalog(dict[str, Item], Generic[Item]):
    """A table of names, in the order of declaration. An unknown name is the user's mistake."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def declaring(self, kind: type[Kind], options: Mapping[str, Any]) -> Callable[[Callable[..., Any]], Kind]:
        """A decorator. Options that name a field of `kind` set it; the others are parameters, with defaults."""
        own = {field.name: options[field.name] for field in fields(kind) if field.name in options}
        parameters = declare({name: value for name, value in options.items() if name not in own})

        def register(function: Callable[..., Any]) -> Kind:
            item = kind(function=function, parameters=parameters, **own)
            if not item.built_in:
                self._check_newcomer(item)
            self[item.name] = cast(Item, item)
            return item

        return register

    def _check_newcomer(self, item: Named) -> None:
        if not inspect.isfunction(item.function):
            raise InputError(f"declare a plain function as the {self.kind}; optbench compiles it itself.")
        if item.name.lower() in ("all", *(name for name, each in self.items() if each.built_in)):
            raise InputError(f'the {self.kind} name "{item.name}" is built in. Choose another, such as my_{item.name}.')
        for name, each in item.parameters.items():
            if not (isinstance(each.default, Real) and each.allows(each.default)):
                options = [field.name for field in fields(item) if field.name not in ("function", "parameters")]
                advice = "" if isinstance(each.default, Real) else f" If it is an option: {suggestion(name, options)}"
                raise InputError(f"the parameter {name} must be {each.allowed}, not {each.default!r}.{advice}")

    def __missing__(self, name: str) -> Item:
        advice = suggestion(name, self)
        if self.kind != "schedule" and not get_close_matches(name.casefold(), self, cutoff=0.85):
            advice += " If a plugin defines it, add --plugin FILE."
        raise InputError(f'unknown {self.kind} "{name}". {advice}')
