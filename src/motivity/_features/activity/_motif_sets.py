"""Motif sets in `varm`. Each stays for as long as a result needs it, or until a newer one is added."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from motivity._data import (
    BACKGROUND,
    COMPOSITION,
    COUNTS,
    DECOYS,
    EXPECTATIONS,
    FIRST_MOTIF_SET,
    FIRST_SITE_MODEL,
    GENE_CHECKS,
    MOTIF_ARRAYS,
    POPULARITY,
    VARM_SLOTS,
    WEIGHTS,
    Changes,
    Slot,
    read_record,
    stored_entry,
)
from motivity._data.records import LatestRecord, MotifSetRecord
from motivity._numerics.sites import Sites
from motivity._utils import in_memory

FEWEST_GENES = 10

_SET_NAME = re.compile(rf"{FIRST_MOTIF_SET}(_\d+)?")
_HASH_KEY_LENGTH = 16
_REMEDY = "Pass `sequences` and `motifs`, or call `mv.pp.add_motifs`."


class GeneSites(NamedTuple):
    """A motif set's sites in the genes of a matrix."""

    table: pd.DataFrame
    sites: Sites
    covered: np.ndarray
    """Whether each gene could have sites at all."""
    fingerprint: str
    name: str
    """The key of the set's record."""
    sequences: str
    """Where the sequences came from."""
    site_model: int
    """The version of the model that weighed the sites of seeds, the decoys' included."""

    def take(self, genes: np.ndarray) -> "GeneSites":
        """Select genes by position."""
        if np.array_equal(genes, np.arange(len(self.covered))):
            return self
        return self._replace(sites=self.sites.take(genes), covered=self.covered[genes])


def latest_set(adata: AnnData) -> str:
    """Name the set that was added last."""
    return str(stored_entry(adata, "latest").get("motif_set", FIRST_MOTIF_SET))


def set_names(adata: AnnData) -> list[str]:
    """Name the stored sets, the latest first."""
    latest = latest_set(adata)
    names = [name for name in stored_entry(adata) if _SET_NAME.fullmatch(name)]
    return sorted(names, key=lambda name: name != latest)


def set_with(adata: AnnData, fingerprint: str) -> str | None:
    """Name the stored set that has a fingerprint."""
    names = (name for name in set_names(adata) if stored_entry(adata, name).get("fingerprint") == fingerprint)
    return next(names, None)


def set_to_go_with(adata: AnnData, key: str | None) -> str:
    """Name the set for an analysis of a result: its own, unless another was added since without being scored."""
    latest = latest_set(adata)
    if key is None or latest not in _needed_sets(adata, None):
        return latest
    fingerprint = stored_entry(adata, "results", key).get("inputs", {}).get("motifs", "")
    return set_with(adata, fingerprint) or latest


def name_for_set(adata: AnnData, fingerprint: str, replaced_result: str | None) -> str:
    """Name a new set. It takes the first place that no other result needs, unless it is stored already."""
    needed = _needed_sets(adata, replaced_result)
    same = set_with(adata, fingerprint)
    if same is not None and same in needed:
        return same
    return next(name for name in _all_names() if name not in needed)


def _all_names() -> Iterator[str]:
    yield FIRST_MOTIF_SET
    for number in count(2):
        yield f"{FIRST_MOTIF_SET}_{number}"


def _needed_sets(adata: AnnData, replaced_result: str | None) -> set[str | None]:
    results = (result for key, result in stored_entry(adata, "results").items() if key != replaced_result)
    return {set_with(adata, result.get("inputs", {}).get("motifs", "")) for result in results}


def _suffix(name: str) -> str:
    return name.removeprefix(FIRST_MOTIF_SET)


def drop_unneeded_sets(adata: AnnData, latest: str, replaced_result: str | None, changes: Changes) -> None:
    """Note the removal of every set but the latest that no result needs."""
    needed = _needed_sets(adata, replaced_result) | {latest}
    for name in set_names(adata):
        if name not in needed:
            changes.records[(name,)] = None
            changes.values |= {(slot, key + _suffix(name)): None for slot in VARM_SLOTS for key in MOTIF_ARRAYS}


