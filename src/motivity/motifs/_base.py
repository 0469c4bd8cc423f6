"""What every kind of motif set has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from motivity._numerics.sites import Encoded, Sites
from motivity._utils import compress, spans, thread_map
from motivity.motifs._names import locate

# A block of genes is scanned into dense genes × motifs arrays, which these keep small.
_BLOCK_CELLS = 2**21
_BLOCK_GENES = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Motifs(ABC):
    """A set of motifs. Index it by one or more names to take a subset.

    Attributes
    ----------
    table
        One row per motif, indexed by name. `site` is what is sought, and `members` lists the regulators
        that share it, separated by `/`.
    species
        Scientific name of the species, where it is known.
    """

    table: pd.DataFrame
    species: str | None = None
    needs_sequences: ClassVar[bool] = True
    reads_transcripts: ClassVar[bool] = False
    """Whether sites are weighed by their context, and sought in the coding sequence as well as in the UTR."""

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, names: str | Iterable[str]) -> Self:
        positions = pd.unique(locate(self.table, names))
        return replace(self, table=self.table.iloc[positions])

    def __repr__(self) -> str:
        of_species = f" of {self.species}" if self.species else ""
        return f"{len(self):,} motifs{of_species}\n{self.table}"

    @abstractmethod
    def find(self, sequences: Encoded, var: pd.DataFrame) -> Sites:
        """Find the sites of each gene, given its sequence and its row of `var`."""


class SequenceMotifs(Motifs):
    """Motifs that are found by scanning sequences, a block of genes at a time."""

    def find(self, sequences: Encoded, var: pd.DataFrame) -> Sites:
        """Find the sites of each gene, given its sequence and its row of `var`."""
        classes = self._classes

        def scan(genes: slice) -> tuple[sparse.csr_matrix, sparse.csr_matrix | None, np.ndarray]:
            block = sequences[genes]
            weights = self._weigh(block)
            sparse_weights = None if weights is None else compress(weights)
            return compress(self._count(block)), sparse_weights, self._expect(block)

        blocks = spans(len(sequences), min(_BLOCK_CELLS // len(self), _BLOCK_GENES))
        counts, weights, expectations = zip(*thread_map(scan, blocks, "Finding sites"), strict=True)
        return Sites(
            counts=sparse.vstack(counts, format="csr"),
            weights=None if weights[0] is None else sparse.vstack(weights, format="csr"),
            expectations=np.concatenate(expectations),
            classes=classes,
        )

    @property
    def _classes(self) -> np.ndarray:
        """Motifs of one class have the same probability of occurring in any random sequence."""
        return np.arange(len(self))

    @abstractmethod
    def _count(self, sequences: Encoded) -> np.ndarray:
        """Return dense `Sites.counts` for a block of genes."""

    @abstractmethod
    def _expect(self, sequences: Encoded) -> np.ndarray:
        """Return `Sites.expectations` for a block of genes."""

    def _weigh(self, sequences: Encoded) -> np.ndarray | None:
        """Return dense `Sites.weights` for a block of genes."""
        return None
