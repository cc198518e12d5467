"""What lies behind the paths and never moves: the contours, and the data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.contour import ContourSet
from matplotlib.patches import Patch

from optbench.paths.fits import Fits
from optbench.paths.scene import Scene
from optbench.paths.surface import outside_bounds

Wording = Callable[[str], str]  # makes the user's text fit to draw
Keys = list[tuple[Artist, str]]  # for a legend

DECADES = 4  # of the gap that the contours span
_SHADES = ListedColormap(np.linspace([1, 1, 1], [0.76, 0.8, 0.84], 64))  # pale, so that every path's colour shows
_BARRED: dict[str, Any] = {"color": "#f6dcd6"}
_DOT_COLOURS = ("#7fa8c9", "#e0a370", "#8fbf9a", "#c49ac4", "#b5b56a", "#9a9a9a", "#e08f8f")
_DOT_SHAPES = "o^sDv"
MOST_CLASS_KEYS = 12


def draw_contours(axes: Axes, scene: Scene, wording: Wording) -> tuple[ContourSet, Keys]:
    """Of the gap's logarithm. With one parameter they are bands, and time runs up the panel."""
    surface, plane, objective = scene.surface, scene.plane, scene.traced.posed.objective
    y, values, view = surface.y, surface.values, plane.limits.copy()
    if len(plane.labels) == 1:
        walks = [each.walk.passes for each in scene.traced.travellers if len(each.walk.passes) > 1]
        view[1] = 0, 1.3 * max((passes[-1] for passes in walks), default=1) or 1
        first = min((passes[1] for passes in walks), default=1) or 1
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(first)), linscale=0.4)
        axes.yaxis.set_major_formatter("{x:g}")
        y, values = view[1], np.repeat(values, 2, axis=0)
    axes.locator_params(axis="x", nbins=6)
    gaps = np.nan_to_num(values - scene.goal.floor, nan=1e300, posinf=1e300)
    # A wall, such as the exponential loss has, must not take all the contours.
    top = min(gaps.max(), 100 * (objective.start - scene.goal.floor) or np.inf)
    highest = np.ceil(3 * np.log10(top if top > 0 else 1))
    levels = np.arange(highest - 3 * DECADES, highest + 1) / 3
    heights = np.log10(np.maximum(gaps, 10 ** (levels[0] - 1)))
    filled = axes.contourf(surface.x, y, heights, levels, cmap=_SHADES, extend="both")
    axes.contour(surface.x, y, heights, levels, colors="#a9b2bb", linewidths=0.4, linestyles="solid", zorder=1)

    keys: Keys = []
    if objective.bounded:
        across, up = (np.linspace(low, high, 500) for low, high in view)
        if (outside := outside_bounds(objective, plane, across, up)).any():
            axes.contourf(across, up, outside, [0.5, 1.5], colors=[_BARRED["color"]], alpha=0.8, zorder=1.5)
            keys.append((Patch(**_BARRED), "out of bounds"))
    labels = [*plane.labels, "passes over the rows"]
    axes.set(xlim=view[0], ylim=view[1], xlabel=wording(labels[0]), ylabel=wording(labels[1]))
    return filled, [*_mark(axes, scene), *keys]


def _mark(axes: Axes, scene: Scene) -> Keys:
    start, goal = scene.plane.place(np.array([scene.traced.posed.objective.initial().ravel(), scene.goal.point]))
    look: dict[str, Any] = {"linestyle": "", "markeredgecolor": "black", "zorder": 5, "clip_on": False}
    [begun] = axes.plot(*start, marker="o", markersize=7, color="white", **look)
    if len(scene.plane.labels) == 1:
        ended = axes.axvline(goal[0], color="black", linewidth=0.8, linestyle=":")
    else:
        [ended] = axes.plot(*goal, marker="*", markersize=13, color="#ffe14d", markeredgewidth=0.7, **look)
    return [(begun, "start"), (ended, scene.goal.name)]


def draw_data(axes: Axes, fits: Fits, wording: Wording) -> Keys:
    keys: Keys = []
    look: dict[str, Any] = {
        "s": 40 if len(fits.x) < 60 else 16 if len(fits.x) < 500 else 6,
        "linewidths": 0,
        "alpha": 0.8,
    }
    title = "Training rows and decision boundaries" if fits.classes else "Training rows and fitted lines"
    for k, name in enumerate(fits.classes):
        own, colour, shape = fits.targets == k, _DOT_COLOURS[k % len(_DOT_COLOURS)], _DOT_SHAPES[k % len(_DOT_SHAPES)]
        keys.append((axes.scatter(fits.x[own], fits.y[own], color=colour, marker=shape, **look), wording(name)))
    if fits.classes and fits.features == 1:
        axes.set_yticks(range(len(keys)), [name for _, name in keys])
    elif not fits.classes and fits.features == 1:
        axes.scatter(fits.x, fits.y, color="#a9b2bb", **look)
    elif not fits.classes:
        dots = axes.scatter(fits.x, fits.y, c=fits.targets, cmap=colormaps["viridis"], **look)
        axes.figure.colorbar(dots, ax=axes, label=wording(fits.target), aspect=35)
        title = "Training rows, and where each fit predicts their mean"
    axes.set(xlim=fits.limits[0], ylim=fits.limits[1], xlabel=wording(fits.labels[0]), ylabel=wording(fits.labels[1]))
    axes.locator_params(axis="x", nbins=6)
    axes.set_title(title, loc="left", fontsize=9)
    return keys if fits.features == 2 and len(keys) <= MOST_CLASS_KEYS else []
