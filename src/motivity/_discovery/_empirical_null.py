"""The null distribution of a test, estimated from the other tests of its kind, most of which have no effect.

Genes vary together, so tests that take them to be independent are shifted and too widely spread.
"""

import numpy as np
from scipy import linalg, special

from motivity._stats.deviates import HUBER_CUT, deviates_of, huber_variance, null_variances

_ITERATIONS = 15
_WORDS_PER_COEFFICIENT = 15


def f_sizes(statistic: np.ndarray, n_free: int) -> np.ndarray:
    """Return -ln P(F(1, n_free) > statistic), which stays finite where the probability underflows."""
    p, a = special.fdtrc(1, n_free, statistic), n_free / 2
    sizes, is_far = -np.log(np.maximum(p, 1e-300)), p < 1e-300
    odds = statistic[is_far] / n_free
    # The first two terms of the incomplete beta function's series in 1 / odds.
    series = np.log1p(-0.5 / ((a + 1) * odds)) + 0.5 * np.log1p(1 / odds)
    sizes[is_far] = a * np.log1p(odds) + np.log(a) + special.betaln(a, 0.5) - series
    return sizes


class WordNull:
    """Judges each word against the words of similar frequency and composition.

    A trend with UTR length moves words according to their frequency, and one with GC content according to their bases.
    """

    def __init__(self, words: np.ndarray, k: int, n_genes: np.ndarray) -> None:
        bases = words[:, None] // 4 ** np.arange(k) % 4
        composition = np.eye(4)[bases].sum(axis=1)
        dinucleotides = np.eye(16)[4 * bases[:, 1:] + bases[:, :-1]].sum(axis=1)
        frequency = np.log(n_genes)[:, None]
        trend = frequency ** [1, 2, 3]
        self._of_mean = _basis([frequency, composition, trend, dinucleotides, dinucleotides * frequency])
        self._of_variance = _basis([frequency, composition, trend, composition**2, dinucleotides])

    def calibrate(self, activity: np.ndarray) -> np.ndarray:
        """Turn the words' activities under a test of independent genes into those under the empirical null."""
        n_free = len(activity) - self._of_mean.shape[1]
        if n_free < 1:
            return np.zeros(len(activity))
        residuals = deviates_of(activity)
        residuals -= np.median(residuals)
        for _ in range(_ITERATIONS):
            limit = HUBER_CUT * np.sqrt(huber_variance(residuals**2))
            residuals -= self._of_mean @ (self._of_mean.T @ np.clip(residuals, -limit, limit))
        variances = null_variances(residuals**2 * len(residuals) / n_free, self._of_variance)
        return np.sign(residuals) * f_sizes(residuals**2 / variances, n_free)


def _basis(blocks: list[np.ndarray]) -> np.ndarray:
    """Span an intercept and as many of the leading blocks of covariates as the number of words can support."""
    design = np.ones((len(blocks[0]), 1))
    for block in blocks:
        if len(design) < _WORDS_PER_COEFFICIENT * (design.shape[1] + block.shape[1]):
            break
        design = np.column_stack([design, block])
    return linalg.orth(design) if len(design) else design
