"""Put a method, ranks and sites together, ready to score."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from motivity._data.records import Fingerprints, ResultParams, ResultRecord
from motivity._features.activity._by_contrast import ByContrast, score_widths
from motivity._features.activity._motif_sets import GeneSites
from motivity._features.activity._origin import UNSCORED, Origins, origin_of
from motivity._features.activity._own_genes import have_own_genes
from motivity._features.activity._ranks import Ranking
from motivity._numerics.methods import Inputs, Method, WithDecoys
from motivity._numerics.sites import Sites
from motivity._storage import Block, Scorer
from motivity._utils import VERSION, listing, warn

_MOST_NEGATIVE_WEIGHTS = 0.01
"""A few of TargetScan's scores have the wrong sign, and mean no more than a weak site."""


class Job(NamedTuple):
    """A scorer for every block of ranks, and all that is stored beside its scores."""

    inputs: Inputs
    scorer: Scorer
    widths: list[int]
    """The number of columns of each array that the scorer gives."""
    record: ResultRecord
    origins: Origins

    @classmethod
    def of(cls, method: type[Method], options: Mapping[str, Any], ranking: Ranking, gene_sites: GeneSites) -> Self:
        """Prepare the method."""
        if not method.takes_signed_weights:
            _refuse_signed_weights(gene_sites.sites, method.name)
        inputs = ranking.inputs(gene_sites)
        scorer: WithDecoys | ByContrast
        if have_own_genes(ranking.expression):
            scorer = ByContrast(method, ranking, gene_sites, options)
            is_unscored = scorer.unscored
        else:
            scorer = WithDecoys(method, inputs, options)
            is_unscored = ranking.is_lone_control
            _warn_of_lone_controls(ranking)

        table = gene_sites.table.assign(n_genes=gene_sites.sites.n_genes(inputs.usable))
        origin = origin_of(
            inputs, ranking.expression.genes.var_names, table, method.name, options, gene_sites.site_model
        )
        record = ResultRecord(
            method=method.name,
            options=dict(options),
            params=_params(ranking, gene_sites),
            fitted={},
            inputs=Fingerprints(ranks=ranking.fingerprint, motifs=gene_sites.fingerprint),
            batch_key=ranking.choice.get("batch_key", ""),
            motifs=table,
            outputs=list(scorer.outputs),
            decoys=list(scorer.decoy_outputs),
            n_genes=int(inputs.usable.sum()),
            n_ranked=int(inputs.control.genes.sum()),
            origin=origin,
        )
        record.update(scorer.record)  # type: ignore[typeddict-item]
        return cls(
            inputs=inputs,
            scorer=partial(_blanked, scorer, is_unscored) if is_unscored.any() else scorer,
            widths=score_widths(scorer, len(table)),
            record=record,
            origins=Origins(
                np.where(is_unscored, UNSCORED, origin), inputs.batches, ranking.expression.survey.checksums
            ),
        )


def _params(ranking: Ranking, gene_sites: GeneSites) -> ResultParams:
    return ResultParams(
        layer=ranking.expression.name,
        scale=ranking.ranker.control.scale,
        control=ranking.choice,
        motif_set=gene_sites.name,
        sequences=gene_sites.sequences,
        site_model=gene_sites.site_model,
        package_version=VERSION,
    )


def _refuse_signed_weights(sites: Sites, method: str) -> None:
    if sites.weights is None:
        return
    weights = sites.weights.data
    if np.count_nonzero(weights < 0) > _MOST_NEGATIVE_WEIGHTS * len(weights):
        msg = (
            f"These targets have weights of both signs, and method={method!r} would count them all alike. Use the "
            "default method, or make separate motifs of the positive and the negative targets."
        )
        raise ValueError(msg)


def _warn_of_lone_controls(ranking: Ranking) -> None:
    lone = ranking.expression.adata.obs_names[ranking.is_lone_control]
    if len(lone):
        warn(
            f"Controls that are alone in their batch of obs[{ranking.choice.get('batch_key')!r}] are compared with "
            f"nothing, so their scores are NaN: {listing(lone)}. Remove them, or merge those batches."
        )


def _blanked(scorer: Scorer, is_unscored: np.ndarray, ranks: Block) -> list[np.ndarray]:
    return [np.where(is_unscored[ranks.span, None], np.float32(np.nan), scores) for scores in scorer(ranks)]
