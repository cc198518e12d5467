"""How a run is to be trained, as plain values that can be hashed and sent to another machine."""

from dataclasses import dataclass
from typing import Literal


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
