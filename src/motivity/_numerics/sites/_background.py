"""What is known of each gene apart from the motifs of interest."""

from typing import NamedTuple

import numpy as np

from motivity._numerics.sites._encoded import CODON_LENGTH, Encoded, kmer_letters
from motivity._numerics.sites._seed_sites import SeedIndex
from motivity._utils import spans, thread_map

N_DECOYS = 192

_DECOY_LENGTH = 7
_DECOY_STEP = 10_127
"""About 4**7 over the golden ratio. Such steps spread evenly over all 7-mers."""
_DECOY_INDICES = np.arange(1, N_DECOYS + 1) * _DECOY_STEP % 4**_DECOY_LENGTH
DECOY_LETTERS = kmer_letters(_DECOY_INDICES, _DECOY_LENGTH).astype(np.uint8)
"""Decoys × 7 base codes: the sites of a fixed set of arbitrary seeds."""

# The columns of the background.
BASE_COUNTS = slice(0, 4)
FOURMER_COUNTS = slice(BASE_COUNTS.stop, BASE_COUNTS.stop + 4**4)
DECOY_WEIGHTS = slice(FOURMER_COUNTS.stop, FOURMER_COUNTS.stop + N_DECOYS)

# The columns of the composition of transcripts.
WEIGHTED_FOURMERS = slice(0, 4**4)
CODON_COUNTS = slice(WEIGHTED_FOURMERS.stop, WEIGHTED_FOURMERS.stop + 4**CODON_LENGTH)

_GENES_PER_BLOCK = 2048


class Description(NamedTuple):
    """The fields of `Sites` with these names."""

    background: np.ndarray
    composition: np.ndarray | None


def describe_genes(sequences: Encoded) -> Description:
    """Count the UTRs' bases and 4-mers, and weigh the decoys' sites. Describe whole transcripts too, if given."""
    decoys = SeedIndex.of(DECOY_LETTERS)

    def describe(genes: slice) -> Description:
        block = sequences[genes]
        strengths = decoys.scan(block)
        background = np.hstack([block.composition, block.kmer_counts(4), strengths.weights], dtype=np.float32)
        if block.coding is None:
            return Description(background, None)
        # Three digits are plenty for covariates.
        composition = np.hstack([strengths.composition, block.coding.codon_counts()])
        return Description(background, composition.clip(max=np.finfo(np.float16).max).astype(np.float16))

    blocks = spans(len(sequences), _GENES_PER_BLOCK)
    backgrounds, compositions = zip(*thread_map(describe, blocks, "Describing sequences"), strict=True)
    return Description(np.concatenate(backgrounds), None if sequences.coding is None else np.concatenate(compositions))
