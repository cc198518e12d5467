"""Run many plans at once. A plan yields units of work, and goes on when it has all their results."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, Protocol, TypeVar

from optbench.experiment.observer import Observer
from optbench.experiment.units import Failure, Unit
from optbench.experiment.workers import Workers, WorkersUnusable


class Plan(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def effort(self) -> float:
        """The expected sum of its units' efforts."""

    def steps(self) -> Generator[Sequence[Unit], list[Any], None]: ...


P = TypeVar("P", bound=Plan)


@dataclass(eq=False)
class _Underway(Generic[P]):
    plan: P
    steps: Generator[Sequence[Unit], list[Any], None]
    unspent: float
    units: Sequence[Unit] = ()
    results: dict[Unit, Any] = field(default_factory=dict)
    awaited: int = 0


def execute(plans: Sequence[P], workers: Workers, observer: Observer) -> Iterator[P]:
    """Yield each plan as it finishes. Only a few are under way at once, so memory does not grow with a sweep."""
    waiting, finished = iter(plans), SimpleQueue[tuple[_Underway[P], Unit, Any]]()
    total, done, underway = sum(plan.effort for plan in plans), 0.0, 0
    quiet = 0  # seconds since a unit finished
    shown = 0.0

    def show(doing: str) -> None:
        nonlocal shown
        shown = max(shown, min((done + workers.headway) / total, 1.0))  # efforts are guesses, but the bar never recedes
        observer.progress(shown, doing)

    def report(task: _Underway[P], unit: Unit, future: Any) -> None:
        finished.put((task, unit, future))

    def advance(task: _Underway[P], results: Any) -> bool:
        """Submit the plan's next units; False when it has no more."""
        try:
            while not (units := task.steps.send(results)):
                results = []
        except StopIteration:
            return False
        distinct = dict.fromkeys(units)
        task.units, task.results, task.awaited = units, {}, len(distinct)
        for unit in distinct:
            workers.submit(unit).add_done_callback(partial(report, task, unit))
        return True

    while True:
        while underway < 6 * workers.slots and (plan := next(waiting, None)):
            if advance(_Underway(plan, plan.steps(), plan.effort), None):
                underway += 1
            else:
                done += plan.effort
                yield plan
        if not underway:
            return

        try:
            task, unit, future = finished.get(timeout=1)
        except Empty:
            quiet += 1
            show(f"{quiet} s into this step")
            continue
        quiet = 0
        if isinstance(error := future.exception(), WorkersUnusable):
            raise error
        if error:
            task.results[unit] = Failure(f"{type(error).__name__}: {error}")
            observer.notice(f"{task.plan.title} failed: {task.results[unit].reason}")
        else:
            task.results[unit] = future.result()
        task.awaited -= 1
        goes_on = task.awaited or advance(task, [task.results[unit] for unit in task.units])
        spent = min(unit.effort, task.unspent) if goes_on else task.unspent
        task.unspent, done = task.unspent - spent, done + spent
        show(task.plan.title)
        if not goes_on:
            underway -= 1
            yield task.plan
