"""How a run is to be trained, as plain values that can be hashed and sent to another machine."""

from dataclasses import dataclass
from typing import Literal

from optbench.optimizers import SCHEDULES


@dataclass(frozen=True)
class Choice:
    """A name from a catalog, with a value for each of its parameters."""

    name: str
    parameters: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Training:
    epochs: int = 50
    batch_size: int | Literal["full"] = 32
    sampling: Literal["shuffle", "cyclic", "replacement"] = "shuffle"
    schedule: Choice = Choice("constant")
    warmup: float = 0.0  # in epochs
    average: float = 0.0  # the share of the budget, at its end, whose iterates are averaged
    clip: float | None = None
    early_stopping: int | None = None  # the patience, in epochs

    @property
    def watches_validation(self) -> bool:
        return bool(self.early_stopping) or SCHEDULES[self.schedule.name].follows_validation
