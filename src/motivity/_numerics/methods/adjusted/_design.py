"""The gene weights and covariates of the regression. docs/model.md gives the reasons for each."""

from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from motivity._numerics.methods.adjusted._gene_laws import OBS_FOR_HALF, GeneLaws, fit_gene_laws
from motivity._numerics.ranking import Control, Moments
from motivity._numerics.sites import (
    BASE_COUNTS,
    CODON_COUNTS,
    CODON_LENGTH,
    FOURMER_COUNTS,
    WEIGHTED_FOURMERS,
    Sites,
    all_kmers,
    popularity_doubt,
    popularity_terms,
    removed_shares,
)
from motivity._storage import Block

_MOST_GENE_SHARE = 0.5
"""However many observations there are, a gene's own variance makes at most this share of its noise."""
_LEAST_VARIANCE = 1e-6
"""As a share of the mean variance. It keeps the weight of a constant gene finite."""
_SLOPE_PER_LEVEL = 0.5
"""How fast a gene comes to show changes as its mean log expression rises."""

# The trend of the variance is smoothed over this share of the genes, or over the fewest, whichever is more.
_TREND_WIDTH = 0.02
_TREND_FEWEST_GENES = 20
_TREND_BINS = 512

_GENES_PER_FIXED_EFFECT = 3
_GENES_PER_COMPONENT = 10
_MOST_COMPONENTS = 48
# Directions with a smaller sum of squares, relative to that of the weights, are rounding errors.
_LEAST_FIXED_SQUARES = 1e-9
_LEAST_COMPONENT_SQUARES = 1e-6

_PRIOR_CODONS = 50
"""Codon usage is shrunk towards an even one, as if each gene had this many more."""
_CODON_SCALE = 300
"""With this, the leading components of codon usage spread about as much as those of the weighted 4-mers."""
_GC_PER_CODON = np.array([codon.count("G") + codon.count("C") for codon in all_kmers(CODON_LENGTH)])

_C_AND_G = slice(1, 3)
"""Among the counts of A, C, G and T."""


class Design(NamedTuple):
    """Weights and covariates. Arrays cover all genes, and are zero for those that are not usable."""

    inverse_sds: np.ndarray
    """1 / d: what rank scores are multiplied by."""
    weights: np.ndarray
    """s / d: what predictors and covariates are multiplied by. It is how well a gene shows a change, over its noise."""
    basis: np.ndarray
    """Genes × covariates, orthonormal: the fixed effects, doubted popularity, then components of 4-mer composition."""
    popularity_removed: np.ndarray
    """The share that is removed of each direction of doubted popularity."""
    spreads: np.ndarray
    """The variance of each component."""
    n_genes: int
    """The number of usable genes."""
    laws: GeneLaws
    """How the weighted scores are spread, in units of a typical observation's noise."""
    noise_per_step: float
    """A typical observation's noise sd over its step, Σ t² / Σ |t|, with each gene counted as in a motif's variance."""

    @classmethod
    def of(cls, control: Control, moments: Moments, sites: Sites, usable: np.ndarray) -> Self:
        """Build the design from what was fitted to the control, and from the sequences if there are any."""
        genes = _weigh_genes(control, moments, usable)
        covariates = _covariates(control, sites, usable, genes.weights)
        laws, noise_per_step = fit_gene_laws(
            control, moments, usable, genes.variances, genes.inverse_sds, genes.weights
        )
        return cls(
            inverse_sds=_for_all_genes(genes.inverse_sds, usable),
            weights=_for_all_genes(genes.weights, usable),
            basis=_for_all_genes(covariates.basis, usable),
            popularity_removed=covariates.popularity_removed,
            spreads=covariates.spreads,
            n_genes=int(usable.sum()),
            laws=GeneLaws(*(_for_all_genes(values, usable) for values in laws)),
            noise_per_step=noise_per_step,
        )

    @property
    def n_fixed(self) -> int:
        """The number of covariates whose removal does not depend on the observation."""
        return self.basis.shape[1] - len(self.spreads)

    @property
    def popularity(self) -> slice:
        """The columns of the basis that hold doubted popularity."""
        return slice(self.n_fixed - len(self.popularity_removed), self.n_fixed)

    def covariates(self) -> np.ndarray:
        """Return the basis, scaled so that a projection on it takes only the share of popularity that is removed."""
        basis = self.basis.copy()
        basis[:, self.popularity] *= np.sqrt(self.popularity_removed)
        return basis

    def predictors(self, sites: Sites) -> tuple[Block, np.ndarray]:
        """Return genes × motifs site strengths, and the factor that makes each gene's a weighted predictor."""
        if sites.weights is not None:
            return Block.of(sites.weights), self.weights
        scales = self.weights if sites.background is None else self.weights * _per_length(sites.background)
        return Block.of(sites.counts), scales