def store_set(gene_sites: GeneSites, genes: pd.Index, axes: Mapping[Slot, Any], changes: Changes) -> None:
    """Note a set of sites in `genes` as the latest, for each owner of a `varm`."""
    for slot, axis in axes.items():
        arrays = _arrays(gene_sites.take(genes.get_indexer(axis.var_names)), axis.var_names)
        changes.values |= {(slot, key): array for key, array in arrays.items()}
    record = MotifSetRecord(
        table=gene_sites.table.assign(**{"class": gene_sites.sites.classes}),
        keys=[key for key, array in arrays.items() if array is not None],
        fingerprint=gene_sites.fingerprint,
        sequences=gene_sites.sequences,
        site_model=gene_sites.site_model,
    )
    if gene_sites.sites.popularity is not None:
        record["largest_share"] = gene_sites.sites.largest_share
    changes.records[(gene_sites.name,)] = record
    changes.records[("latest",)] = LatestRecord(motif_set=gene_sites.name)


def _arrays(gene_sites: GeneSites, genes: pd.Index) -> dict[str, Any]:
    sites = gene_sites.sites
    arrays = {
        COUNTS: sites.counts,
        WEIGHTS: sites.weights,
        EXPECTATIONS: sites.expectations,
        BACKGROUND: sites.background,
        COMPOSITION: sites.composition,
        DECOYS: sites.decoys,
        GENE_CHECKS: np.column_stack([gene_sites.covered, _checksums(genes, gene_sites.fingerprint)]),
        POPULARITY: sites.popularity,
    }
    return {key + _suffix(gene_sites.name): array for key, array in arrays.items()}


def _checksums(genes: pd.Index, fingerprint: str) -> np.ndarray:
    """Tie each row to its gene and to the motif set."""
    hashes = pd.util.hash_array(genes.to_numpy(object), hash_key=fingerprint[:_HASH_KEY_LENGTH], categorize=False)
    return hashes.view(np.int64)


def stored_sites(adata: AnnData, wanted: pd.Index, name: str | None = None) -> GeneSites:
    """Return the `wanted` genes' sites of a stored set, by default the latest. Genes may be subset or reordered."""
    name = name or latest_set(adata)
    record: MotifSetRecord | None = read_record(adata, name)
    if record is None:
        msg = f"This object holds no motif matrices. {_REMEDY}"
        raise ValueError(msg)
    for axis in adata, adata.raw:
        if axis is not None and wanted.isin(axis.var_names).all() and _holds(axis, name, record):
            return _load(axis, name, record).take(axis.var_names.get_indexer(wanted))
    problem = "The stored motif matrices no longer fit this object: genes were renamed or added, or `varm` changed."
    msg = f"{problem} {_REMEDY}"
    raise ValueError(msg)


def _holds(axis: Any, name: str, record: MotifSetRecord) -> bool:
    if not all(key in axis.varm for key in record["keys"]):
        return False
    _, checksums = np.asarray(axis.varm[GENE_CHECKS + _suffix(name)]).T
    n_motifs = axis.varm[COUNTS + _suffix(name)].shape[1]
    has_same_genes = np.array_equal(checksums, _checksums(axis.var_names, record["fingerprint"]))
    return has_same_genes and n_motifs == len(record["table"])


def _load(axis: Any, name: str, record: MotifSetRecord) -> GeneSites:
    stored = {key.removesuffix(_suffix(name)): axis.varm[key] for key in record["keys"]}
    table = record["table"]
    sites = Sites(
        counts=in_memory(stored[COUNTS]),
        weights=in_memory(stored[WEIGHTS]) if WEIGHTS in stored else None,
        expectations=np.asarray(stored[EXPECTATIONS]),
        classes=table["class"].to_numpy(),
        background=np.asarray(stored[BACKGROUND]) if BACKGROUND in stored else None,
        composition=np.asarray(stored[COMPOSITION]) if COMPOSITION in stored else None,
        words=list(table["site"]),
        decoys=in_memory(stored[DECOYS]) if DECOYS in stored else None,
        popularity=np.asarray(stored[POPULARITY]) if POPULARITY in stored else None,
        largest_share=float(record.get("largest_share", 0)),
    )
    covered, _ = np.asarray(stored[GENE_CHECKS]).T
    return GeneSites(
        table=table.drop(columns="class"),
        sites=sites,
        covered=covered.astype(bool),
        fingerprint=record["fingerprint"],
        name=name,
        sequences=str(record.get("sequences", "unknown")),
        site_model=int(record.get("site_model", FIRST_SITE_MODEL)),
    )


def copy_latest_set(source: AnnData, target: AnnData) -> None:
    """Give a new object another's latest set, if that covers its genes."""
    try:
        gene_sites = stored_sites(source, target.var_names)
    except ValueError:
        return
    changes = Changes()
    store_set(deepcopy(gene_sites)._replace(name=FIRST_MOTIF_SET), target.var_names, {"varm": target}, changes)
    changes.apply(target)
