"""Motifs that stand for no regulator. Their scores show what a motif picks up by chance."""

import numpy as np
import pandas as pd
from scipy import sparse

from motivity._sparse import compress
from motivity.motifs._background import BASE_COUNTS, DECOY_LETTERS
from motivity.motifs._base import Sites
from motivity.motifs._targets import TARGET_PROBABILITY, listed_expectations
from motivity.motifs._word_chance import classify, expectations
from motivity.motifs._words import count_words
from motivity.sequences._encoded import BASES, Encoded


def decoy_counts(sequences: Encoded) -> sparse.csr_matrix:
    """Count the sites of the decoy seeds in each gene."""
    return compress(count_words(sequences, DECOY_LETTERS))


def decoy_gene_sets(genes: pd.Index) -> sparse.csr_matrix:
    """Draw arbitrary gene sets, for want of sequences. A gene's sets follow from its name alone."""
    hashes = pd.util.hash_array(genes.to_numpy(object), categorize=False)
    draws = pd.util.hash_array(hashes[:, None] + np.arange(len(DECOY_LETTERS), dtype=np.uint64))
    return sparse.csr_matrix(draws < TARGET_PROBABILITY * 2.0**64, dtype=np.int32)


def decoy_sites(sites: Sites) -> Sites | None:
    """Return the decoys of the same genes as a motif set of their own, if they were counted."""
    if sites.decoys is None:
        return None
    if sites.background is None:
        n_genes, n_decoys = sites.decoys.shape
        return Sites(sites.decoys, None, listed_expectations(n_genes), np.zeros(n_decoys, int), words=[""] * n_decoys)
    classes = classify(DECOY_LETTERS)
    composition = np.rint(sites.background[:, BASE_COUNTS]).astype(np.int64)
    return Sites(
        counts=sites.decoys,
        weights=None,
        expectations=expectations(composition, classes),
        classes=classes.labels,
        background=sites.background,
        words=["".join(BASES[base] for base in letters) for letters in DECOY_LETTERS],
    )
