"""Small inputs with known truth."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

STORAGES = [np.asarray, sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array]


def random_sequences(rng, n_genes, lengths=(100, 1200)):
    sequences = {}
    for gene in range(n_genes):
        gc = rng.uniform(0.3, 0.65)
        codes = rng.choice(4, rng.integers(*lengths), p=[(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2])
        sequences[f"g{gene}"] = np.frombuffer(b"ACGT", np.uint8)[codes].tobytes().decode()
    return sequences


def as_anndata(values, genes=None):
    genes = [f"g{gene}" for gene in range(values.shape[1])] if genes is None else list(genes)
    obs = pd.DataFrame(index=[f"c{cell}" for cell in range(values.shape[0])])
    return AnnData(values, obs=obs, var=pd.DataFrame(index=genes))


def random_counts(rng, n_cells, n_genes, level=0.5):
    rates = level * rng.lognormal(0, 1.5, n_genes) * rng.lognormal(0, 0.3, (n_cells, 1))
    return rng.poisson(rates).astype(np.float32)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


class SiteTypes:
    """Counts each gene's 8mer, 7mer-m8, 7mer-A1, 6mer and two shifted 6mer sites, by plain search."""

    def __init__(self, sequences):
        self.text = np.frombuffer("".join(f"{sequence}NNN" for sequence in sequences.values()).encode(), np.uint8)
        self.ends = np.cumsum([len(sequence) + 3 for sequence in sequences.values()])
        # The first four letters at each position, as one number.
        self.heads = np.lib.stride_tricks.sliding_window_view(self.text, 4).copy().view(np.uint32)[:, 0]

    def count(self, word):
        starts = np.flatnonzero(self.heads == np.frombuffer(word[:4].encode(), np.uint32)[0])
        for offset, letter in enumerate(word[4:].encode(), 4):
            starts = starts[self.text[starts + offset] == letter]
        return np.bincount(np.searchsorted(self.ends, starts, "right"), minlength=len(self.ends))

    def __call__(self, site):
        words = f"{site}A", site, f"{site[1:]}A", site[1:], site[:6], f"{site[2:]}A"
        eight, m8, a1, six, first_six, last_six = map(self.count, words)
        return np.array([eight, m8 - eight, a1 - eight, six - m8 - a1 + eight, first_six - m8, last_six - a1])


def planted_contrasts(sequences, table, n_contrasts, rng, *, n_active=3, ratio_sd=0.4):
    """Return fold changes and contrasts × families true effects.

    Families are active at random, by their prior weights. Each has site-type ratios of its own, each gene its own
    sensitivity, and each contrast a trend in UTR length and composition. Sites have no context, unlike in the model.
    """
    weights = table["prior"].to_numpy(float)
    is_active = rng.random((n_contrasts, len(table))) < np.minimum(n_active * weights / weights.sum(), 0.1)
    sizes = rng.lognormal(0, 0.8, is_active.shape) * np.sqrt(2000 / len(sequences))
    effects = is_active * rng.choice([-1, 1], is_active.shape) * sizes
    trends = np.array([[np.log(len(s)), 10 * s.count("A") / len(s)] for s in sequences.values()])
    changes = rng.logistic(size=(n_contrasts, len(sequences))) + rng.normal(0, 0.3, (n_contrasts, 2)) @ trends.T
    site_types = SiteTypes(sequences)
    for family in np.flatnonzero(is_active.any(axis=0)):
        counts = site_types(table["site"].iloc[family])
        for contrast in np.flatnonzero(is_active[:, family]):
            ratios = np.array([1, 0.5, 0.35, 0.15, 0.07, 0.07]) * rng.lognormal(0, ratio_sd, 6)
            sensitivity = rng.gamma(2, 0.5, len(sequences))
            changes[contrast] -= effects[contrast, family] * sensitivity * np.minimum(ratios @ counts, 3)
    return as_anndata(changes.astype(np.float32), sequences), pd.DataFrame(effects, columns=table.index)
