"""Trace every problem of an experiment, and write its pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.style

from optbench.errors import InputError
from optbench.experiment.observer import Observer
from optbench.experiment.planning import Layout
from optbench.experiment.pool import WorkerPool
from optbench.paths.animation import save_animation
from optbench.paths.picture import Picture
from optbench.paths.scene import Scene
from optbench.paths.tracing import trace_problem
from optbench.report.fonts import INSTALL_ADVICE, fonts_for
from optbench.report.sheet import DPI
from optbench.report.text import one_line
from optbench.results.folder import adopt

_SETTINGS = {
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.1,
}


def write_paths(layout: Layout, folder: Path, format: str, animate: bool, jobs: int, observer: Observer) -> bool:
    """Returns whether every run went without an exception."""
    sound = True
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with WorkerPool(jobs).start(layout.datasets, observer) as workers:
            for number, label in enumerate(layout.posed, 1):
                traced = trace_problem(layout, label, workers, observer)
                for entry, failure in traced.absent.items():
                    observer.notice(f"{entry} is not drawn for {label}: {failure.reason}")
                    sound &= failure.status != "failed"
                path = folder / (f"paths_{number}.{format}" if number > 1 else f"paths.{format}")
                for written in _save(Scene.of(traced), path, animate, observer):
                    adopt([written])
                    observer.notice(f"Wrote {written}" + (f": {label}" if len(layout.posed) > 1 else ""))
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}. Choose another --out.") from error
    return sound


def _save(scene: Scene, path: Path, animate: bool, observer: Observer) -> Iterator[Path]:
    fonts = fonts_for(map(one_line, scene.texts()))
    if fonts.missing:
        observer.notice(f"Some characters have no font, so the picture shows their code points. {INSTALL_ADVICE}")
    settings: Any = _SETTINGS | fonts.settings
    with matplotlib.style.context(["default", settings]):
        picture = Picture(scene, fonts)
        picture.figure.savefig(path, dpi=DPI)
        yield path
        if animate:
            save_animation(picture, [each.walk for each in scene.traced.travellers], path.with_suffix(".gif"))
            yield path.with_suffix(".gif")
