"""The distribution of each gene's rank score, from which `_tails` builds that of a motif's sum."""

from typing import NamedTuple

import numpy as np

from motivity._numerics.ranking import Control, Moments

OBS_FOR_HALF = 10
"""With this many observations, a gene's own estimate counts for as much as that of typical genes."""

# The variance and the mean absolute value of the standard logistic law.
LOGISTIC_VARIANCE = np.pi**2 / 3
_LOGISTIC_MAGNITUDE = 2 * np.log(2)
_LARGEST_JUMP = 2
"""In typical jumps. A larger estimate comes from a control that happened to miss the gene."""
_TINY = 1e-30


class GeneLaws(NamedTuple):
    """Each gene's weighted score in a typical observation: a heavy-tailed part plus a normal rest."""

    variances: np.ndarray
    heavy_variances: np.ndarray
    """The variance of the heavy-tailed part."""
    steps: np.ndarray
    """The rise when a sparse gene is detected, or the scale of another gene's logistic part."""
    is_sparse: np.ndarray
    """Whether the gene's control is zero in most batches."""


def fit_gene_laws(
    control: Control,
    moments: Moments,
    usable: np.ndarray,
    variances: np.ndarray,
    inverse_sds: np.ndarray,
    weights: np.ndarray,
) -> tuple[GeneLaws, float]:
    """Return the usable genes' laws, and `Design.noise_per_step`. The last three arguments cover only those genes."""
    n_batches = control.profiles.shape[0]
    centres = np.ravel(moments.centres.sum(axis=0, dtype=float))[usable] / n_batches
    variances = np.maximum(variances, _TINY)
    mean_squares = variances + centres**2

    # Rank scores have logistic tails of at most unit scale. More variance than that moves a gene's scores as a whole.
    heavy_variances = np.minimum(variances, LOGISTIC_VARIANCE)
    steps = np.sqrt(heavy_variances / LOGISTIC_VARIANCE)
    mean_magnitudes = np.sqrt(variances - heavy_variances + (_LOGISTIC_MAGNITUDE * steps) ** 2)

    # A gene whose control is zero scores 0, or jumps by J with probability p. Poisson jumps with a share 1 - 2p of
    # its variance p (1 - p) J² have the same skewness.
    is_sparse = 2 * control.detected.getnnz(axis=0)[usable] < n_batches
    if control.scale != "fold_change" and centres[is_sparse].sum() > 0:
        mean_magnitudes[is_sparse] = np.maximum(centres[is_sparse], 0)
        steps[is_sparse] = _jumps(mean_magnitudes[is_sparse], mean_squares[is_sparse], moments.n_obs)
        poisson_shares = np.sqrt(np.maximum(1 - 4 * variances / steps**2, 0))
        heavy_variances[is_sparse] = (poisson_shares * variances)[is_sparse]
    else:
        is_sparse[:] = False

    importance = (weights * inverse_sds) ** 2
    typical_noise = importance @ variances / np.sum(weights**2)
    typical_step = (importance @ mean_squares) / (importance @ mean_magnitudes)
    units = inverse_sds / np.sqrt(typical_noise)
    laws = GeneLaws(variances * units**2, heavy_variances * units**2, steps * units, is_sparse)
    return laws, np.sqrt(typical_noise) / typical_step


def _jumps(means: np.ndarray, mean_squares: np.ndarray, n_obs: int) -> np.ndarray:
    """Return each sparse gene's score where it is detected: its mean square, p J², over its mean, p J."""
    typical = mean_squares.sum() / means.sum()
    # A gene's own jump counts for as much as the typical one once it has been detected `OBS_FOR_HALF` times.
    jumps = (n_obs * mean_squares + OBS_FOR_HALF * typical**2) / (n_obs * means + OBS_FOR_HALF * typical)
    return np.clip(jumps, typical, _LARGEST_JUMP * typical)
