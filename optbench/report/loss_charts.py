"""Pictures of the losses, computed by the very functions that training uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from optbench.errors import InputError
from optbench.problem import LOSSES, Loss
from optbench.problem.compiled import CompiledLoss
from optbench.report.charts import Axis, Chart, Panel, Point, Section, Series, Style
from optbench.report.styles import COLOURS, DASHES

ARTICLE_LOSSES = ("zero_one", "hinge", "logistic", "cross_entropy", "squared", "absolute", "huber")
ARTICLE_DELTAS = (3.0, 1.5)
_COLOURS = [COLOURS[i] for i in (2, 3, 8, 4, 0, 6, 7, 5, 9, 1)]  # the strongest first
_SYMBOLS = {"delta": "δ", "tau": "τ", "epsilon": "ε"}
# Each of these runs along another loss, and dashes let both show.
_DASHED = {"cross_entropy": 1, "modified_huber": 1, "softmax": 2, "perceptron": 3, "epsilon_insensitive": 3}

_CHINESE = {
    "Classification losses": "分类问题的损失函数",
    "Regression losses": "回归问题的损失函数",
    "Convexity: no chord passes below the curve": "凸函数：任意一条弦都不低于曲线",
    "margin fy": "间隔 fy",
    "residual r = f − y": "残差 r = f − y",
    "residual": "残差",
    "loss": "损失",
    "derivative": "导数",
    "convex loss L": "凸损失函数 L",
    "chord": "弦",
    "zero_one": "0-1 损失",
    "hinge": "Hinge 损失",
    "logistic": "Logistic 损失",
    "cross_entropy": "交叉熵损失",
    "exponential": "指数损失",
    "squared": "平方损失",
    "absolute": "绝对损失",
    "huber": "Huber 损失",
    "squared_hinge": "平方 Hinge 损失",
    "modified_huber": "修正 Huber 损失",
    "perceptron": "感知机损失",
    "softmax": "Softmax 损失（两类）",
    "quantile": "分位数损失",
    "epsilon_insensitive": "ε 不敏感损失",
    "log_cosh": "Log-cosh 损失",
}


@dataclass(frozen=True)
class _Frame:
    """The figure for one kind of loss."""

    name: str
    title: str
    x_label: str
    span: tuple[float, float]
    top: float
    target: float  # with this y, the score is the margin or the residual
    guides: tuple[float, ...] = ()


_FRAMES = {
    "margin": _Frame("classification_losses", "Classification losses", "margin fy", (-2, 3), 4, 1, (-1, 1)),
    "residual": _Frame("regression_losses", "Regression losses", "residual r = f − y", (-4, 4), 8.2, 0),
}


def loss_charts(
    names: Sequence[str] = (), deltas: Sequence[float] = (), derivatives: bool = False, lang: str = "en"
) -> list[Chart]:
    """A chart for each kind of loss among `names`; with no names, the article's three figures."""
    losses = [LOSSES[name] for name in dict.fromkeys(names or ARTICLE_LOSSES)]
    _check_deltas(losses, deltas)
    deltas = list(dict.fromkeys(deltas or (() if names else ARTICLE_DELTAS)))
    charts = [
        _chart(frame, chosen, deltas, derivatives, lang)
        for kind, frame in _FRAMES.items()
        if (chosen := [loss for loss in losses if (loss.kind == "residual") == (kind == "residual")])
    ]
    return charts if names else [*charts, _convexity(lang)]


def _check_deltas(losses: Sequence[Loss], deltas: Sequence[float]) -> None:
    ranges = [loss.parameters["delta"] for loss in losses if "delta" in loss.parameters]
    if deltas and not ranges:
        raise InputError("--delta: none of these losses has a delta. Add huber, or leave --delta out.")
    for parameter in ranges:
        for delta in deltas:
            if not parameter.allows(delta):
                raise InputError(f"--delta must be {parameter.allowed}, not {delta:g}.")


