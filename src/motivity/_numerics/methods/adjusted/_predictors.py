"""The predictors of the regression, and their products with a response. `_regression` defines x, y, a, b and h."""

from typing import NamedTuple, Self

import numpy as np

from motivity._numerics.methods.adjusted._design import Design
from motivity._numerics.methods.adjusted._product import Product, halve_precision
from motivity._numerics.methods.adjusted._response import Response
from motivity._numerics.methods.adjusted._tails import Tails
from motivity._storage import Block


class Statistics(NamedTuple):
    """All that the data say about each effect, as observations × motifs."""

    score: np.ndarray
    """Σ h a b - x'y."""
    information: np.ndarray
    """x'x - Σ h b²."""


class SitePredictors:
    """The columns x of `diag(scales) @ strengths`, and their sums that do not depend on the observation."""

    def __init__(self, strengths: Block, scales: np.ndarray, design: Design, centres: Block) -> None:
        self.strengths = halve_precision(strengths)
        """Genes × motifs: W, rounded to three digits for speed. It is left behind when this is pickled."""
        self.scales = scales
        self.squares = self.strengths.column_sums(scales**2, power=2).astype(np.float32)
        """x'x."""
        self.prior = np.where(self.squares > 0, self.squares / np.float32(design.n_genes), 1)
        """The prior's precision in units of the noise. It has unit information: it is worth one gene."""

        # This product divides its argument by each gene's noise, as rank scores need. The basis has been divided.
        self.times_predictors = Product(self.strengths, scales * design.inverse_sds, packed=True)
        sds = np.divide(1, design.inverse_sds, out=np.zeros(len(scales)), where=design.inverse_sds > 0)
        self.loadings = self.times_predictors(Block.of(design.basis.T * sds))
        """Covariates × motifs: b."""
        self._centre_products = self.times_predictors(centres)
        self._times_loadings = Product(Block.of(self.loadings))
        self._times_squared_loadings = Product(Block.of(self.loadings**2))

    def __getstate__(self) -> dict[str, object]:
        """Leave behind the matrix that scoring does not need, when the scorer is sent to workers."""
        return {name: value for name, value in vars(self).items() if name != "strengths"}

    def statistics(self, response: Response) -> Statistics:
        """Return the score and the information."""
        score = self._centre_products[response.batches]
        score -= self.times_predictors(response.scores)
        score += self.adjustment(response, slice(None))
        information = self.squares - self._times_squared_loadings(Block.of(response.removed))
        information[response.is_empty] = 0
        return Statistics(score, np.maximum(information, 0, out=information))

    def adjustment(self, response: Response, covariates: slice) -> np.ndarray:
        """Return Σ h a b over some covariates, which is what their removal adds to the score."""
        removed = np.zeros_like(response.removed)
        removed[:, covariates] = response.removed[:, covariates]
        return self._times_loadings(Block.of(response.projections * removed))

    def column(self, motif: int) -> np.ndarray:
        """Return one motif's x."""
        return self.strengths.to_csr()[:, motif].toarray().ravel() * self.scales


class MotifTests(NamedTuple):
    """The motifs, or the decoys, with what their test needs."""

    predictors: SitePredictors
    tails: Tails
    squared: SitePredictors | None
    """The squared strengths, as a gene's spread grows with the square of its effect. Only contrasts have them."""

    @classmethod
    def of(cls, strengths: Block, scales: np.ndarray, design: Design, centres: Block, *, with_extremity: bool) -> Self:
        """Prepare genes × motifs strengths, and the factors that make them predictors."""
        predictors = SitePredictors(strengths, scales, design, centres)
        tails = Tails(predictors.strengths, scales, design.laws, is_skewed=with_extremity)
        if not with_extremity:
            return cls(predictors, tails, None)
        squares = strengths._replace(data=strengths.data**2)
        return cls(predictors, tails, SitePredictors(squares, scales, design, centres))
