"""The keys under which results are stored."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

Slot: TypeAlias = Literal["layers", "obsm", "varm", "obs", "var", "raw.varm"]
VARM_SLOTS: tuple[Slot, ...] = ("varm", "raw.varm")

UNS = "motivity"
FIELDS = "fields"
"""Each record lists its fields, since `anndata.concat` silently drops those on which its inputs differ."""

RANKS = "fc_rank"
RANKS_ORIGIN = "fc_rank_origin"
"""In `obsm`: which ranking each row of the ranks belongs to."""

# The fitted control, in `varm`: that of the ranks under these keys, and that of each result with `control_suffix`.
CONTROL = "fc_control"
RANKED = "fc_ranked"
CENTRES = "fc_centres"
SPREAD = "fc_spread"
CONTROL_ARRAYS = (CONTROL, RANKED, CENTRES, SPREAD)

# A motif set, in `varm`. The keys of the set "motifs_2" end in "_2".
FIRST_MOTIF_SET = "motifs"
COUNTS = "motif_counts"
WEIGHTS = "motif_weights"
EXPECTATIONS = "motif_expectations"
BACKGROUND = "motif_background"
COMPOSITION = "motif_composition"
DECOYS = "motif_decoys"
POPULARITY = "motif_popularity"
GENE_CHECKS = "motif_genes"
MOTIF_ARRAYS = (COUNTS, WEIGHTS, EXPECTATIONS, BACKGROUND, COMPOSITION, DECOYS, POPULARITY, GENE_CHECKS)

ORIGIN = "origin"
"""The array in `obsm` that tells how each observation was scored. Unlike a record, it follows subsets and joins."""

# What streamed scores carry, in `obsm` and `varm`, in place of the object that they were made from.
STREAMED_DECOYS = "decoys"
STREAMED_PREDICTORS = "predictors"
STREAMED_LOADINGS = "loadings"


def output_key(key: str, output: str) -> str:
    """Return the `obsm` key of one of a result's arrays."""
    return key if output == "activity" else f"{key}_{output}"


def decoy_key(key: str) -> str:
    """Return the key that a result's decoys are stored under, like a result of their own."""
    return f"{key}_decoys"


def control_suffix(key: str) -> str:
    """Return how the `varm` keys of a result's own control end."""
    return f"_{key}"


def result_keys(key: str, record: Mapping[str, Any]) -> list[str]:
    """Return the `obsm` keys of a result: the motifs' arrays, any of the decoys, and its origin."""
    motifs = [output_key(key, output) for output in record.get("outputs", ())]
    decoys = [output_key(decoy_key(key), output) for output in record.get("decoys", ())]
    origin = [output_key(key, ORIGIN)] if "origin" in record else []
    return motifs + decoys + origin


def check_key(key: str) -> None:
    """Refuse a `key_added` that could not be saved."""
    if not isinstance(key, str) or not key.strip(".") or "/" in key or key == RANKS:
        msg = f"key_added must be a name without '/', other than {RANKS!r}; got {key!r}."
        raise ValueError(msg)
