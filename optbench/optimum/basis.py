"""Columns that an unpenalised problem can be solved in.

Newton's method squares the condition number, so it cannot tell a nearly dependent column, which matters, from a
dependent one, which does not. The rows can: subtract what the sound columns explain, and see what is left.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from optbench.optimum.design import Design

_SOUND = 1e-7  # the least share of a column's square that the others may leave unexplained
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Basis:
    """`design` has each doubtful column replaced by its new part, or frozen if it has none."""

    design: Design
    frozen: np.ndarray  # of columns, the intercept's included
    replaced: np.ndarray  # their places
    recipes: np.ndarray  # a column each: the original columns that make a replacement
    null: np.ndarray  # a column each: weights that change no score

    def restore(self, weights: np.ndarray) -> np.ndarray:
        """The shortest weights on the original columns that give the same scores."""
        restored = weights.copy()
        restored[:, self.replaced] = 0
        restored += weights[:, self.replaced] @ self.recipes.T
        if self.null.size:
            restored -= (self.null @ linalg.lstsq(self.null[:-1], restored[:, :-1].T)[0]).T
        return restored


def find_basis(design: Design, intercept: bool) -> Basis:
    gram = design.gram(np.ones(design.X.shape[0]))
    norms = np.sqrt(np.diag(gram))
    usable = np.flatnonzero((norms > 0) & np.append(np.ones(len(norms) - 1, bool), intercept))
    if not len(usable):
        return Basis(design, norms >= 0, usable, np.empty((len(norms), 0)), np.empty((len(norms), 0)))
    # Doubling its length puts the intercept first among the pivots, so that it is never the one replaced.
    lengths = np.where(usable == len(norms) - 1, 0.5, 1.0) * norms[usable]
    scaled = gram[np.ix_(usable, usable)] / np.outer(lengths, lengths)
    factor, pivots, rank, _ = linalg.lapack.dpstrf(scaled, tol=_SOUND)
    sound, doubtful, scale = usable[pivots[:rank] - 1], usable[pivots[rank:] - 1], lengths[pivots[:rank] - 1, None]

    recipes = np.zeros((len(norms), len(doubtful)))
    recipes[doubtful, np.arange(len(doubtful))] = 1 / norms[doubtful]
    blocks = [replace(design, X=design.X[block]) for block in design.blocks(least=4096) if len(doubtful)]
    for _ in range(3 if blocks else 0):
        overlap = sum(block.gradient(block.scores(recipes.T)) for block in blocks)
        recipes[sound] -= linalg.cho_solve((factor[:rank, :rank], False), np.transpose(overlap)[sound] / scale) / scale
    left = np.sqrt(sum((np.sum(block.scores(recipes.T) ** 2, axis=0) for block in blocks), np.zeros(len(doubtful))))
    new = left > _ROUNDING * (norms @ np.abs(recipes))

    frozen = ~np.isin(np.arange(len(norms)), sound)
    basis = Basis(design, frozen, doubtful[:0], recipes[:, :0], recipes[:, ~new])
    return _with_new_parts(basis, doubtful[new], recipes[:, new], norms) if new.any() else basis


def _with_new_parts(basis: Basis, places: np.ndarray, recipes: np.ndarray, norms: np.ndarray) -> Basis:
    parts, sizes, turns = linalg.svd(basis.design.scores(recipes.T), full_matrices=False)
    recipes = recipes @ turns.T
    real = sizes > _ROUNDING * (norms @ np.abs(recipes))
    places, X = places[: real.sum()], basis.design.X
    X = X.copy() if basis.design.dense else X.tolil()
    X[:, places] = parts[:, real]
    frozen = basis.frozen & ~np.isin(np.arange(len(norms)), places)
    design = replace(basis.design, X=X if basis.design.dense else X.tocsr())
    return Basis(design, frozen, places, recipes[:, real] / sizes[real], np.hstack([basis.null, recipes[:, ~real]]))
