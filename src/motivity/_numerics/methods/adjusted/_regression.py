"""The steps of the regression that `_method` states.

Divide each gene's equation by its noise d, and write

    y = (t - c) / d        the response
    x = s W / d            the predictor
    Q                      an orthonormal basis of the covariates s F / d and s Z / d
    h                      the share of each column of Q that is removed: 1 for a fixed effect, less for a random one

With a = Q'y and b = Q'x, the data enter through two numbers for each observation and motif:

    score = Σ h a b - x'y        information = x'x - Σ h b²

The posterior of β has the precision (information + prior) / σ², and the mean score / (information + prior). So all
motifs together cost one sparse product, x'y, for each observation.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from motivity._numerics.methods._base import Inputs
from motivity._numerics.methods.adjusted._design import Design
from motivity._numerics.methods.adjusted._extremity import Extremity
from motivity._numerics.methods.adjusted._joint import Joint, check_joint_size
from motivity._numerics.methods.adjusted._posterior import Estimates, Posterior, summarise
from motivity._numerics.methods.adjusted._predictors import MotifTests, SitePredictors, Statistics
from motivity._numerics.methods.adjusted._response import Response, ResponseFitter
from motivity._numerics.sites import DECOY_WEIGHTS, are_listed, popularity_doubt, without_gain
from motivity._numerics.stats import huber_variance
from motivity._storage import Block

_MOST_EXPLAINED = 0.99
"""A decoy says nothing of the noise if the covariates explain more than this share of its predictor."""
_FEWEST_DECOYS = 32
"""With fewer decoys than this, the noise is the residual's."""
_LEAST_NOISE = 1e-3
_LEAST_NOISE_IN_PANEL = 0.8
"""As shares of the residual's variance. In a small panel a few reads make the noise, and most decoys miss them."""
_PANEL_GENES = 500
_TINY = 1e-30


class NullFit(NamedTuple):
    """The fit of a block of observations without any motif."""

    response: Response
    noise: np.ndarray
    """Each observation's σ²."""
    decoys: Statistics | None
    extremity: "_ExtremityFit | None" = None


class _ExtremityFit(NamedTuple):
    """The same fit of contrasts' extremities."""

    response: Response
    noise: np.ndarray
    is_usable: np.ndarray

    def deviates(self, predictors: SitePredictors) -> Extremity:
        score, information = predictors.statistics(self.response)
        # A score is positive where the motif's genes have low values.
        return Extremity(-score / np.sqrt((information + predictors.prior) * self.noise[:, None]), self.is_usable)


class PlainRegression(NamedTuple):
    """One motif's model with the covariates removed: response = effect × predictor + noise."""

    response: np.ndarray
    """Observations × usable genes. Positive is repressed."""
    predictor: np.ndarray
    """Observations × usable genes."""
    noise_sd: np.ndarray
    prior_sd: np.ndarray
    """Per observation. The effect's prior is normal about zero."""