class _GeneWeights(NamedTuple):
    """The usable genes' part of `Design.inverse_sds` and `Design.weights`, and their variances."""

    inverse_sds: np.ndarray
    weights: np.ndarray
    variances: np.ndarray
    """The best estimate of each gene's variance, for the tails."""


class _Covariates(NamedTuple):
    """The fields of `Design` with these names, for the usable genes."""

    basis: np.ndarray
    popularity_removed: np.ndarray
    spreads: np.ndarray


def _weigh_genes(control: Control, moments: Moments, usable: np.ndarray) -> _GeneWeights:
    """Shrink each gene's variance towards that of genes of its level, and discount the rarely seen ones."""
    observed = moments.variances[usable]
    if control.scale == "fold_change":
        slopes = np.ones(len(observed))
        trend = np.full(len(observed), observed.mean())
    else:
        levels = control.levels[usable].astype(float)
        slopes = -np.expm1(-_SLOPE_PER_LEVEL * levels)
        trend = _trend(levels, observed)

    freedom = moments.n_obs - 1
    share = _MOST_GENE_SHARE * freedom / (freedom + OBS_FOR_HALF)
    floor = _LEAST_VARIANCE * (observed.mean() or 1)
    inverse_sds = (share * observed + (1 - share) * trend + floor) ** -0.5
    # The weights trust a gene's own variance only in part, however well it is known. The tails need all of it.
    variances = trend + share / _MOST_GENE_SHARE * (observed - trend)
    return _GeneWeights(inverse_sds, slopes * inverse_sds, variances)


