"""Motifs that are words of one length."""

from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from motivity._jit import kernel
from motivity.motifs._base import Motifs, SequenceMotifs
from motivity.motifs._word_chance import WordClasses, classify, expectations
from motivity.sequences._encoded import BASES, Encoded, word_codes

MAX_K = 8


class Words(SequenceMotifs):
    """Distinct DNA words of one length, in the table's `site` column."""

    @cached_property
    def _letters(self) -> np.ndarray:
        """Motifs × k base codes."""
        return Encoded.of(self.table["site"]).codes.reshape(len(self), -1)

    @cached_property
    def _word_classes(self) -> WordClasses:
        return classify(self._letters)

    @property
    def _classes(self) -> np.ndarray:
        return self._word_classes.labels

    def _count(self, sequences: Encoded) -> np.ndarray:
        return count_words(sequences, self._letters)

    def _expect(self, sequences: Encoded) -> np.ndarray:
        return expectations(sequences.composition, self._word_classes)


def count_words(sequences: Encoded, letters: np.ndarray) -> np.ndarray:
    """Return genes × words non-overlapping occurrences, given words × k base codes."""
    n_words, k = letters.shape
    columns = np.full(4**k, -1, np.int32)
    columns[letters @ 4 ** np.arange(k - 1, -1, -1)] = np.arange(n_words)
    return _count_apart(sequences.codes, sequences.offsets, columns, n_words, k)


@kernel
def _count_apart(codes: np.ndarray, offsets: np.ndarray, columns: np.ndarray, n_words: int, k: int) -> np.ndarray:
    """Count each word's non-overlapping occurrences, from left to right."""
    counts = np.zeros((len(offsets) - 1, n_words), np.int32)
    free_from = np.zeros(n_words, np.int64)
    for gene in range(len(counts)):
        for start, word in enumerate(word_codes(codes[offsets[gene] : offsets[gene + 1]], k), offsets[gene]):
            column = columns[word] if word >= 0 else -1
            if column >= 0 and start >= free_from[column]:
                counts[gene, column] += 1
                free_from[column] = start + k
    return counts


def kmers(k: int) -> Motifs:
    """Make the set of all DNA words of length `k`.

    Parameters
    ----------
    k
        Word length, from 1 to 8.

    Returns
    -------
    4**k motifs in alphabetical order, each named by its word.
    """
    if not isinstance(k, int | np.integer) or not 1 <= k <= MAX_K:
        msg = f"k must be a whole number from 1 to {MAX_K}, not {k!r}. For chosen longer words use `motifs.patterns`."
        raise ValueError(msg)
    words = ["".join(letters) for letters in product(BASES, repeat=k)]
    return Words(pd.DataFrame({"site": words, "members": ""}, index=words))
