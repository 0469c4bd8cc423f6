"""The default method. docs/model.md gives the reasons for each part.

For each observation and motif, it fits one weighted linear regression over the genes:

    t - c = s (-β W + F α + Z γ) + d ε        ε ~ Normal(0, σ²)

Response (`_response`)
    t is the logit of the gene's rank, and c its centre in the control.
Weights (`_design`)
    d is the gene's noise, and s how well it shows a change. Each gene's equation is divided by d.
Covariates (`_design`)
    F holds fixed effects: lengths, GC share and the patterns of sequencing depth. Z holds components of 4-mer
    and codon composition, which are random effects.
Predictor (`_predictors`)
    W is the strength of the motif's sites in the gene.
Posterior (`_posterior`)
    The effect β has a normal prior that is worth one gene. σ is plugged in, so the posterior is normal too. The
    activity is its two-sided tail at zero, after `_tails` has allowed for sums that a few genes or reads carry. For
    contrasts, `_extremity` sharpens that test.

`_regression` takes these steps in order, and `_joint` fits all motifs at once if asked. `_product` only makes the
matrix products fast. `_model` has the same regression for PyMC and for predictive checks.
"""

import numpy as np
from scipy import special

from motivity._numerics.methods._base import INTERVAL, POSTERIOR, Inputs, Method
from motivity._numerics.methods.adjusted._model import AdjustedModel
from motivity._numerics.methods.adjusted._posterior import Posterior
from motivity._numerics.methods.adjusted._regression import Regression
from motivity._storage import Block
from motivity._utils import tail_probabilities


class Adjusted(Method):
    """Tests whether site strength explains rank scores, beside UTR length, composition and sequencing depth."""

    name = "adjusted"
    model = AdjustedModel
    allows_for_trends = True
    takes_signed_weights = True
    gives_calls = True
    outputs: tuple[str, ...] = POSTERIOR

    def __init__(self, inputs: Inputs, *, interval: float | None = None, joint: bool = False) -> None:
        self._interval_deviates = special.ndtri(tail_probabilities(interval)).astype(np.float32)
        if interval is not None:
            self.outputs = POSTERIOR + INTERVAL
        self._regression = Regression(inputs, joint=joint)
        self.scores_decoys = self._regression.has_decoys

    def __call__(self, ranks: Block) -> list[np.ndarray]:
        """Summarise the posterior of each observation and motif."""
        fit = self._regression.fit_null(ranks)
        return self._outputs(self._regression.posterior(fit))

    def with_decoys(self, ranks: Block) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Summarise the decoys' posteriors too. Their scores are at hand, because they measure the noise."""
        fit = self._regression.fit_null(ranks)
        return self._outputs(self._regression.posterior(fit)), list(self._regression.decoy_posterior(fit))

    def _outputs(self, posterior: Posterior) -> list[np.ndarray]:
        interval = [posterior.mean + deviate * posterior.sd for deviate in self._interval_deviates]
        return [*posterior, *interval]
