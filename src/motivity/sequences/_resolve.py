"""Turn the `sequences` argument into sequences."""

import difflib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from motivity._resources import COMMON_NAMES, as_species
from motivity._utils import listing
from motivity.sequences._example import BUNDLED_NAME, example_utrs
from motivity.sequences._read import read
from motivity.sequences._reference import utrs
from motivity.sequences._sequences import Sequences

SequencesLike: TypeAlias = str | PathLike[str] | Mapping[str, str]


def resolve_sequences(sequences: SequencesLike) -> Sequences:
    """Accept a species, the name of the bundled set, a path or a mapping."""
    if isinstance(sequences, Sequences):
        return sequences
    if isinstance(sequences, Mapping | pd.Series):
        return Sequences(sequences)
    if not isinstance(sequences, str | PathLike):
        msg = (
            "`sequences` must be a species, the path of a file, or a mapping from gene name to sequence, "
            f"not {type(sequences).__name__}."
        )
        raise TypeError(msg)
    if isinstance(sequences, str) and not Path(sequences).expanduser().is_file():
        if sequences.lower() == BUNDLED_NAME:
            return example_utrs()
        if species := as_species(sequences):
            return utrs(species)
        near = difflib.get_close_matches(sequences.lower(), [*COMMON_NAMES, BUNDLED_NAME])
        hint = f"Did you mean {listing(near)}?" if near else "Give a path, or a name such as 'mouse' or 'Ovis aries'."
        msg = f"{sequences!r} is neither a file nor a known species. {hint}"
        if Path(sequences).suffix:
            raise FileNotFoundError(msg)
        raise ValueError(msg)
    return read(sequences)
