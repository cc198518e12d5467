"""The compiled functions that make up one step, in order, and the memory that they share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from optbench.optimizers import Rule, stages
from optbench.optimizers.compiled import compile_rule, constant_names
from optbench.problem.objective import Objective
from optbench.training.settings import Training


def coupled_decay(rule: Rule, setting: Mapping[str, float]) -> float:
    """A weight decay that the rule leaves to the engine, which adds it to l2."""
    return 0.0 if "weight_decay" in rule.arguments else setting.get("weight_decay", 0.0)


@dataclass(frozen=True)
class Chain:
    objective: Objective
    rule: Rule
    training: Training

    @property
    def _penalties_come_first(self) -> bool:
        return not self.rule.proximal and bool(self.objective.l1 or self.training.clip or self.rule.whole)

    @property
    def links(self) -> list[Rule]:
        wanted = {
            stages.add_penalties: self._penalties_come_first,
            stages.clip_gradient: self.training.clip,
            self.rule: True,
            stages.project: self.objective.bounded,
            stages.keep_average: self.training.average,
        }
        return [link for link, needed in wanted.items() if needed]

    def memory_size(self, size: int) -> int:
        """For one lane of `size` weights: the average, if any, then the rule's own. Lanes stay aligned."""
        return -(-((bool(self.training.average) + len(self.rule.state)) * size + len(self.rule.totals)) // 8) * 8

    def reported(self, size: int) -> int:
        """Where in a lane's memory the model is; −1 if it is the weights themselves."""
        if self.training.average:
            return 0
        return self.rule.state.index(self.rule.reports) * size if self.rule.reports else -1

    @property
    def can_merge(self) -> bool:
        """Whether each weight steps on its own, so that those of several runs can be stepped as one vector."""
        return not any(link.whole or link.totals or "loss" in link.arguments for link in self.links)

    def compiled(self, size: int, indexed: bool, merged: bool) -> np.ndarray:
        """A row for each link: its address, and where its memory starts."""
        own_memory = size * bool(self.training.average)
        functions = {
            link: compile_rule(link, indexed and link is not stages.keep_average, merged) for link in self.links
        }
        return np.array([(each.address, own_memory * (link is self.rule)) for link, each in functions.items()], np.intp)

    def constants(self, setting: Mapping[str, float], steps: int) -> list[float]:
        objective = self.objective
        l2 = objective.l2 + coupled_decay(self.rule, setting)
        known = {
            "l1": objective.l1,
            "l2": l2,
            "fused_l2": 0.0 if self._penalties_come_first else l2,
            "low": objective.low,
            "high": objective.high,
            "clip": self.training.clip or 0.0,
            "unaveraged": round(steps * (1 - self.training.average)),
            **setting,
        }
        return [known.get(name, 0.0) for name in constant_names(self.rule)]
