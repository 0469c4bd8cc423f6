"""Which candidate targets the expression supports."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from motivity._docs import documented
from motivity._genes import match_genes
from motivity._log import listing, logger, warn
from motivity._memory import require_memory
from motivity._modality import Data, frame, modality
from motivity._paired import genmir
from motivity._paired.site_features import CONTEXT, ENERGY, site_features
from motivity._paired.standardise import Residuals
from motivity._pairing import correlatable, mature_sequences
from motivity._ranking.scale import Scale
from motivity._sample_design import sample_design
from motivity._slots import Changes, check_key
from motivity.sequences._resolve import SequencesLike, resolve_sequences
from motivity.sequences._sequences import Sequences
from motivity.tl._candidates import Candidates, TargetsLike, candidates
from motivity.tl._paired_inputs import log_expression, regulator_levels

FEWEST_SAMPLES = 5
FEWEST_GENES = 10
_COLUMNS = ("source", "target", "log_odds", "probability", "correlation", "prior", "intercept", "regulator", "gene")


@documented
def score_targets(
    mdata: Data,
    *,
    targets: TargetsLike = None,
    sequences: SequencesLike | None = None,
    min_support: int = 1,
    features: str | Iterable[str] | None = None,
    covariates: str | Iterable[str] = (),
    max_sweeps: int = 1000,
    activity: str | None = None,
    layer: str | None = None,
    scale: Scale | Literal["auto"] = "auto",
    mirna_layer: str | None = None,
    mirna_scale: Scale | Literal["auto"] = "auto",
    mod: str = "rna",
    mirna_mod: str = "mirna",
    key_added: str = "target_scores",
) -> None:
    """Score each candidate pair of miRNA and gene by the odds that it is real (GenMiR3; Huang, Frey and Morris 2008).

    A gene's candidates compete to explain its expression, and the prior odds are learnt from the pairs' features.
    Genes and miRNAs are standardised first; those that do not vary are left out.

    Parameters
    ----------
    {mdata}
    {candidates}
    features
        What the prior may depend on. `()` gives the model of expression alone. By default, those of the first two
        kinds that are at hand:

        - `"weight"`, the pair's weight in `targets`, such as TargetScan's context score; `"support"`, the number of
          databases that hold it;
        - `"site_type"`, `"local_au"` and `"position"` of the best site, which need `sequences`;
        - `"energy"`, of hybridisation and of opening the sites, which needs `sequences` and ViennaRNA;
        - any numeric column of a table in `targets`, such as a conservation score.
    covariates
        Columns of `obs` to regress out first, such as tissue or batch, which would otherwise pass for regulation.
    max_sweeps
        The most rounds of updates.
    {levels}
    {key_added}

    Returns
    -------
    Sets `mdata.uns["motivity"]["score_targets"][key_added]`, which :func:`motivity.get.target_scores` reads.
    """
    check_key(key_added)
    if max_sweeps < 1:
        msg = f"max_sweeps must be at least 1, not {max_sweeps}."
        raise ValueError(msg)
    names = None if features is None else _listed(features)
    rna, sequences = modality(mdata, mod), None if sequences is None else resolve_sequences(sequences)
    expression, scale = correlatable(rna, layer, scale)
    var = frame(expression.genes.var)
    found = candidates(rna, var.index, targets, sequences, min_support, _own_columns(names or []))
    levels = regulator_levels(
        mdata, found.table, activity=activity, mod=mod, mirna_mod=mirna_mod, layer=mirna_layer, scale=mirna_scale
    )
    design = sample_design(mdata, mod, _listed(covariates), levels.index, FEWEST_SAMPLES)
    matrix = log_expression(expression, scale, levels.index)
    varying, expressed = Residuals(levels.to_numpy(), design).varying(), Residuals(matrix, design).varying()
    found = found.take(found.table.index.isin(levels.columns[varying]), expressed)
    if found.pairs.empty or expressed.sum() < FEWEST_GENES:
        msg = (
            f"The model needs {FEWEST_GENES} genes that vary, and a candidate pair whose gene and miRNA both do. There "
            f"are {expressed.sum():,} and {len(found.pairs):,}. Use fewer covariates, more genes or wider `targets`."
        )
        raise ValueError(msg)
    var = var[expressed]
    found = found.take(np.isin(range(len(found.table)), found.pairs["regulator"]), np.ones(len(var), bool))
    pairs = found.pairs.sort_values(["gene", "regulator"], ignore_index=True)
    values = _features(found._replace(pairs=pairs), var, names, sequences)
    logger.info(f"scoring {len(pairs):,} pairs of {len(found.table):,} miRNAs; features: {listing(values) or 'none'}")

    require_memory(32 * len(found.table) ** 2, "The products of regulators", "Score fewer regulators at a time.")
    z = np.concatenate([block for _, block in Residuals(levels[found.table.index].to_numpy(), design).blocks()])
    standard = np.column_stack([np.ones(len(pairs)), ((values - values.mean()) / values.std(ddof=0)).fillna(0)])
    starts, mirnas = np.searchsorted(pairs["gene"], np.arange(len(var) + 1)), np.array(pairs["regulator"], np.int64)
    fit = genmir.fit(Residuals(matrix[:, expressed], design).blocks, z, starts, mirnas, standard, max_sweeps)
    if not fit.converged:
        warn(f"The fit had not converged after {max_sweeps} sweeps. Raise `max_sweeps`.")

    scores = {"regulator": mirnas, "gene": pairs["gene"], "log_odds": fit.log_odds, "correlation": fit.correlations}
    samples = {"gain": fit.gains.mean, "gain_sd": fit.gains.sd, "background": fit.background, "variance": fit.variances}
    record = {
        "pairs": pd.DataFrame(scores).assign(prior=standard @ fit.weights),
        "values": values.to_numpy(float),
        "genes": var.index.to_numpy(object),
        "mirnas": found.table.assign(strength=fit.strengths.mean, strength_sd=fit.strengths.sd),
        "samples": pd.DataFrame(samples, levels.index),
        "features": pd.DataFrame({"weight": fit.weights}, ["intercept", *values]),
        "bounds": fit.bounds,
        "converged": fit.converged,
    }
    Changes(records={("score_targets", key_added): record}).apply(mdata)


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _own_columns(names: list[str]) -> list[str]:
    if taken := [name for name in names if name in _COLUMNS]:
        msg = f"A feature cannot be called {listing(taken)}, as the result uses that name. Rename the column."
        raise ValueError(msg)
    return [name for name in names if name != "support"]


def _features(
    found: Candidates, var: pd.DataFrame, names: list[str] | None, sequences: Sequences | None
) -> pd.DataFrame:
    """Return pairs × the features that vary."""
    table = found.pairs.drop(columns=["regulator", "gene"])
    wanted = [*table, *CONTEXT * (sequences is not None)] if names is None else names
    if unknown := [name for name in wanted if name not in {*table, *CONTEXT, ENERGY}]:
        msg = f"There is no feature {listing(unknown)}. Name a column of `targets`, or {listing([*CONTEXT, ENERGY])}."
        raise KeyError(msg)
    if computed := [name for name in wanted if name not in table]:
        if sequences is None:
            msg = f"{listing(computed)} are computed from UTRs. Pass `sequences`: a species, a path or a mapping."
            raise ValueError(msg)
        utrs = np.array([*sequences.values(), ""], object)[match_genes(var, sequences.ids)]
        mirnas = np.array(mature_sequences(found.table, sequences.species, whole=ENERGY in computed), object)
        values = site_features(mirnas[found.pairs["regulator"]], utrs[found.pairs["gene"]], energy=ENERGY in computed)
        table = table.assign(**{n: v for n, v in zip([*CONTEXT, ENERGY], values.T, strict=False) if n in computed})
    constant = [name for name in wanted if table[name].nunique() < 2]
    if constant and names is not None:
        msg = f"{listing(constant)} is unknown or the same for every pair, so it cannot inform the prior. Leave it out."
        raise ValueError(msg)
    return table[[name for name in wanted if name not in constant]].astype(float)
