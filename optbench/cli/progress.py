"""Show a running experiment on standard error."""

from collections.abc import Sequence
from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from optbench.cli.console import err
from optbench.experiment.observer import Observer


class ProgressBar(Observer):
    def __init__(self) -> None:
        columns = BarColumn(30), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
        self._bar = Progress(
            *columns,
            TextColumn("{task.description}", markup=False),
            console=err,
            transient=True,
            disable=not err.is_terminal,
            refresh_per_second=4,
            speed_estimate_period=600,
        )
        self._task = self._bar.add_task("", total=1.0)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if err.is_terminal:
            self._bar.stop()

    def read(self, dataset: str, summary: Sequence[str]) -> None:
        err.print("\n  ".join([f"{dataset}:", *summary]))

    def notice(self, message: str) -> None:
        err.print(message)

    def progress(self, done: float, doing: str) -> None:
        self._bar.update(self._task, completed=done, description=doing[:30])
