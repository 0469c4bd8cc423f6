"""A sharper test for contrasts, which counts most the end of the ranking that a motif's genes move towards.

A regulator moves a few of its targets far, and most of them hardly at all. So the best score for a fall is not the
logit of a gene's quantile u but -ln u, as in bayesReact, and for a rise it is -ln(1 - u). Each is half of the logit
plus half of the extremity e = -ln(4 u (1 - u)), which is the same for both. One more regression, of e on the squared
strengths, thus serves both directions. With S and E the two deviates, which are independent under the null,

    m = cos θ |S| + sin θ E

where E counts for at most |S|: genes that are merely noisy show no direction. θ rises with |S|, from zero to its value
for -ln u. A faint effect leaves no trace in E, which would then only tell whether the motif has noisy genes. The null
distribution of m turns it back into a normal deviate.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from motivity._numerics.methods.adjusted._gene_laws import LOGISTIC_VARIANCE
from motivity._storage import Block

_FULL_ANGLE = np.arccos(np.sqrt(LOGISTIC_VARIANCE) / 2)
"""Its cosine is the sd of half the logit. That of -ln u is 1."""
_SHIFT_FOR_HALF = 3.5
"""At this |S|, θ is half of that. With less, motifs with noisy genes pass p = 0.01 too often in contrasts of cells."""

_LEAST_VARIANCE_SHARE = 0.95
"""Scores with less than this share of the logistic variance have a large tie in a tail, which ties E to S."""

# m is tabulated up to a value beyond which it is a normal deviate as it stands.
_TABULATED = np.linspace(0, 12, 241)
_NULL_EXTREMITIES = np.linspace(-10, 10, 101)
_NULL_SHIFTS = np.linspace(0, 30, 601)


class Extremity(NamedTuple):
    """How far out each motif's genes lie, at either end."""

    deviates: np.ndarray
    """Observations × motifs: E."""
    is_usable: np.ndarray
    """For each observation."""


def extremities(scores: Block, n_ranked: int) -> tuple[Block, np.ndarray]:
    """Return e less its value at the unchanged genes, and whether each observation is free enough of ties to use it."""
    matrix = scores.to_csr()
    # The logits themselves average zero, so this is the shift that put the unchanged genes at zero.
    means = matrix @ np.ones(scores.n_genes) / n_ranked
    variances = matrix.power(2) @ np.ones(scores.n_genes) / n_ranked - means**2
    shifts = means.astype(np.float32).repeat(np.diff(scores.indptr))
    values = 2 * np.log(np.cosh((scores.data - shifts) / 2) / np.cosh(shifts / 2))
    return scores._replace(data=values), variances >= _LEAST_VARIANCE_SHARE * LOGISTIC_VARIANCE


def sharpening(shift: np.ndarray, extremity: Extremity) -> np.ndarray:
    """Return the sharper deviate over S, or 1 where there is none."""
    magnitude = np.abs(shift)
    combined = _combined(magnitude, extremity.deviates)
    deviates = combined + np.interp(combined, _TABULATED, _corrections())
    is_sharpened = extremity.is_usable[:, None] & (magnitude > 0)
    return np.divide(deviates, magnitude, out=np.ones(shift.shape, np.float32), where=is_sharpened)


def _combined(magnitude: np.ndarray, extremity: np.ndarray) -> np.ndarray:
    fourth_power = np.square(np.square(magnitude))
    angle = _FULL_ANGLE * fourth_power / (fourth_power + _SHIFT_FOR_HALF**4)
    return np.cos(angle) * magnitude + np.sin(angle) * np.clip(extremity, -magnitude, magnitude)


@cache
def _corrections() -> np.ndarray:
    """Return what turns each tabulated m into the normal deviate that has its two-sided p-value."""
    # For each E, m rises with |S|, so it is exceeded beyond one value of that.
    least_shifts = np.array(
        [np.interp(_TABULATED, _combined(_NULL_SHIFTS, e), _NULL_SHIFTS) for e in _NULL_EXTREMITIES]
    )
    log_weights = special.log_softmax(-(_NULL_EXTREMITIES**2) / 2)
    log_tails = special.logsumexp(log_weights[:, None] + special.log_ndtr(-least_shifts), axis=0)
    return -special.ndtri_exp(log_tails) - _TABULATED
