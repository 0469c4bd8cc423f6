"""Simulated cells whose activities are known."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from motivity._data import Changes
from motivity._features.activity import find_sites
from motivity._numerics.stats import Noise, draw_activities, draw_counts, lay_out_cells, planted_sites
from motivity._utils import RngLike, documented, require_memory
from motivity.motifs import Motifs, mirna
from motivity.motifs._internal import locate
from motivity.sequences._internal import SequencesLike, example_utrs, resolve_sequences

_DEFAULT_EFFECTS = {"miR-124-3p": 0.5}
_BYTES_PER_COUNT = 16
"""A stored count takes 8 bytes with its index, and is held twice while the blocks are joined."""


@documented
def simulate(
    effects: Mapping[str, Any] | None = None,
    *,
    n_donors: int = 6,
    n_cells: int = 100,
    paired: bool = False,
    depth: float = 5000,
    activity_sd: float = 0.0,
    donor_sd: float = 0.2,
    cell_sd: float = 0.0,
    sequences: SequencesLike | None = None,
    motifs: Motifs | None = None,
    rng: RngLike = 0,
) -> AnnData:
    """Simulate counts of control and treated cells from several donors, with known activities.

    An activity is the mean fall in natural log expression of the genes whose UTR has one site. A miRNA represses each
    gene by the strength that the default model gives it, so sites of every type count, as do those in the coding
    sequence. Other motifs repress per site, up to two. The data thus favour the default model, and cannot judge it
    against others.

    Parameters
    ----------
    effects
        Activities by motif: a number for the treated cells, or an array with a value for every cell. By default,
        0.5 for miR-124-3p.
    n_donors
        The number of donors. Every second one is treated.
    n_cells
        The number of cells per donor. For bulk samples use 1, or 2 if `paired`, and a greater `depth`.
    paired
        Treat every second cell of each donor instead.
    depth
        The typical number of counts per cell.
    activity_sd
        How much the activity of each motif in `effects` varies between donors.
    donor_sd
        How much each gene's log expression varies between donors.
    cell_sd
        How much it varies between cells, beyond the noise of counting.
    sequences
        One per gene. By default :func:`example_utrs`.
    motifs
        By default, the human miRNA families.
    {rng}

    Returns
    -------
    Cells × genes, with the motif matrices stored, ready for :func:`motivity.tl.activity`. `obs` has `donor` and
    `condition`, and `obsm["true_activity"]` is a table with a column per motif of `effects`.

    Examples
    --------
    >>> import motivity as mv
    >>> utrs = dict(list(mv.datasets.example_utrs().items())[:500])
    >>> adata = mv.datasets.simulate({"let-7a-5p": 0.3}, n_cells=10, sequences=utrs)
    >>> adata.shape
    (60, 500)
    """
    if min(n_donors, n_cells) < 1 or depth <= 0 or min(activity_sd, donor_sd, cell_sd) < 0:
        msg = "`n_donors`, `n_cells` and `depth` must be positive, and no standard deviation may be negative."
        raise ValueError(msg)
    rng = np.random.default_rng(rng)
    effects = dict(_DEFAULT_EFFECTS if effects is None else effects)
    motifs = mirna("human") if motifs is None else motifs
    sequences = example_utrs() if sequences is None else resolve_sequences(sequences)
    n_obs = n_donors * n_cells
    require_memory(_BYTES_PER_COUNT * n_obs * min(depth, len(sequences)), "The counts", "Simulate fewer cells.")
    columns = locate(motifs.table, effects) if effects else np.empty(0, int)
    _check_effects(effects, n_obs)

    donors, conditions = lay_out_cells(n_donors, n_cells, paired=paired)
    adata = AnnData(obs=_obs(donors, conditions), var=pd.DataFrame(index=list(sequences)))
    changes = Changes()
    sites = find_sites(adata, motifs, sequences, adata.var_names, changes).sites
    changes.apply(adata)

    activities = draw_activities(list(effects.values()), donors, conditions, activity_sd, rng)
    strengths = sites.weights[:, columns].toarray() if motifs.reads_transcripts and sites.weights is not None else None
    planted = planted_sites(sites.counts[:, columns].toarray(), strengths)
    adata.X = draw_counts(activities, planted, donors, depth, Noise(donor_sd, cell_sd), rng)
    adata.obsm["true_activity"] = pd.DataFrame(activities, adata.obs_names, list(effects))
    return adata


def _check_effects(effects: Mapping[str, Any], n_obs: int) -> None:
    for name, effect in effects.items():
        if np.shape(effect) not in {(), (n_obs,)} or not np.isfinite(effect).all():
            msg = f"The effect of {name!r} must be a finite number, or one for each of the {n_obs:,} cells."
            raise ValueError(msg)


def _obs(donors: np.ndarray, conditions: np.ndarray) -> pd.DataFrame:
    obs = pd.DataFrame(index=[f"cell{cell + 1}" for cell in range(len(donors))])
    obs["donor"] = pd.Categorical.from_codes(donors, [f"donor{donor + 1}" for donor in np.unique(donors)])
    obs["condition"] = pd.Categorical.from_codes(conditions, ["control", "treated"])
    return obs
