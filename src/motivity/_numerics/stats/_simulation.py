"""Counts from known activities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from motivity._utils import compress, thread_map

_BLOCK_VALUES = 2**20
_ABUNDANCE_SD = 2.0
"""The spread of natural log expression between genes."""
_DEPTH_SD = 0.3
"""The spread of natural log depth between cells."""
_MOST_SITES = 2
"""Further sites do not repress a gene further."""


class Noise(NamedTuple):
    """Standard deviations of the natural log of each gene's expression."""

    donor: float
    cell: float


def lay_out_cells(n_donors: int, n_cells: int, *, paired: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's donor, and its condition: 1 in every second donor or, if `paired`, cell; and otherwise 0."""
    donors, places_in_donor = np.divmod(np.arange(n_donors * n_cells), n_cells)
    alternating = places_in_donor if paired else donors
    return donors, alternating % 2


def draw_activities(
    effects: Sequence[ArrayLike], donors: np.ndarray, conditions: np.ndarray, donor_sd: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw cells × motifs. A motif's effect is a value for each cell, or one number for the treated cells."""
    n_donors = donors.max() + 1
    activities = rng.normal(0, donor_sd, (n_donors, len(effects)))[donors]
    for motif, effect in enumerate(map(np.asarray, effects)):
        activities[:, motif] += effect if effect.ndim else effect * conditions
    return activities


def planted_sites(counts: np.ndarray, strengths: np.ndarray | None) -> np.ndarray:
    """Return genes × motifs: the repression by a unit of activity, which is 1 on average for a gene with one site."""
    if strengths is None:
        return np.minimum(counts, _MOST_SITES).astype(float)
    has_one_site = counts == 1
    n_genes = has_one_site.sum(axis=0)
    of_one_site = np.sum(strengths * has_one_site, axis=0) / np.maximum(n_genes, 1)
    return strengths / np.where(n_genes > 0, of_one_site, 1)


def draw_counts(
    activities: np.ndarray, sites: np.ndarray, donors: np.ndarray, depth: float, noise: Noise, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Draw Poisson counts whose log rate falls by activities (cells × motifs) times sites (genes × motifs)."""
    n_genes = len(sites)
    n_cells = len(donors)
    n_donors = donors.max() + 1
    log_abundances = rng.normal(0, _ABUNDANCE_SD, n_genes)
    donor_profiles = log_abundances + rng.normal(0, noise.donor, (n_donors, n_genes))
    depths = depth * rng.lognormal(0, _DEPTH_SD, (n_cells, 1))

    def draw_block(task: tuple[slice, np.random.Generator]) -> sparse.csr_matrix:
        cells, block_rng = task
        log_rates = donor_profiles[donors[cells]] - activities[cells] @ sites.T
        if noise.cell:
            log_rates += block_rng.normal(0, noise.cell, log_rates.shape)
        rates = np.exp(log_rates - log_rates.max(axis=1, keepdims=True))
        means = rates * (depths[cells] / rates.sum(axis=1, keepdims=True))
        return compress(block_rng.poisson(means).astype(np.float32))

    # The blocks are fixed, so that the counts do not depend on the number of threads.
    block_cells = max(_BLOCK_VALUES // n_genes, 1)
    blocks = [slice(start, start + block_cells) for start in range(0, n_cells, block_cells)]
    tasks = list(zip(blocks, rng.spawn(len(blocks)), strict=True))
    return sparse.vstack(list(thread_map(draw_block, tasks, "Simulating")), format="csr")