def _chart(frame: _Frame, losses: Sequence[Loss], deltas: Sequence[float], derivatives: bool, lang: str) -> Chart:
    variants = [
        (loss, loss.defaults | change)
        for loss in losses
        for change in ([{"delta": d} for d in deltas] if deltas and "delta" in loss.parameters else [{}])
    ]
    values, slopes = [], []
    for number, (loss, parameters) in enumerate(variants):
        x, value, slope = _sample(loss, parameters, frame)
        label = _say(loss.name, lang) + "".join(
            f", {symbol} = {parameters[name]:g}" for name, symbol in _SYMBOLS.items() if name in parameters
        )
        dashes = DASHES[1 + number % 2 * 2 if "delta" in parameters else _DASHED.get(loss.name, 0)]
        values.append(Series(label, x, value, Style(_COLOURS[number % len(_COLOURS)], dashes)))
        slopes.append(replace(values[-1], y=slope))

    x_axis = Axis(_say(frame.x_label, lang), frame.span)
    panels = [Panel(x_axis, _axis(_say("loss", lang), values, frame.top), values, frame.guides)]
    if derivatives:
        panels.append(Panel(x_axis, _axis(_say("derivative", lang), slopes, frame.top + 1), slopes, frame.guides))
    return Chart(frame.name, [Section(_say(frame.title, lang), panels)])


def _sample(loss: Loss, parameters: dict[str, float], frame: _Frame) -> tuple[np.ndarray, ...]:
    """The formula's f, the loss there, and its derivative in f."""
    low, high = frame.span
    f = np.arange(low * 200, high * 200 + 1) / 200  # hits the kinks at 0 and 1 exactly
    scores, stretch = f, np.ones_like(f)
    if loss.squashed:
        f = np.minimum(f[(f > -1) & (f <= 1)], 1 - 1e-9)  # no finite score reaches 1
        scores, stretch = np.arctanh(f), 1 - f * f
    compiled, targets = CompiledLoss(loss.name, parameters), np.full_like(f, frame.target)
    if loss.kind == "joint":  # two classes, the right one ahead by the margin
        pairs = np.c_[f, np.zeros_like(f)], [1.0, -1.0]
        return f, compiled.values(*pairs)[:, 0], compiled.slopes(*pairs)[:, 0]
    return f, compiled.values(scores, targets), compiled.slopes(scores, targets) / stretch


def _axis(label: str, series: Sequence[Series], cap: float) -> Axis:
    """Steep losses leave the view at ±cap, so that they do not flatten the others."""
    values = np.concatenate([each.y for each in series])
    low, high = max(float(values.min()), -cap), min(float(values.max()), cap)
    room = 0.04 * (high - low) or 1.0
    return Axis(label, (low - room, min(high + room, cap)))


def _convexity(lang: str) -> Chart:
    squared = CompiledLoss("squared", LOSSES["squared"].defaults)

    def height(x: np.ndarray) -> np.ndarray:
        return squared.values(x, np.zeros_like(x))

    x, ends, weights = np.linspace(-2, 2.5, 200), np.array([-1.0, 2.0]), np.array([0.4, 0.6])
    between = float(weights @ ends)
    series = [
        Series(_say("convex loss L", lang), x, height(x), Style(_COLOURS[0])),
        Series(_say("chord", lang), ends, height(ends), Style(_COLOURS[2], DASHES[1])),
    ]
    left, right, middle = height(np.array([*ends, between]))
    points = [
        Point("L(x)", ends[0], left, above=False),
        Point("L(y)", ends[1], right),
        Point("λL(x) + (1−λ)L(y)", between, float(weights @ height(ends))),
        Point("L(λx + (1−λ)y)", between, middle, above=False, left=False),
    ]
    panel = Panel(Axis(_say("residual", lang), (-2, 2.5)), Axis(_say("loss", lang), (-0.4, 6.5)), series, (), points)
    return Chart("convexity", [Section(_say("Convexity: no chord passes below the curve", lang), [panel])])


def _say(english: str, lang: str) -> str:
    return _CHINESE.get(english, english) if lang == "zh" else english
