"""Where the motifs of a set occur."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from motivity._utils import count_by_column

_NOT_BY_GENE = "classes", "words", "largest_share"


class Sites(NamedTuple):
    """Where the motifs of a set occur."""

    counts: sparse.csr_matrix
    """Genes × motifs, int32: non-overlapping occurrences."""
    weights: sparse.csr_matrix | None
    """Genes × motifs, float32: the strength of the sites, where counts do not tell it."""
    expectations: np.ndarray
    """Genes × classes, float32: -ln(1 - P), P being the probability of a site in a random sequence like it."""
    classes: np.ndarray
    """Each motif's column of `expectations`."""
    background: np.ndarray | None = None
    """Genes × features of the sequences, where there are any; see `motivity._numerics.sites._background`."""
    composition: np.ndarray | None = None
    """Genes × features of whole transcripts, for motifs whose weights come from those; see the same module."""
    words: Sequence[str] = ()
    """The motif table's `site` column."""
    decoys: sparse.csr_matrix | None = None
    """Genes × decoys, int32: their counts; see `motivity._numerics.sites._decoys`."""
    popularity: np.ndarray | None = None
    """Genes × 1, int32: the number of regulators that list each gene in a target table."""
    largest_share: float = 0.0
    """Of that table's pairs, held by one regulator or family; see `motivity._numerics.sites._popularity`."""

    def take(self, genes: np.ndarray) -> Self:
        """Select genes by position."""
        by_gene = {name: part for name, part in self._asdict().items() if name not in _NOT_BY_GENE}
        return self._replace(**{name: part[genes] for name, part in by_gene.items() if part is not None})

    def n_genes(self, usable: np.ndarray) -> np.ndarray:
        """Count the usable genes that have a site of each motif."""
        return count_by_column(self.counts, usable)


# One list tells nothing of a gene's probability to be on it, so all genes get that of a typical 7-mer site.
TARGET_PROBABILITY = 0.05


def listed_expectations(n_genes: int) -> np.ndarray:
    """Return `Sites.expectations` for listed targets, which are all of one class."""
    return np.full((n_genes, 1), -np.log1p(-TARGET_PROBABILITY), np.float32)


def are_listed(sites: Sites) -> bool:
    """Tell whether sites come from a target table."""
    return np.array_equal(sites.expectations, listed_expectations(len(sites.expectations)))
