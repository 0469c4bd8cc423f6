"""Sequences as one array of base codes, for kernels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from motivity._utils import kernel

BASES = "ACGT"
MASKED = 4
"""The code of every letter but A, C, G and T."""
CODON_LENGTH = 3

_CODES = bytes(BASES.index(chr(byte)) if chr(byte) in BASES else MASKED for byte in range(256))


@dataclass(frozen=True)
class Encoded:
    """Sequence `i` is `codes[offsets[i] : offsets[i + 1]]`. A gene without a sequence is empty."""

    codes: np.ndarray
    offsets: np.ndarray
    coding: "Encoded | None" = None
    """The coding sequences that precede the same genes' UTRs. Only the sites of seeds are sought there."""

    @classmethod
    def of(cls, sequences: Iterable[str], coding: Iterable[str] | None = None) -> Self:
        """Encode upper-case DNA."""
        sequences = list(sequences)
        letters = bytearray("".join(sequences), "ascii", errors="replace")
        codes = np.frombuffer(letters.translate(_CODES), np.uint8)
        offsets = np.cumsum([0, *map(len, sequences)])
        return cls(codes, offsets, None if coding is None else cls.of(coding))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, genes: slice) -> Self:
        coding = None if self.coding is None else self.coding[genes]
        return type(self)(self.codes, self.offsets[genes.start : genes.stop + 1], coding)

    @cached_property
    def composition(self) -> np.ndarray:
        """Genes × 4 counts of A, C, G and T."""
        return self.kmer_counts(1)

    @property
    def lengths(self) -> np.ndarray:
        """The number of unmasked bases of each gene."""
        return self.composition.sum(axis=1)

    def kmer_counts(self, k: int) -> np.ndarray:
        """Count every k-mer, overlapping occurrences included: genes × 4**k, in alphabetical order."""
        return _count_kmers(self.codes, self.offsets, k, step=1)

    def codon_counts(self) -> np.ndarray:
        """Count the triplets in the frame of the first base: genes × 64, in alphabetical order."""
        return _count_kmers(self.codes, self.offsets, CODON_LENGTH, step=CODON_LENGTH)


@kernel
def kmer_codes(sequence: np.ndarray, k: int) -> np.ndarray:
    """Return the alphabetical index of the k-mer at each start, or -1 where it has a masked base."""
    kmers = np.empty(max(len(sequence) - k + 1, 0), np.int32)
    last_k_bases = (1 << (2 * k)) - 1  # a mask, at two bits to a base
    kmer = 0
    n_unmasked = 0
    for end, base in enumerate(sequence):
        kmer = ((kmer << 2) | (base & 3)) & last_k_bases
        n_unmasked = 0 if base == MASKED else n_unmasked + 1
        if end >= k - 1:
            kmers[end - k + 1] = kmer if n_unmasked >= k else -1
    return kmers


@kernel
def _count_kmers(codes: np.ndarray, offsets: np.ndarray, k: int, step: int) -> np.ndarray:
    counts = np.zeros((len(offsets) - 1, 1 << (2 * k)), np.int32)
    for gene in range(len(counts)):
        for kmer in kmer_codes(codes[offsets[gene] : offsets[gene + 1]], k)[::step]:
            if kmer >= 0:
                counts[gene, kmer] += 1
    return counts


def kmer_indices(letters: np.ndarray) -> np.ndarray:
    """Return the alphabetical index of each row of k-mers × k base codes."""
    return letters @ _place_values(letters.shape[1])


def kmer_letters(indices: np.ndarray, k: int) -> np.ndarray:
    """Return k-mers × k base codes, given the k-mers' alphabetical indices."""
    return indices[:, None] // _place_values(k) % 4


def _place_values(k: int) -> np.ndarray:
    return 4 ** np.arange(k - 1, -1, -1)


def all_kmers(k: int) -> list[str]:
    """Spell out the k-mers in alphabetical order."""
    return ["".join(letters) for letters in product(BASES, repeat=k)]


def reverse_complement(dna: str) -> str:
    """Return the opposite strand of upper-case DNA."""
    return dna[::-1].translate(str.maketrans("ACGT", "TGCA"))
