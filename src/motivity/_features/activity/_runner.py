"""The runner behind every scoring method."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

from anndata import AnnData

from motivity._data import (
    CONTROL_ARRAYS,
    VARM_SLOTS,
    Changes,
    Data,
    Expression,
    check_key,
    check_writable,
    control_suffix,
    modality,
    read_record,
    result_keys,
)
from motivity._features.activity._control import ControlLike
from motivity._features.activity._find_sites import find_sites
from motivity._features.activity._job import Job
from motivity._features.activity._labelled import labelled
from motivity._features.activity._motif_sets import drop_unneeded_sets, latest_set, stored_sites
from motivity._features.activity._ranks import current_ranking
from motivity._features.activity._stored_control import Fit
from motivity._features.activity._streaming import stream
from motivity._numerics.methods import INTERVAL, METHODS, POSTERIOR
from motivity._numerics.ranking import Scale
from motivity._numerics.sites import SITE_MODEL_VERSION
from motivity._storage import claimed, require_room
from motivity._utils import choose_method, is_lazy, logger
from motivity.motifs import Motifs, mirna
from motivity.sequences import Sequences
from motivity.sequences._internal import SequencesLike, resolve_sequences


def score_motifs(
    data: Data,
    method_name: str,
    options: Mapping[str, Any],
    *,
    sequences: SequencesLike | None,
    motifs: Motifs | None,
    layer: str | None,
    scale: Scale | Literal["auto"],
    control: "ControlLike | None",
    batch_key: str | None,
    key: str,
    out: Path | None,
    mod: str,
) -> None:
    """Rank, find sites and score; then store everything in the object, or stream the scores to `out`."""
    rna = modality(data, mod)
    check_key(key)
    method = choose_method(METHODS, method_name, options)
    if out is None:
        check_writable(rna)
        _check_no_collision(rna, key)

    with nullcontext() if out is None else claimed(out):
        if motifs is None and sequences is not None:
            sequences = resolve_sequences(sequences)
            motifs = _default_motifs(rna, sequences)
        if out is None and isinstance(motifs, Motifs) and not _has_lazy_matrix(rna):
            require_room(rna.n_obs, [len(motifs)] * len(method.outputs))

        changes = Changes()
        ranking = current_ranking(
            data, changes, layer=layer, scale=scale, control=control, batch_key=batch_key, mod=mod, store=out is None
        )
        genes = ranking.expression.genes.var_names
        if motifs is None:
            gene_sites = stored_sites(rna, genes)
            if gene_sites.site_model < SITE_MODEL_VERSION:
                logger.warning("the stored sites are an earlier model's; pass `sequences` to find them anew")
            drop_unneeded_sets(rna, gene_sites.name, key, changes)
        else:
            gene_sites = find_sites(rna, motifs, sequences, genes, changes, replaced_result=key)
        job = Job.of(method, options, ranking, gene_sites)
        if out is None:
            _score_in_place(job, ranking.expression, key, changes)
        else:
            stream(job, labelled(data, mod, job.record["motifs"]), out)


def _score_in_place(job: Job, expression: Expression, key: str, changes: Changes) -> None:
    scores = job.inputs.ranks.score(job.scorer, job.widths, "Scoring")
    rna = expression.adata
    suffix = control_suffix(key)

    # An earlier result of this name may have had other arrays.
    for name in result_keys(key, read_record(rna, "results", key) or {}):
        changes.values["obsm", name] = None
    changes.values |= {(slot, name + suffix): None for slot in VARM_SLOTS for name in CONTROL_ARRAYS}

    for name, array in zip(result_keys(key, job.record), [*scores, job.origins.to_array()], strict=True):
        changes.values["obsm", name] = array
    fit = Fit(job.inputs.control, job.inputs.moments)
    for name, array in fit.arrays(suffix).items():
        changes.values[expression.varm_slot, name] = array
    changes.records["results", key] = {**job.record, "fitted": fit.record(suffix)}
    changes.apply(rna)


def _has_lazy_matrix(adata: AnnData) -> bool:
    return any(is_lazy(matrix) for matrix in (adata.X, *adata.layers.values()))


def _check_no_collision(adata: AnnData, key: str) -> None:
    """Refuse a result whose arrays could replace those of another."""
    outputs = POSTERIOR + INTERVAL
    possible = set(result_keys(key, {"outputs": outputs, "decoys": outputs, "origin": None}))
    for other, result in (read_record(adata, "results") or {}).items():
        if other != key and possible.intersection(result_keys(other, result)):
            msg = f"key_added={key!r} would overwrite part of the result {other!r}. Choose another name."
            raise ValueError(msg)


def _default_motifs(adata: AnnData, sequences: Sequences) -> Motifs:
    """Return the miRNAs of the sequences' species, unless the user may mean another set."""
    if sequences.species is None:
        reason = "their species is unknown"
    else:
        mirnas = mirna(sequences.species)
        stored = read_record(adata, latest_set(adata))
        if stored is None or list(stored["table"].index) == list(mirnas.table.index):
            logger.info(f"scoring the miRNAs of {sequences.species}")
            return mirnas
        reason = "this object was scanned for other motifs"
    msg = (
        f"Sequences were given without motifs, and {reason}. Name a set, such as "
        "`motifs=mv.motifs.mirna('human')` or, on the command line, `--mirnas human`."
    )
    raise ValueError(msg)
