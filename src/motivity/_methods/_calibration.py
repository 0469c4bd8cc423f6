"""Calibrate a published test against decoys.

cWords and miTEA-HiRes take genes for exchangeable. In real data the ranking follows UTR length and composition, and so
does any motif's gene set. The decoys show what a set's share in those trends is worth, and the noise that remains.
"""

import numpy as np
from scipy import sparse

from motivity._methods._activity import activities
from motivity._stats.deviates import FEWEST_DECOYS, deviates_of, huber_variance
from motivity.motifs._background import BASE_COUNTS
from motivity.motifs._base import Sites

_OUTLIER = 3.0
"""In sds. A decoy beyond it echoes an active motif, and is left out of the second fit."""

_DECOYS_PER_TERM = 10


class Calibration:
    """Turns the published activities of the motifs and the decoys into calibrated ones."""

    def __init__(self, motifs: Sites, decoys: Sites, usable: np.ndarray) -> None:
        trends = _gene_trends(motifs.background, usable)
        self._motif_terms = _terms(motifs.counts[usable], trends)
        self._decoy_terms = _terms(decoys.counts[usable], trends)

    def __call__(self, motifs: np.ndarray, decoys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Calibrate observations × motifs and observations × decoys activities in place. Zeros stay zeros."""
        for of_motifs, of_decoys in zip(motifs, decoys, strict=True):
            is_scored = of_decoys != 0
            deviates = deviates_of(of_decoys[is_scored])
            # In shallow cells the published test is cautious already, and a fitted trend would only add noise.
            if len(deviates) < FEWEST_DECOYS or np.mean(deviates**2) <= 1:
                continue
            coefficients, sd = _fit(self._decoy_terms[is_scored], deviates)
            for activity, terms in (of_motifs, self._motif_terms), (of_decoys, self._decoy_terms):
                calibrated = activities((deviates_of(activity) - terms @ coefficients) / sd)
                activity[:] = np.where(activity != 0, calibrated, 0)
        return motifs, decoys


def _gene_trends(background: np.ndarray | None, usable: np.ndarray) -> np.ndarray:
    """Return usable genes × standardised features: log length, and the shares of A, C and G."""
    if background is None:
        return np.empty((usable.sum(), 0))
    bases = background[usable, BASE_COUNTS].astype(float)
    lengths = np.maximum(bases.sum(axis=1, keepdims=True), 1)
    features = np.hstack([np.log(lengths), bases[:, :3] / lengths])
    features -= features.mean(axis=0)
    sds = features.std(axis=0)
    return features / np.where(sds > 0, sds, 1)


def _terms(counts: sparse.csr_matrix, trends: np.ndarray) -> np.ndarray:
    """Return motifs × terms: how far each gene set leans on each trend, in the sds of a random set of its size."""
    members = (counts != 0).astype(np.float32)
    sizes = members.getnnz(axis=0)
    sds = np.sqrt(np.maximum(sizes * (1 - sizes / len(trends)), 1))
    return members.T @ trends / sds[:, None]


def _fit(terms: np.ndarray, deviates: np.ndarray) -> tuple[np.ndarray, float]:
    """Regress the decoys' deviates on the terms. The noise is never taken for less than the published test's."""
    if len(deviates) < _DECOYS_PER_TERM * terms.shape[1]:
        terms = np.zeros_like(terms)
    kept = np.ones(len(deviates), bool)
    for _ in range(2):
        coefficients = np.linalg.lstsq(terms[kept], deviates[kept])[0]
        residuals = deviates - terms @ coefficients
        sd = np.sqrt(max(huber_variance(residuals**2) * len(deviates) / (len(deviates) - terms.shape[1]), 1))
        kept = np.abs(residuals) < _OUTLIER * sd
    return coefficients, sd
