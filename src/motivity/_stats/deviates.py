"""Normal deviates, from activities and p-values, and their spread where nothing is active."""

import numpy as np
from scipy import special

FEWEST_DECOYS = 20

_MEDIAN_ABSOLUTE = special.ndtri(0.75)
_HUBER_CUT = 2.5


def deviates_of(activity: np.ndarray) -> np.ndarray:
    """Return the z whose two-sided tail probability is exp(-|activity|), with the activity's sign."""
    return -np.sign(activity) * special.ndtri_exp(-np.abs(activity.astype(float)) - np.log(2))


def deviates_of_pvalues(pvalues: np.ndarray) -> np.ndarray:
    """Return the positive z of two-sided p-values."""
    return -special.ndtri(np.maximum(pvalues, 1e-300) / 2)


def huber_variance(squares: np.ndarray) -> np.ndarray:
    """Estimate each row's variance about zero so that a few large values, from active seeds, do not move it."""
    cut = _HUBER_CUT
    consistency = special.chdtr(3, cut**2) + cut**2 * special.chdtrc(1, cut**2)
    variance = squares.mean(axis=-1)
    for _ in range(8):
        variance = np.minimum(squares, cut**2 * variance[..., None]).mean(axis=-1) / consistency
    return variance


def deflated(deviates: np.ndarray, decoys: np.ndarray) -> np.ndarray:
    """Divide one observation's deviates by the spread of the median motif or decoy, if that exceeds 1."""
    scored = np.abs(np.concatenate([deviates, decoys]))
    scored = scored[scored > 0]
    return deviates / max(np.median(scored) / _MEDIAN_ABSOLUTE, 1) if len(scored) >= FEWEST_DECOYS else deviates
