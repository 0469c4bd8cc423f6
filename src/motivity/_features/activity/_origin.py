"""What each observation carries of how it was scored. It stays right when objects are subset or joined."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from motivity._data import as_number, digest
from motivity._numerics.methods import Inputs
from motivity._numerics.sites import CODON_COUNTS, Sites

UNSCORED = -1
"""The origin of an observation whose scores are NaN. It can be read without computing lazy scores."""


class Origins(NamedTuple):
    """The columns of a result's origin in `obsm`."""

    origins: np.ndarray
    """`origin_of` the call that scored the observation, or `UNSCORED`."""
    batches: np.ndarray
    """Its row of the control's profiles, or -1 if it was empty."""
    checksums: np.ndarray
    """A hash of its expression values."""

    @classmethod
    def from_array(cls, array: Any) -> Self:
        """Read the array in `obsm`."""
        return cls(*np.asarray(array).T)

    def to_array(self) -> np.ndarray:
        """Return the array for `obsm`."""
        return np.column_stack(self).astype(np.int64)


def origin_of(
    inputs: Inputs, genes: pd.Index, motifs: pd.DataFrame, method: str, options: Mapping[str, Any], site_model: int
) -> int:
    """Return a checksum of the method, motifs and control, which no order of genes or storage changes.

    It leaves out the observations, so all that are scored against one reference share it.
    """
    parts: list[Any] = [method, sorted(options.items()), *motifs.index, site_model, _has_coding(inputs.sites)]
    control = inputs.control
    # Each contrast has a control of its own, whether or not it is scored together with others.
    if control.scale != "fold_change":
        order = genes.argsort()
        parts += [control.scale, control.library_size if control.scale == "counts" else None]
        parts += [motifs["n_genes"].to_numpy(np.int64)]
        for by_gene in control.profiles, inputs.moments.centres:
            batches, columns, values = sparse.find(by_gene[:, order])
            parts += [batches.astype(np.int64), columns.astype(np.int64), values.astype(np.float32)]
    return as_number(digest(*parts))


def _has_coding(sites: Sites) -> bool:
    return sites.composition is not None and bool(sites.composition[:, CODON_COUNTS].any())
