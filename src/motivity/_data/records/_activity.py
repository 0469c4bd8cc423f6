"""The records of ranks, motif sets and activities."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from motivity._numerics.ranking import Scale


class ControlChoice(TypedDict):
    """What observations were compared with."""

    kind: Literal["median", "group", "fixed", "none"]
    """`"fixed"` is a profile or a reference. Fold changes have `"none"`."""
    key: NotRequired[str]
    """The column of `obs` that names a control group."""
    groups: NotRequired[Sequence[str]]
    source: NotRequired[str]
    """What a fixed control came from."""
    batch_key: NotRequired[str]
    batches: NotRequired[Sequence[str]]
    """The label of each of the control's profiles."""


class RanksRecord(TypedDict):
    """`uns["motivity"]["ranks"]`: the latest ranking, which the next call reuses if it still fits."""

    layer: str
    scale: Scale
    chosen: dict[str, bool]
    """Whether the user named the layer and the scale. If not, they are detected anew."""
    control: ControlChoice
    library_size: float
    floor: NotRequired[np.ndarray]
    """The floor of each batch's logs. Format 1 has none."""
    observations: str
    """A fingerprint of the observations' names."""
    n_obs: int
    signed: bool
    """Whether any value was negative."""
    values: str
    """A fingerprint of the matrix."""
    fingerprint: str


class MotifSetRecord(TypedDict):
    """`uns["motivity"]["motifs"]`, `["motifs_2"]` and so on: a motif set whose matrices are in `varm`."""

    table: pd.DataFrame
    keys: Sequence[str]
    """Its keys in `varm`."""
    fingerprint: str
    sequences: NotRequired[str]
    """Where the sequences came from."""
    site_model: NotRequired[int]
    """The version of the model that weighed the sites of seeds."""
    largest_share: NotRequired[float]
    """See `Sites.largest_share`."""


class LatestRecord(TypedDict):
    """`uns["motivity"]["latest"]`: what a call uses if it is given no motifs."""

    motif_set: str


class ResultParams(TypedDict, total=False):
    """How a result was made. Joining objects drops the entries in which they differ."""

    layer: str
    scale: Scale
    control: ControlChoice
    motif_set: str
    """The key of its `MotifSetRecord`."""
    sequences: str
    site_model: int
    """That of its motif set."""
    package_version: str


class FittedControl(TypedDict, total=False):
    """What belongs with a result's control in `varm`. It is empty where a result of format 1 had lost its control."""

    suffix: str
    """How the `varm` keys end."""
    library_size: float
    floor: np.ndarray | float
    n_obs: int


class Fingerprints(TypedDict):
    """The fingerprints of a result's inputs."""

    ranks: str
    motifs: str
    values: NotRequired[str]
    """That of the whole matrix, for results of format 1, which have none by observation."""


class ResultRecord(TypedDict):
    """`uns["motivity"]["results"][key]`, or `uns["motivity"]["scores"]` in streamed output.

    Results of format 1 lack the fields that are not required.
    """

    method: str
    options: dict[str, Any]
    params: ResultParams
    fitted: FittedControl
    inputs: Fingerprints
    batch_key: str
    """Empty without batches."""
    motifs: pd.DataFrame
    """The motif table. Streamed output keeps it in `var`."""
    outputs: Sequence[str]
    """The names of the motifs' arrays."""
    decoys: NotRequired[Sequence[str]]
    """The names of the decoys' arrays."""
    n_genes: int
    """The number of genes that have both a rank and a sequence."""
    n_ranked: NotRequired[int]
    origin: NotRequired[int]
    """A checksum of the control, motifs and method."""
    own_genes: NotRequired[bool]
    """Present if each contrast was scored among its own genes."""
    calibrated: NotRequired[bool]
    """For a published method, whether the activities were calibrated against the decoys."""
    decoy_genes: NotRequired[np.ndarray]
    decoy_kinds: NotRequired[np.ndarray]


class ModalityRecord(TypedDict):
    """`uns["motivity"]["modality"]`: marks a modality that `tl.add_modality` made, and so may replace."""

    key: str