class Regression:
    """The regressions of any block of ranks on each motif, with all that the observations share prepared."""

    def __init__(self, inputs: Inputs, *, joint: bool = False) -> None:
        sites = inputs.sites
        design = Design.of(inputs.control, inputs.moments, sites, inputs.usable)
        if joint:
            check_joint_size(n_motifs=sites.counts.shape[1], n_genes=design.n_genes)
        self._design = design
        self._responses = ResponseFitter(inputs, design)
        centres = self._responses.centres
        with_extremity = not joint and _suits_extremity(inputs, design)
        prepare = partial(MotifTests.of, design=design, centres=centres, with_extremity=with_extremity)

        self._tests = prepare(*design.predictors(sites))
        self._motifs = self._tests.predictors
        self._joint = Joint(self._motifs, design.basis) if joint else None
        self._doubt = popularity_doubt(sites)
        popularity_removed = design.popularity_removed.astype(np.float32)
        self._lost_to_popularity = popularity_removed @ self._motifs.loadings[design.popularity] ** 2

        self._decoys = None
        self._is_free_decoy = np.zeros(0, bool)
        if sites.background is not None:
            self._decoys = prepare(Block.of(sites.background[:, DECOY_WEIGHTS]), design.weights)
            explained = np.sum(self._decoys.predictors.loadings**2, axis=0)
            self._is_free_decoy = explained < _MOST_EXPLAINED * self._decoys.predictors.squares
        n_free_decoys = np.count_nonzero(self._is_free_decoy)
        self._decoys_set_noise = n_free_decoys >= _FEWEST_DECOYS
        # The residual's noise holds the motif's own genes, and so adds no tails.
        self._noise_freedom = float(n_free_decoys) if self._decoys_set_noise else np.inf

    @property
    def has_decoys(self) -> bool:
        """Whether the fit scores decoys, as it does if there are sequences."""
        return self._decoys is not None

    def fit_null(self, ranks: Block) -> NullFit:
        """Fit the covariates, and measure the noise."""
        response = self._responses(ranks)
        if self._decoys is None:
            return NullFit(response, self._noise(response, None), None)
        decoys = self._decoys.predictors.statistics(response)
        fit = NullFit(response, self._noise(response, decoys), decoys)
        if self._decoys.squared is None:
            return fit
        extremities, is_usable = self._responses.extremity(response)
        noise = self._noise(extremities, self._decoys.squared.statistics(extremities))
        return fit._replace(extremity=_ExtremityFit(extremities, noise, is_usable))

    def _noise(self, response: Response, decoys: Statistics | None) -> np.ndarray:
        noise = response.residual_variance
        if decoys is not None and self._decoys_set_noise:
            # Genes are not independent, so the spread of arbitrary seeds is a truer noise than the residual.
            score = decoys.score[:, self._is_free_decoy].astype(float)
            information = decoys.information[:, self._is_free_decoy].astype(float)
            noise = huber_variance(score**2 / (information + _TINY))
        least_share = _LEAST_NOISE_IN_PANEL if self._design.n_genes < _PANEL_GENES else _LEAST_NOISE
        noise = np.maximum(noise, least_share * response.residual_variance)
        return np.where(response.is_empty, 1, noise)

    def posterior(self, fit: NullFit) -> Posterior:
        """Return the posterior of each motif's effect."""
        statistics = self._motifs.statistics(fit.response)
        if self._joint is not None:
            # A joint fit holds the active list too, which then leaves no mark on the others' popularity.
            estimates = self._joint(statistics.score, fit.response)
        else:
            if self._doubt:
                statistics = self._without_gain_from_popularity(statistics, fit.response)
            estimates = Estimates.one_by_one(statistics, self._motifs.prior)
        return self._summarise(estimates, self._tests, fit)

    def decoy_posterior(self, fit: NullFit) -> Posterior:
        """Return the posterior of each decoy's effect. This uses up `fit.decoys`."""
        if self._decoys is None or fit.decoys is None:
            msg = "Without sequences, the regression has no decoys."
            raise ValueError(msg)
        return self._summarise(Estimates.one_by_one(fit.decoys, self._decoys.predictors.prior), self._decoys, fit)

    def plain(self, ranks: Block, motif: int) -> PlainRegression:
        """Return the regression without covariates that has one motif's posterior. It is dense: pass few rows."""
        fit = self.fit_null(ranks)
        predictor = np.where(fit.response.is_empty[:, None], 0, self._motifs.column(motif))
        predictor = self._without_covariates(predictor, fit.response)
        response = self._without_covariates(-self._responses.dense(fit.response), fit.response)

        posterior = self.posterior(fit)
        prior = self._motifs.prior[motif]
        information = np.sum(predictor**2, axis=1)
        precision = information + prior
        if self._doubt:
            # The response must lose what `_without_gain_from_popularity` took from the score.
            lost_score = np.sum(response * predictor, axis=1) - posterior.mean[:, motif] * precision
            response -= predictor * (lost_score / (information + _TINY))[:, None]
        noise_sd = posterior.sd[:, motif] * np.sqrt(precision)
        usable = self._design.inverse_sds > 0
        return PlainRegression(response[:, usable], predictor[:, usable], noise_sd, noise_sd / np.sqrt(prior))

    def _without_covariates(self, values: np.ndarray, response: Response) -> np.ndarray:
        """Shrink observations × genes values along the covariates, so that their products lose the removed shares."""
        basis = self._design.basis
        shrinkage = 1 - np.sqrt(1 - response.removed)
        return values - (values @ basis * shrinkage) @ basis.T

    def _without_gain_from_popularity(self, statistics: Statistics, response: Response) -> Statistics:
        """Let the removal of popularity weaken a score, but hardly strengthen it: it may be one list's activity."""
        score, information = statistics
        unadjusted = score - self._motifs.adjustment(response, self._design.popularity)
        # Scale it to the same noise as the adjusted score.
        unadjusted *= np.sqrt(information / (information + self._lost_to_popularity + _TINY))
        return Statistics(without_gain(score, unadjusted, self._doubt), information)

    def _summarise(self, estimates: Estimates, tests: MotifTests, fit: NullFit) -> Posterior:
        extremity = None
        if fit.extremity is not None and tests.squared is not None:
            extremity = fit.extremity.deviates(tests.squared)
        residual_freedom = max(self._design.n_genes - self._design.n_fixed, 2)
        return summarise(
            estimates,
            tests,
            noise=fit.noise,
            noise_freedom=self._noise_freedom,
            residual_squares=fit.response.residual_squares,
            residual_freedom=residual_freedom,
            step_ratios=fit.response.steps / np.sqrt(fit.noise) * self._design.noise_per_step,
            extremity=extremity,
        )


def _suits_extremity(inputs: Inputs, design: Design) -> bool:
    """Tell whether the decoys can vouch for that test. Listed genes may share their noisiness, and decoys do not."""
    is_sought_in_sequences = inputs.sites.background is not None and not are_listed(inputs.sites)
    return inputs.control.scale == "fold_change" and is_sought_in_sequences and design.n_genes >= _PANEL_GENES
