"""How sharply a loss can bend, from which theory derives a safe step."""

import numpy as np

from optbench.problem.compiled import CompiledLoss

_SIDE = np.append(np.linspace(0, 4, 129), np.geomspace(4, 64, 17))
_SCORES = np.concatenate([-_SIDE, _SIDE])[:, None]


def curvature_bound(loss: CompiledLoss) -> float:
    """The greatest second derivative in a row's scores, by trial, so that a user's own loss has one too.

    If it grows without limit, this is the greatest on scores in [−1, 1]. A loss that bends only at kinks gets
    its greatest slope, as if each kink were rounded off over one unit.
    """
    if loss.declared.kind == "joint":
        # The Hessian diag(p) − ppᵀ is greatest along the contrast of two classes.
        p = loss.curvatures(_SCORES * [1.0, -1.0], [1.0, -1.0])
        return float(np.max(2 * p[:, 0] * p[:, 1] / p.sum(axis=1)))
    targets = [1.0, -1.0] if loss.declared.kind == "margin" else [0.0]
    scores = np.tile(_SCORES, len(targets))
    curvatures, distance = np.abs(loss.curvatures(scores, targets)), np.abs(scores)
    unbounded = not curvatures.max() <= 1.5 * curvatures[distance <= 32].max()
    greatest = curvatures[distance <= 1].max() if unbounded else curvatures.max()
    return float(greatest or np.abs(loss.slopes(scores, targets)).max() or 1.0)
