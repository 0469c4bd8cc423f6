"""Find a motif set's sites in the genes of an object."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from motivity._data import Changes, Slot, check_unique_genes, digest, frame
from motivity._features.activity._motif_sets import FEWEST_GENES, GeneSites, drop_unneeded_sets, name_for_set, store_set
from motivity._features.activity._stand_ins import abundance_classes, with_stand_ins
from motivity._numerics.sites import SITE_MODEL_VERSION, Encoded, Sites, decoy_counts, describe_genes, with_decoy_lists
from motivity._utils import listing
from motivity.motifs import Motifs
from motivity.sequences import Sequences
from motivity.sequences._internal import SequencesLike, check_species, match_genes, resolve_sequences

_ENOUGH_FOR_A_PANEL = 100
"""So many matched genes are no coincidence. With fewer, half of the data's genes must match."""
_LEAST_MATCHED_SHARE = 0.1


def find_sites(
    adata: AnnData,
    motifs: Motifs,
    sequences: SequencesLike | None,
    wanted: pd.Index,
    changes: Changes,
    *,
    for_scoring: bool = True,
    replaced_result: str | None = None,
) -> GeneSites:
    """Scan all genes of `var` and `.raw`, note the results in `changes`, and return those of the `wanted` genes.

    `for_scoring` adds the background and the decoys. The set of `replaced_result` may be overwritten.
    """
    if not isinstance(motifs, Motifs):
        msg = f"motifs must be a set such as `mv.motifs.mirna('human')`, not {type(motifs).__name__}."
        raise TypeError(msg)
    axes = _gene_axes(adata)
    var = frame(adata.var)
    if "raw.varm" in axes:
        var = pd.concat([frame(adata.raw.var), var[~var.index.isin(adata.raw.var_names)]])
    sequences = None if sequences is None else resolve_sequences(sequences)

    encoded = _encode(var, motifs, sequences)
    sites = _scan(var, motifs, sequences, encoded, for_scoring=for_scoring)
    fingerprint = digest(*motifs.table.index, *_fingerprinted(sites), encoded.lengths)
    gene_sites = GeneSites(
        table=motifs.table,
        sites=sites._replace(words=list(motifs.table["site"])),
        covered=np.ones(len(var), bool) if sequences is None else encoded.lengths > 0,
        fingerprint=fingerprint,
        name=name_for_set(adata, fingerprint, replaced_result),
        sequences="none" if sequences is None else sequences.source,
        site_model=SITE_MODEL_VERSION,
    )
    drop_unneeded_sets(adata, gene_sites.name, replaced_result, changes)
    store_set(gene_sites, var.index, axes, changes)
    return gene_sites.take(var.index.get_indexer(wanted))


def _gene_axes(adata: AnnData) -> dict[Slot, Any]:
    """Return the owners of a `varm` that get matrices. `.raw` needs its own only where it has other genes."""
    axes: dict[Slot, Any] = {"varm": adata}
    if adata.raw is not None and not adata.raw.var_names.isin(adata.var_names).all():
        axes["raw.varm"] = adata.raw
    for axis in axes.values():
        check_unique_genes(axis)
    return axes


def _scan(
    var: pd.DataFrame, motifs: Motifs, sequences: Sequences | None, encoded: Encoded, *, for_scoring: bool
) -> Sites:
    ids = var if sequences is None or motifs.needs_sequences else _with_ids_of(sequences, var)
    sites = motifs.find(encoded, ids)
    if not for_scoring:
        return sites
    if sequences is None:
        sites = with_stand_ins(sites, var, motifs)
    else:
        background, composition = describe_genes(encoded)
        sites = sites._replace(background=background, composition=composition, decoys=decoy_counts(encoded))
    if sites.popularity is not None:
        sites = with_decoy_lists(sites, var.index, abundance_classes(ids))
    return sites


def _with_ids_of(sequences: Sequences, var: pd.DataFrame) -> pd.DataFrame:
    """Add the identifiers that the sequences hold for each gene, so that a table may name it by any of them."""
    matches = match_genes(var, sequences.ids, report=False)
    ids = sequences.ids.reset_index(names="name").add_prefix("sequence_")
    return pd.concat([var, ids.reindex(matches).set_axis(var.index)], axis=1)


def _fingerprinted(sites: Sites) -> list[np.ndarray]:
    arrays = [sites.expectations]
    if sites.popularity is not None:
        arrays.append(sites.popularity)
    for matrix in sites.counts, sites.weights:
        if matrix is not None:
            arrays += [matrix.data, matrix.indices, matrix.indptr]
    return arrays


def _encode(var: pd.DataFrame, motifs: Motifs, sequences: Sequences | None) -> Encoded:
    names = _sequence_names(var, motifs, sequences)
    utrs = _in_order(sequences, names)
    if sequences is None or not motifs.reads_transcripts:
        return Encoded.of(utrs)
    return Encoded.of(utrs, _in_order(sequences.coding, names))


def gene_sequences(var: pd.DataFrame, motifs: Motifs, sequences: SequencesLike | None) -> list[str]:
    """Put the UTRs in the order of `var`. A gene without one gets an empty string."""
    sequences = None if sequences is None else resolve_sequences(sequences)
    return _in_order(sequences, _sequence_names(var, motifs, sequences))


def _in_order(sequences: Mapping[str, str] | None, names: list[str | None]) -> list[str]:
    return ["" if sequences is None or name is None else sequences.get(name, "") for name in names]


def _sequence_names(var: pd.DataFrame, motifs: Motifs, sequences: Sequences | None) -> list[str | None]:
    """Return what the sequences call each gene of `var`, if they have it."""
    check_species(var, sequences=sequences, motif_species=motifs.species)
    if sequences is None:
        if motifs.needs_sequences:
            msg = "These motifs are sought in sequences. Pass `sequences`: a species, a path or a mapping."
            raise ValueError(msg)
        return [None] * len(var)

    matches = match_genes(var, sequences.ids)
    n_matched = np.count_nonzero(matches >= 0)
    n_possible = min(len(var), len(sequences))
    if n_matched < max(FEWEST_GENES, min(_ENOUGH_FOR_A_PANEL, len(var) / 2), _LEAST_MATCHED_SHARE * n_possible):
        msg = (
            f"Too few genes have a sequence: {n_matched:,} of {len(var):,}. The data's genes are called "
            f"{listing(var.index, 3)}; the sequences are called {listing(sequences, 3)}. Check that both are of "
            "one species, use one kind of identifier, and that genes are the columns of the data."
        )
        raise ValueError(msg)
    names = [*sequences, None]  # an unmatched gene, at -1, selects the last
    return [names[match] for match in matches]
