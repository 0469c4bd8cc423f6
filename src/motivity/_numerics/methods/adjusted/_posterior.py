"""The normal posterior of each effect, with its activity and Bayes factor."""

from typing import NamedTuple, Self

import numpy as np

from motivity._numerics.methods._activity_scale import activity_of
from motivity._numerics.methods.adjusted._extremity import Extremity, sharpening
from motivity._numerics.methods.adjusted._predictors import MotifTests, Statistics
from motivity._numerics.methods.adjusted._tails import faded
from motivity._utils import kernel, log32


class Estimates(NamedTuple):
    """The posterior of each observation and motif, before the noise is plugged in."""

    mean: np.ndarray
    precision: np.ndarray
    """In units of the noise."""
    n_fitted: int
    """The number of motifs in each regression."""
    jointly_explained: np.ndarray
    """Each observation's sum of squares that all motifs explain together. It is empty unless the fit is joint."""

    @classmethod
    def one_by_one(cls, statistics: Statistics, prior: np.ndarray) -> Self:
        """Fit each motif on its own. The information is overwritten, which saves allocating an array."""
        precision = np.add(statistics.information, prior, out=statistics.information)
        return cls(statistics.score / precision, precision, n_fitted=1, jointly_explained=np.empty(0))


class Posterior(NamedTuple):
    """Arrays of observations × motifs, in the order of `POSTERIOR`."""

    activity: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    log_bf: np.ndarray


def summarise(
    estimates: Estimates,
    tests: MotifTests,
    *,
    noise: np.ndarray,
    noise_freedom: float,
    residual_squares: np.ndarray,
    residual_freedom: int,
    step_ratios: np.ndarray,
    extremity: Extremity | None,
) -> Posterior:
    """Plug in each observation's noise variance, and test each effect.

    The residual is that of the covariates alone. `noise_freedom` and `step_ratios` are as `Tails` takes them.
    """
    mean, precision, n_fitted, jointly_explained = estimates
    noise = noise * residual_freedom / max(residual_freedom - n_fitted, 1)
    z, sd = _standardise(mean, precision, noise, jointly_explained, residual_squares, 1 / residual_freedom)
    tested_mean = mean
    if extremity is not None:
        factors = sharpening(z, extremity)
        tested_mean = mean * factors
        z *= factors
    corrected_z = tests.tails(z, step_ratios, noise_freedom)
    # The two arrays of deviates are overwritten, which saves allocating two more.
    activity = corrected_z
    log_bf = z
    _weigh_evidence(tested_mean, sd, precision, tests.predictors.prior, activity, log_bf)
    return Posterior(activity, mean, sd, log_bf)


@kernel
def _standardise(
    mean: np.ndarray,
    precision: np.ndarray,
    noise: np.ndarray,
    jointly_explained: np.ndarray,
    residual_squares: np.ndarray,
    least_share: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the deviate that tests for no effect, and the posterior sd.

    The sd does not count what the fitted motifs explain as noise. The test does count the motif's own part, or else
    one read in a small panel would both make the score and remove the noise.
    """
    z = np.empty_like(mean)
    sd = np.empty_like(mean)
    one = np.float32(1)
    is_joint = len(jointly_explained) > 0
    for row in range(len(mean)):
        inverse_residual = np.float32(1 / residual_squares[row])
        left_by_all = one - np.float32(jointly_explained[row] / residual_squares[row]) if is_joint else np.float32(0)
        variance = np.float32(noise[row])
        means = mean[row]
        precisions = precision[row]
        deviates = z[row]
        sds = sd[row]
        for motif in range(len(means)):
            # Both are shares of the residual.
            explained = inverse_residual * means[motif] * means[motif] * precisions[motif]
            unexplained = max(left_by_all if is_joint else one - explained, np.float32(least_share))
            sds[motif] = np.sqrt(variance * unexplained / precisions[motif])
            deviates[motif] = means[motif] / np.sqrt(variance * (unexplained + explained) / precisions[motif])
    return z, sd


@kernel
def _weigh_evidence(
    mean: np.ndarray, sd: np.ndarray, precision: np.ndarray, prior: np.ndarray, activity: np.ndarray, log_bf: np.ndarray
) -> None:
    """Turn the corrected deviates that `activity` holds into activities, and write the log Bayes factors."""
    z = np.empty(mean.shape[1], np.float32)
    for row in range(len(mean)):
        for motif in range(len(z)):
            z[motif] = faded(activity[row, motif], mean[row, motif] / sd[row, motif])
        for motif in range(len(z)):
            log_bf[row, motif] = np.float32(0.5) * (z[motif] * z[motif] + log32(prior[motif] / precision[row, motif]))
        for motif in range(len(z)):
            activity[row, motif] = activity_of(np.float64(z[motif]))