def _covariates(control: Control, sites: Sites, usable: np.ndarray, weights: np.ndarray) -> _Covariates:
    """Weight the covariates, and make each kind orthogonal to the kinds before it."""
    n_genes = len(weights)
    weights = weights[:, None]
    weight_squares = np.sum(weights**2)
    is_popularity_doubted = bool(popularity_doubt(sites))
    popularity = popularity_terms(sites, usable)

    columns = [np.ones(n_genes)]
    if control.scale != "fold_change":
        columns += _depth_shapes(control, usable)
    if not is_popularity_doubted:
        columns += list(popularity.T)
    if sites.background is not None:
        columns += _length_and_gc(sites.background[usable, BASE_COUNTS])
    if sites.composition is not None:
        columns += _coding_length_and_gc(sites.composition[usable, CODON_COUNTS])
    fixed, _ = _leading(
        np.column_stack(columns) * weights, _LEAST_FIXED_SQUARES * weight_squares, n_genes // _GENES_PER_FIXED_EFFECT
    )

    components = np.empty((n_genes, 0))
    component_squares = np.empty(0)
    if sites.background is not None:
        composition = _composition(sites.background, sites.composition, usable) * weights
        composition -= fixed @ (fixed.T @ composition)
        n_components = min(_MOST_COMPONENTS, n_genes // _GENES_PER_COMPONENT)
        components, component_squares = _leading(composition, _LEAST_COMPONENT_SQUARES * weight_squares, n_components)

    # Popularity that is in doubt is only partly removed, so it takes what the other covariates leave of it.
    others = np.hstack([fixed, components])
    popularity = popularity * weights
    popularity -= others @ (others.T @ popularity)
    n_doubted = popularity.shape[1] if is_popularity_doubted else 0
    doubted, doubted_squares = _leading(popularity, _LEAST_FIXED_SQUARES * weight_squares, n_doubted)
    return _Covariates(
        basis=np.hstack([fixed, doubted, components]),
        popularity_removed=removed_shares(sites, doubted_squares / weight_squares * n_genes),
        spreads=component_squares / weight_squares,
    )


def _depth_shapes(control: Control, usable: np.ndarray) -> list[np.ndarray]:
    """Return the patterns that sequencing depth leaves on scores. Rare genes gain with it; common ones dip to zero."""
    n_batches = control.profiles.shape[0]
    absent = 1 - control.detected.getnnz(axis=0)[usable] / n_batches
    faintness = np.exp(-control.levels[usable].astype(float))
    rare = faintness * absent
    common = faintness * (1 - absent)
    return [absent, rare, rare**3, common, common**2, common**4]


def _length_and_gc(base_counts: np.ndarray) -> list[np.ndarray]:
    """Return the log of the UTR's length, its square, and the GC share less a half."""
    bases = base_counts.astype(float)
    lengths = bases.sum(axis=1)
    log_kilobases = np.log(lengths / 1000)
    gc_share = bases[:, _C_AND_G].sum(axis=1) / lengths
    return [log_kilobases, log_kilobases**2, gc_share - 0.5]


def _coding_length_and_gc(codon_counts: np.ndarray) -> list[np.ndarray]:
    """Return whether a gene has a coding sequence and, if so, the log of its length and its GC share less a half."""
    codons = codon_counts.astype(float)
    n_codons = codons.sum(axis=1)
    is_known = n_codons > 0
    lengths = CODON_LENGTH * np.maximum(n_codons, 1)
    gc_share = codons @ _GC_PER_CODON / lengths
    return [is_known, is_known * np.log(lengths / 1000), is_known * (gc_share - 0.5)]


def _composition(background: np.ndarray, of_transcripts: np.ndarray | None, usable: np.ndarray) -> np.ndarray:
    """Return what any motif's predictor follows in part: 4-mers, counted as its sites are. Transcripts add codons."""
    if of_transcripts is None:
        return background[usable, FOURMER_COUNTS] * _per_length(background)[usable, None]
    codons = of_transcripts[usable, CODON_COUNTS].astype(float)
    n_codons = codons.sum(axis=1, keepdims=True)
    codon_usage = (codons - codons.mean(axis=1, keepdims=True)) / (n_codons + _PRIOR_CODONS)
    return np.hstack([of_transcripts[usable, WEIGHTED_FOURMERS], _CODON_SCALE * codon_usage])


def _per_length(background: np.ndarray) -> np.ndarray:
    """Return the factor that turns a count into a predictor: a site matters less in a long UTR."""
    kilobases = background[:, BASE_COUNTS].sum(axis=1, dtype=float) / 1000
    return (0.5 + kilobases) ** -0.5


def _trend(levels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Smooth values along the quantiles of `levels`. Ties share a result."""
    ordered = np.sort(levels)
    n_below = np.searchsorted(ordered, levels, "left")
    n_not_above = np.searchsorted(ordered, levels, "right")
    quantiles = (n_below + n_not_above) / (2 * len(levels))
    bins = (quantiles * _TREND_BINS).astype(int)
    width = _TREND_BINS * max(_TREND_WIDTH, _TREND_FEWEST_GENES / len(levels))

    def smoothed_sums(terms: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter1d(np.bincount(bins, terms, _TREND_BINS), width, mode="constant")[bins]

    return smoothed_sums(values) / smoothed_sums(np.ones(len(values)))


def _leading(columns: np.ndarray, least_squares: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an orthonormal basis of the columns' leading directions, and their sums of squares."""
    squares, vectors = np.linalg.eigh(columns.T @ columns)
    kept = np.flatnonzero(squares > least_squares)[::-1][:most]
    return columns @ (vectors[:, kept] / np.sqrt(squares[kept])), squares[kept]


def _for_all_genes(values: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Put zeros in the rows of the genes that are not usable."""
    full = np.zeros((len(usable), *values.shape[1:]), values.dtype)
    full[usable] = values
    return full
