"""The response of the regression, and its fit to the covariates alone. `_regression` defines y, a and h."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from motivity._numerics.methods._base import Inputs
from motivity._numerics.methods.adjusted._design import Design
from motivity._numerics.methods.adjusted._extremity import extremities
from motivity._numerics.methods.adjusted._product import Product
from motivity._numerics.ranking import rank_scores
from motivity._storage import Block
from motivity._utils import kernel

_COMPOSITION_VARIANCES = np.logspace(-4, 2, 13)
"""Equally likely values of the variance of composition effects, relative to the noise."""
_LEAST_RESIDUAL = 1e-6
"""As a share of the total sum of squares. Less than this is rounding."""
_EMPTY = -1
"""The batch of an observation in which no gene changed. It selects the last row of the centres, which is zero."""
_TINY = 1e-30

# The columns of the weights of `_sums_of_squares`.
_PLAIN = 0
_BY_IMPORTANCE = 1


class Response(NamedTuple):
    """A block of observations' rank scores, and what they say about the covariates."""

    scores: Block
    """The rank scores t. They are neither centred nor weighted, and so stay sparse."""
    batches: np.ndarray
    """Each observation's row of the centres."""
    projections: np.ndarray
    """Observations × covariates: a."""
    removed: np.ndarray
    """Observations × covariates: h."""
    residual_squares: np.ndarray
    """The sum of squares that the covariates leave."""
    residual_variance: np.ndarray
    """The estimate of σ² that takes genes for independent."""
    steps: np.ndarray
    """Σ t² / Σ |t|: the size of a score that is not zero."""

    @property
    def is_empty(self) -> np.ndarray:
        """Whether no gene changed in each observation."""
        return self.batches == _EMPTY


class ResponseFitter:
    """Turns a block of ranks into a `Response`."""

    def __init__(self, inputs: Inputs, design: Design) -> None:
        self._design = design
        self._n_ranked = int(inputs.control.genes.sum())
        self._batches = inputs.batches
        zeros = sparse.csr_matrix((1, len(design.weights)))
        self.centres = Block.of(sparse.vstack([inputs.moments.centres, zeros]))
        """The centres c of each batch, and a last row for empty observations."""
        self._project = Product(Block.of(design.basis), design.inverse_sds)
        self._projected_centres = self._project(self.centres)
        # A gene's importance is its share in a predictor's sum of squares, scaled to a mean of 1.
        importance = design.weights**2 * design.n_genes / np.sum(design.weights**2)
        self._square_weights = np.column_stack([design.inverse_sds**2, design.inverse_sds**2 * importance])

    def __call__(self, ranks: Block) -> Response:
        """Fit the covariates to each observation."""
        batches = np.where(np.diff(ranks.indptr) > 0, self._batches[ranks.span], _EMPTY)
        return self._fit(rank_scores(ranks, self._n_ranked), batches)

    def extremity(self, response: Response) -> tuple[Response, np.ndarray]:
        """Fit them to the extremities of contrasts, which have no centres. Also mark those that may use the result."""
        values, is_usable = extremities(response.scores, self._n_ranked)
        return self._fit(values, response.batches), is_usable

    def _fit(self, scores: Block, batches: np.ndarray) -> Response:
        design = self._design
        projections = (self._project(scores) - self._projected_centres[batches]).astype(float)
        sums = _sums_of_squares(scores, self.centres, batches, batches.argsort(), self._square_weights)
        total, total_by_importance, score_squares, score_magnitudes = sums.T + _TINY

        removed = np.ones_like(projections)
        removed[:, design.popularity] = design.popularity_removed
        explained = np.sum(projections**2 * removed, axis=1)
        unexplained = np.maximum(total - explained, _LEAST_RESIDUAL * total)
        freedom = max(design.n_genes - projections.shape[1], 1)
        # Noise is measured where predictors have their weight.
        variance = unexplained / freedom * total_by_importance / total

        components = slice(design.n_fixed, None)
        component_squares = projections[:, components] ** 2
        removed[:, components] -= _kept_shares(component_squares / variance[:, None], design.spreads)
        residual_squares = unexplained + np.sum(component_squares * (1 - removed[:, components]), axis=1)
        steps = score_squares / score_magnitudes
        return Response(scores, batches, projections, removed, residual_squares, variance, steps)

    def dense(self, response: Response) -> np.ndarray:
        """Return y for observations × genes."""
        centred = response.scores.to_csr() - self.centres.to_csr()[response.batches]
        return centred.toarray() * self._design.inverse_sds


def _kept_shares(squared_deviates: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Return the share of each component of composition that each observation keeps.

    The components are random effects, averaged over the posterior of their variance. So shallow cells, which show no
    trend, keep the signal that overlaps them.
    """
    kept = 1 / (1 + _COMPOSITION_VARIANCES[:, None] * spreads)
    log_likelihoods = 0.5 * (np.log(kept).sum(axis=1) - np.einsum("oc,vc->ov", squared_deviates, kept))
    probabilities = special.softmax(log_likelihoods, axis=1)
    return np.einsum("ov,vc->oc", probabilities, kept)


@kernel
def _sums_of_squares(
    scores: Block, centres: Block, batches: np.ndarray, by_batch: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return each row's Σ (t - c)² with plain weights and by importance, then Σ t² and Σ |t| by importance.

    Only the row's stored values are visited: each sum starts from that of a row of zeros.
    """
    sums = np.zeros((len(batches), 4))
    centre = np.zeros(scores.n_genes)
    batch = _EMPTY
    plain_of_zeros = 0.0
    important_of_zeros = 0.0
    for row in by_batch:
        if batches[row] != batch:
            batch = batches[row]
            plain_of_zeros = 0.0
            important_of_zeros = 0.0
            centre.fill(0)
            for entry in range(centres.indptr[batch], centres.indptr[batch + 1]):
                column = centres.indices[entry]
                value = np.float64(centres.data[entry])
                centre[column] = value
                plain_of_zeros += value * value * weights[column, _PLAIN]
                important_of_zeros += value * value * weights[column, _BY_IMPORTANCE]
        plain = plain_of_zeros
        important = important_of_zeros
        squares = 0.0
        magnitudes = 0.0
        for entry in range(np.uint64(scores.indptr[row]), np.uint64(scores.indptr[row + 1])):
            gene = np.uint32(scores.indices[entry])
            change = scores.data[entry] * (scores.data[entry] - 2 * centre[gene])
            plain += change * weights[gene, _PLAIN]
            important += change * weights[gene, _BY_IMPORTANCE]
            magnitude = abs(scores.data[entry]) * weights[gene, _BY_IMPORTANCE]
            squares += magnitude * abs(scores.data[entry])
            magnitudes += magnitude
        sums[row, 0] = max(plain, 0.0)
        sums[row, 1] = max(important, 0.0)
        sums[row, 2] = squares
        sums[row, 3] = magnitudes
    return sums
